"""A sweep on RealMem, beside the loop that one would write in Python with bm25s and Vowpal Wabbit.

As in the LoCoMo benchmark, the loop indexes a user's facts once and masks those that it has not saved, and its texts
are split into words before the clock starts. It plays the first user, and chooses one of the twelve arms on each turn.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import bm25s
import numpy as np

from bearsword.bandits.arms import ARM_COUNT, DEPTHS, FORCED
from bearsword.memory.ranking import terms
from bearsword.tasks.conversation.data import Conversation, histories, load
from bearsword.tasks.conversation.suite import SUITE
from benchmarks.rival import Wabbit
from benchmarks.timing import Rate, beside, rate, sweep_rate

SCENARIO = SUITE["realmem"]
BANDITS = {
    "default": "default",
    "each-turn": "each-turn",
    "threshold": {"kind": "threshold", "score": 2, "recency": 0.5, "batch": "conversation"},
}


def python_loop(history: Sequence[Conversation]) -> Rate:
    facts = [fact for talk in history for fact in talk.facts]
    notes, tokens = [list(terms(fact.text)) for fact in facts], np.array([len(fact.text) / 4 for fact in facts])
    sources, steps, turns, said = np.array([fact.evidence[-1] for fact in facts]), FORCED.tolist(), [], 0
    for talk in history:
        asked = [(at, message) for at, message in enumerate(talk.messages, said) if not message.is_reply]
        said += len(talk.messages)
        ends = [*(at for at, _ in asked[1:]), said]
        turns += [
            (list(terms(message.text)), message.facts, sources < end, end == said)
            for (_, message), end in zip(asked, ends, strict=True)
        ]

    def play() -> None:
        learner, index, saved = Wabbit(ARM_COUNT, 0, ("unsaved",)), bm25s.BM25(), np.zeros(len(facts), bool)
        index.index(notes, show_progress=False)
        unsaved = 0
        for words, evidence, known, is_last in turns:
            learner.words, unsaved = " ".join(words), unsaved + 1
            arm = learner.select(np.array([unsaved / SCENARIO["context"]]))
            (reads, write), found = steps[arm], []
            if reads and words:
                scores = index.get_scores(words) * saved
                found = [note for note in np.argsort(-scores)[: DEPTHS[reads]].tolist() if scores[note]]
            if write or is_last:
                saved, unsaved = known, 0
            success = sum(one in found for one in evidence) / max(len(evidence), 1)
            calls = SCENARIO["read_cost"] * (reads > 0) + SCENARIO["summary_cost"] * (unsaved == 0)
            learner.update(arm, success - calls - SCENARIO["token_cost"] * tokens[found].sum() / 1000)

    return rate(len(turns), play)


def measure() -> Iterator[str]:
    if not Path(SCENARIO["data"]).exists():
        yield "It needs `bearsword data realmem`."
        return
    talks = load(Path(SCENARIO["data"]), None).conversations
    turns = sum(len(talk.turns) for talk in talks)
    for name, bandit in BANDITS.items():
        ours = sweep_rate(32, turns, scenarios="realmem", bandits=bandit)
        yield beside(f"RealMem, {name}", ours, "bm25s and Vowpal Wabbit", python_loop(histories(talks)[0]), 20)
