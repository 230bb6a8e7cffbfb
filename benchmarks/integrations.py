"""A chat loop with a `ScheduledMemory` on real files: the time that a turn adds, and what its prompts hold."""

import tempfile
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import mean, median

from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.stores import NoteFile
from bearsword.scheduling.live.log import open_log
from bearsword.tasks.conversation.data import Conversation, Question, generate

CONTEXT = 20
USERS = 12


def talk(memory: ScheduledMemory, one: Conversation, usual: float, waits: list[float]) -> Iterator[float]:
    """Each question's reward, which is the share of its evidence that is in the prompt. Others get `usual`."""
    history = []
    for at, message in enumerate(one.messages):
        for said in (message, *(question for question in one.questions if question.after == at)):
            history = [*history, {"role": "user", "content": said.text}][-CONTEXT:]
            start = time.perf_counter()
            turn = memory.turn(history, user=one.id)
            waits.append(time.perf_counter() - start)
            reward = usual
            if isinstance(said, Question):
                shown = {*turn.notes, *(held["content"] for held in history)}
                yield (reward := mean(one.messages[needed].text in shown for needed in said.evidence))
            memory.reward(turn.id, reward)
            memory.flush()  # A real model's reply takes longer than the write.
    memory.end(user=one.id)


def measure() -> Iterator[str]:
    # Where the signal is a correction, a turn that needs no memory gets 1.
    for learner, usual in (("each-turn", 0), ("flush", 0), ("default", 0), ("default", 1)):
        with tempfile.TemporaryDirectory() as folder:
            path, waits = Path(folder, "memory.db"), []
            scheduler = Scheduler(path, learner, context=CONTEXT, one_search=True)
            with scheduler, ScheduledMemory(NoteFile(Path(folder, "notes.db")), scheduler, timeout=60) as memory:
                talks = (talk(memory, generate(1, number), usual, waits) for number in range(USERS))
                rewards = list(chain.from_iterable(talks))
            with open_log(path) as log:
                cost = mean(decision.cost for decision in log.decisions())
        yield (
            f"{learner}, {usual} for a turn with no question: {len(waits):,} turns from a cold start;"
            f" success {mean(rewards):.2f}; cost {cost:.4f} a turn; a turn adds {median(waits) * 1e3:.2f} ms (median)"
        )
