"""Sweeps on conversations and on a user's own task, and how the first grow with a conversation's length."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bearsword.tasks.conversation.data import generate
from benchmarks.environments import minigrid_steps
from benchmarks.learners import river
from benchmarks.timing import beside, in_series, medians, peak_megabytes, sweep_rate


class Idle:
    def __init__(self, seed: int) -> None:
        pass

    def reset(self) -> str:
        return "Hello"

    def step(self, reads: int, write: int) -> tuple[str, float]:
        return "Hello", 0.0


def one_long_conversation(path: Path, length: int) -> int:
    """Generated ones end to end. Return its turns."""
    messages, questions, number = [], [], 0
    while len(messages) < length:
        talk, first = generate(1, number), len(messages)
        messages += [vars(replace(one, id=str(first + at))) for at, one in enumerate(talk.messages)]
        for one in talk.questions:
            evidence = [str(first + at) for at in one.evidence]
            questions.append({"text": one.text, "answer": one.answer, "evidence": evidence})
        number += 1
    path.write_text(json.dumps({"messages": messages, "questions": questions}), encoding="utf-8")
    return len(messages) + len(questions)


def measure() -> Iterator[str]:
    peers = ("a MiniGrid step and a river decision", in_series(minigrid_steps(), river("ucb1")))
    yield beside("a task that does nothing, ucb1", sweep_rate(4, 20_000, scenarios=Idle), *peers)
    for bandit, target in (("ucb1", None), ("each-turn", None), ("linucb", 20)):
        ours = sweep_rate(16, 20_000, scenarios="conversation", bandits=bandit)
        yield beside(f"generated, {bandit}", ours, *peers, target)
    for length, seeds in ((1000, 100), (10_000, 10), (30_000, 2)):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "long.jsonl")
            turns, scenario = one_long_conversation(path, length), {"task": "conversation", "data": str(path)}
            (rate,) = medians(sweep_rate(seeds, turns, scenarios=scenario, bandits="each-turn"), rounds=2)
            peak = peak_megabytes(seeds=1, turns=10**6, scenarios=scenario, bandits="each-turn")
        yield f"one conversation of {length:,} messages, each-turn: {rate:,.0f} turns/s, peak {peak:.0f} MB"
