"""A chat loop with a `ScheduledMemory` on real files: what returning users get from it."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path
from random import Random
from statistics import mean

from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.notes import DatedNote
from bearsword.integrations.stores import NoteFile
from bearsword.memory.store import NoteStore
from bearsword.tasks.conversation.data import Message, Question, load
from bearsword.tasks.conversation.suite import SUITE

# The share of turns that get a reward, and that of a turn which needs no memory.
REWARDS = {
    "none": (0, 0),
    "3% of turns": (0.03, 1),
    "every turn, 0 where no memory is needed": (1, 0),
    "every turn, 1 where no memory is needed": (1, 1),
}
Visit = list[Message | Question]


class Counted(NoteFile):
    """It takes a batch in one call, as mem0 does."""

    def __init__(self, path):
        super().__init__(path)
        self.calls = Counter[str]()

    def search(self, *arguments):
        self.calls["searches"] += 1
        return super().search(*arguments)

    def add(self, user, text):
        return self.add_many(user, [text])

    def add_many(self, user, texts):
        self.calls["writes"] += 1
        return [NoteFile.add(self, user, text) for text in texts]


def visits_of(talk, rng: Random) -> Iterator[Visit]:
    """Conversations of 3 to 15 turns. A question comes in a later one than its evidence."""
    messages, questions, said = list(talk.messages), sorted(talk.questions, key=lambda one: one.evidence[-1]), 0
    while messages or questions:
        visit, earlier = [], said
        for _ in range(rng.randint(3, 15)):
            if questions and questions[0].evidence[-1] < earlier and (not messages or rng.random() < 0.3):
                visit.append(questions.pop(0))
            elif messages:
                visit.append(messages.pop(0))
                said += 1
        yield visit


def play(talks, learner: str, rewarded: float, usual: float, seed: int) -> dict[str, float]:
    """Users take turns to visit. No conversation is ever ended, and the clock gains a minute a turn."""
    rng, now, recalls, turns, characters = Random(seed), [1.8e9], [], 0, 0
    visits = zip_longest(*([(talk, visit) for visit in visits_of(talk, rng)] for talk in talks))
    with tempfile.TemporaryDirectory() as folder:
        store = Counted(Path(folder, "notes.db"))
        scheduler = Scheduler(Path(folder, "memory.db"), learner, one_search=True, seed=seed, clock=lambda: now[0])
        with scheduler, ScheduledMemory(store, scheduler, timeout=60) as memory:
            for number, (talk, visit) in enumerate(filter(None, chain.from_iterable(visits))):
                history = []
                for said in visit:
                    now[0] += 60
                    history.append({"role": "user", "content": said.text})
                    turn, reward = memory.turn(history, user=talk.id, conversation=number), usual
                    history.append({"role": "assistant", "content": "Noted."})
                    if isinstance(said, Question):
                        reward = mean(talk.messages[needed].text.strip() in turn.notes for needed in said.evidence)
                        recalls.append(reward)
                    if rng.random() < rewarded:
                        memory.reward(turn.id, reward)
                    turns, characters = turns + 1, characters + len(turn.notes_text)
                    memory.flush()  # A real model's reply takes longer than the write.
        saved = [
            message.text.strip() in texts
            for talk in talks
            for texts in [
                {DatedNote.parsed(one.text).text for one in NoteStore(Path(folder, "notes.db"), namespace=talk.id)}
            ]
            for message in talk.messages
        ]
    each_turn = {name: count / turns for name, count in store.calls.items()} | {"tokens": characters / 4 / turns}
    return {"recall": mean(recalls), "saved": mean(saved), **each_turn}


def returning() -> Iterator[str]:
    if not (data := Path(SUITE["locomo"]["data"])).exists():
        yield "It needs `bearsword data locomo`."
        return
    talks = load(data, "report").conversations
    for learner, rewards in [("each-turn", "none"), ("flush", "none"), *(("default", one) for one in REWARDS)]:
        runs = [play(talks, learner, *REWARDS[rewards], seed) for seed in range(3)]
        figures = ", ".join(f"{name} {mean(run[name] for run in runs):.3f}" for name in runs[0])
        yield f"{learner}, rewards: {rewards}: {figures}; lowest recall {min(run['recall'] for run in runs):.3f}"
