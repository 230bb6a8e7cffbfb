"""Timing ours and a peer's in turns, so that both meet the same noise."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from bearsword.experiments.sweep import SweepResult, run_sweep

ROUNDS = 5
PEAK = """
import json, re, sys, bearsword
bearsword.run_sweep(json.loads(sys.argv[1]), ".", workers=1, scores=False)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""

Rate = Callable[[], float]
"""Does some work, and returns how much of it was done in a second."""


def seconds(work: Callable[..., object], *arguments: object, **keys: object) -> float:
    start = time.perf_counter()
    work(*arguments, **keys)
    return time.perf_counter() - start


def rate(count: int, work: Callable[[], object]) -> Rate:
    return lambda: count / seconds(work)


def in_series(*rates: Rate) -> Rate:
    """The rate of doing one of each."""
    return lambda: 1 / sum(1 / one() for one in rates)


def medians(*measures: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """After one round to warm up."""
    results = [[measure() for measure in measures] for _ in range(rounds + 1)][1:]
    return [median(column) for column in zip(*results, strict=True)]


def beside(name: str, ours: Rate, peer_name: str, peer: Rate, target: float | None = None, rounds: int = ROUNDS) -> str:
    our_rate, peer_rate = medians(ours, peer, rounds=rounds)
    ratio = our_rate / peer_rate
    verdict = "" if target is None else f" (target {target:g}: {'met' if ratio >= target else 'MISSED'})"
    return f"{name}: {our_rate:,.0f}/s; {peer_name}: {peer_rate:,.0f}/s; {ratio:.2f} times{verdict}"


def sweep(folder: Path | None = None, workers: int = 1, **keys: Any) -> SweepResult:
    """A whole sweep, with its store and its CSV files."""
    config = {"seeds": 1, "scenarios": "classic", "bandits": "ucb1", "scores": False} | keys
    with tempfile.TemporaryDirectory() as scratch:
        result = run_sweep(config, folder or scratch, workers=workers)
    assert not result.failures and not result.stopped
    return result


def sweep_rate(seeds: int, turns: int, **keys: Any) -> Rate:
    return rate(seeds * turns, lambda: sweep(seeds=seeds, turns=turns, **keys))


def peak_megabytes(**config: Any) -> float:
    """Of a sweep in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([sys.executable, "-c", PEAK, json.dumps(config)], cwd=folder)
    return int(printed.split()[-1]) / 1000
