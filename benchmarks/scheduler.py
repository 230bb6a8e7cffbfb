"""The Scheduler: its speed beside Vowpal Wabbit's, and how that and its memory hold up with age."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice, starmap
from pathlib import Path
from statistics import median

import numpy as np
import vowpalwabbit

from bearsword import Scheduler
from bearsword.tasks.conversation.data import generate
from benchmarks.timing import Rate, beside, rate, seconds

TURNS = 20_000
AT_ONCE = 100
FIRST_DECISION = "import os, sys, bearsword; bearsword.Scheduler(sys.argv[1]).decide('a', 'Where?'); os._exit(0)"
NEVER_ENDING = """
import re, sys, bearsword
scheduler = bearsword.Scheduler(sys.argv[1])
for number in range(1, 1_000_001):
    decision = scheduler.decide(number, f"I live at number {number}.")
    scheduler.done(decision.id, wrote=[number])
    if number in (200_000, 1_000_000):
        print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def texts() -> list[str]:
    talks = [generate(1, number) for number in range(40)]
    return [turn.text for talk in talks for turn in (*talk.messages, *talk.questions)]


class Traffic:
    """Conversations of 50 turns, `AT_ONCE` of them interleaved. A question goes well if it has a read."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler, self._turn, self._texts = scheduler, 0, cycle(texts())

    def latencies(self, turns: int = TURNS) -> list[float]:
        scheduler, clock, taken = self._scheduler, time.perf_counter, []
        for turn, text in enumerate(islice(self._texts, turns), self._turn):
            name, asks, start = f"{turn // (50 * AT_ONCE)}-{turn % AT_ONCE}", text.endswith("?"), clock()
            decision = scheduler.decide(name, text)
            scheduler.reward(decision.id, 1.0 if asks and decision.reads else 0.0)
            taken.append(clock() - start)
        self._turn += turns
        return taken

    def rate(self) -> float:
        return TURNS / sum(self.latencies())


def vowpal_wabbit(*, prepared: bool) -> Rate:
    """It takes its examples as text. With `prepared`, writing the numbers out is not timed."""
    rng, workspace = np.random.default_rng(0), vowpalwabbit.Workspace("--cb_explore 12 --quiet")
    rows, form = rng.random((TURNS, 14)).tolist(), "| " + " ".join(f"f{place}:{{:.3f}}" for place in range(14))
    written = [form.format(*row) for row in rows]
    labels = [f"{rng.integers(1, 13)}:{-rng.random():.2f}:0.083 " for _ in rows]

    def play() -> None:
        for example, label in zip(written if prepared else starmap(form.format, rows), labels, strict=True):
            workspace.predict(example)
            workspace.learn(label + example)

    return rate(TURNS, play)


def on_a_file(name: str, traffic: Traffic) -> str:
    rounds = [traffic.latencies() for _ in range(5)]
    per_second, (usual, slow, slowest) = (
        median(TURNS / sum(one) for one in rounds),
        np.percentile(rounds, [50, 99, 100]),
    )
    verdict = "met" if per_second >= 5000 and slow < 0.002 else "MISSED"
    latency = f"median {usual * 1e3:.2f} ms, 99th percentile {slow * 1e3:.2f} ms, slowest {slowest * 1e3:.0f} ms"
    return f"{name}: {per_second:,.0f}/s; {latency} (targets 5,000 and 2 ms: {verdict})"


def first_decision(path: Path) -> str:
    runs = [seconds(subprocess.run, [sys.executable, "-c", FIRST_DECISION, path], check=True) for _ in range(5)]
    return f"a new process, from its start to its first decision: {median(runs):.2f} s (target 1)"


def speed() -> Iterator[str]:
    ours = "a decision and its reward, in memory", Traffic(Scheduler()).rate
    yield beside(*ours, "Vowpal Wabbit, from numbers", vowpal_wabbit(prepared=False), 2)
    yield beside(*ours, "Vowpal Wabbit, from prepared examples", vowpal_wabbit(prepared=True), 2)
    with tempfile.TemporaryDirectory() as folder, Scheduler(path := Path(folder, "memory.db")) as scheduler:
        yield on_a_file("on a new file", Traffic(scheduler))
        yield first_decision(path)


def with_age() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, Scheduler(path := Path(folder, "memory.db")) as scheduler:
        yield on_a_file("on a new file", traffic := Traffic(scheduler))
        traffic.latencies(1_000_000 - 5 * TURNS)
        size = path.stat().st_size / 1e6
        yield on_a_file(f"after a million decisions, which take {size:,.0f} MB", traffic)
        yield first_decision(path)
    for name in (":memory:", "memory.db"):
        with tempfile.TemporaryDirectory() as folder:
            peaks = subprocess.check_output([sys.executable, "-c", NEVER_ENDING, name], cwd=folder).split()
        early, late = (int(peak) // 1000 for peak in peaks)
        yield f"conversations that never end, {name}: peak {early} MB at 200,000, and {late} MB at a million"
