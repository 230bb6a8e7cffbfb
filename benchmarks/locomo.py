"""A sweep on LoCoMo, beside the loop that one would write in Python with bm25s and Vowpal Wabbit.

bm25s cannot add to an index. Rather than build one after each write, the loop indexes a conversation once and masks
the messages that it has not saved. Its texts are split into words before the clock starts.
"""

from collections.abc import Iterator
from pathlib import Path

import bm25s
import numpy as np

from bearsword.bandits.arms import ARM_COUNT, DEPTHS, FORCED, Write
from bearsword.memory.ranking import terms
from bearsword.tasks.conversation.data import Conversation, load
from bearsword.tasks.conversation.suite import SUITE
from benchmarks.rival import Wabbit
from benchmarks.timing import Rate, beside, rate, sweep_rate

SCENARIO = SUITE["locomo"]
WRITE_COSTS = (0.0, SCENARIO["append_cost"], SCENARIO["summary_cost"])


def python_loop(talk: Conversation) -> Rate:
    said = [list(terms(message.text)) for message in talk.messages]
    turns = [(words, ()) for words in said] + [(list(terms(one.text)), one.evidence) for one in talk.questions]
    steps, context = FORCED.tolist(), SCENARIO["context"]

    def play() -> None:
        learner, index, saved = Wabbit(ARM_COUNT, 0, ("unsaved",)), bm25s.BM25(), np.zeros(len(said), np.float32)
        index.index(said, show_progress=False)
        for turn, (words, evidence) in enumerate(turns):
            arrived = min(turn + 1, len(said))
            held = range(max(arrived - context, 0), arrived)
            learner.words = " ".join(words)
            arm = learner.select(np.array([1 - saved[held.start : held.stop].mean()]))
            (reads, write), found = steps[arm], []
            if reads and words:
                scores = index.get_scores(words) * saved
                found = [note for note in np.argsort(-scores)[: DEPTHS[reads]].tolist() if scores[note]]
            if write == Write.SUMMARY:
                saved[held.start : held.stop] = 1
            elif write == Write.APPEND and not evidence:
                saved[turn] = 1
            success = sum(one in found or one in held for one in evidence) / max(len(evidence), 1)
            learner.update(arm, success - SCENARIO["read_cost"] * (reads > 0) - WRITE_COSTS[write])

    return rate(len(turns), play)


def measure() -> Iterator[str]:
    if not Path(SCENARIO["data"]).exists():
        yield "It needs `bearsword data locomo`."
        return
    talks = load(Path(SCENARIO["data"]), None).conversations
    turns = sum(len(talk.messages) + len(talk.questions) for talk in talks)
    for bandit in ("default", "each-turn"):
        ours = sweep_rate(32, turns, scenarios="locomo", bandits=bandit)
        yield beside(f"LoCoMo, {bandit}", ours, "bm25s and Vowpal Wabbit", python_loop(talks[0]), 20)
