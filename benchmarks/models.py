"""The model path: the mock, runs side by side, and tape replay."""

import multiprocessing
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from bearsword.bandits.arms import ARM_COUNT
from bearsword.experiments.model_tapes import replay as replay_tape
from bearsword.tasks.maze.suite import SUITE
from benchmarks import timing
from benchmarks.timing import seconds
from tests.agents.llm.loopback import KEY, KEY_VARIABLE, Loopback

MOCK = {"model": "mock"}


sweep = partial(timing.sweep, agent=MOCK, bandits="uniform")


def mock() -> Iterator[str]:
    """A whole sweep with its tape and CSV files."""
    turns = 5000
    for scenario in ("classic", "large"):
        for bandit in (
            {"kind": "fixed", "arm": 0},
            {"kind": "default"},
            {"kind": "uniform"},
            {"kind": "fixed", "arm": 11},
        ):
            sweep(turns=5, scenarios=scenario, bandits=bandit)
            taken = seconds(sweep, turns=turns, scenarios=scenario, bandits=bandit)
            name = " ".join(map(str, bandit.values()))
            yield f"mock, {scenario}, {name}: {turns / taken:,.0f} turns/s (target 1,000)"


def serve(settings: Any, answer: Any) -> None:
    with Loopback(latency=0.2) as server:
        server.answer = answer
        settings.put(server.settings())
        threading.Event().wait()


@contextmanager
def slow_server(answer: Any = None) -> Iterator[dict[str, Any]]:
    """The settings for a server that takes 200 ms a call. Like a real one, it has a process of its own."""
    context = multiprocessing.get_context("spawn")
    server = context.Process(target=serve, args=(settings := context.Queue(), answer), daemon=True)
    server.start()
    os.environ[KEY_VARIABLE] = KEY
    try:
        yield settings.get()
    finally:
        server.kill()


def concurrency() -> Iterator[str]:
    """Through LiteLLM."""
    with slow_server() as settings:
        keys = {"agent": settings, "seeds": 16, "turns": 10, "bandits": {"kind": "fixed", "arm": 3}}
        sweep(**keys | {"turns": 1, "concurrency": 16})
        alone = seconds(sweep, **keys, concurrency=1)
        (together,) = timing.medians(partial(seconds, sweep, **keys, concurrency=16), rounds=3)
    yield f"16 runs of 20 calls: {alone:.1f} s one by one, {together:.1f} s at once ({alone / together:.1f} times)"


def replay() -> Iterator[str]:
    for turns in (2000, 20_000):
        with tempfile.TemporaryDirectory() as folder:
            sweep(Path(folder), turns=turns)
            (tape,) = Path(folder).glob("tapes/*")
            taken, size = seconds(replay_tape, tape), tape.stat().st_size
        yield f"replay of {turns:,} turns ({size / 1e6:.0f} MB): {taken:.1f} s, {turns / taken:,.0f} turns/s"


def ranking() -> Iterator[str]:
    """Arms that tie are ranked by noise, so the scripted agent on another seed shows the most to expect."""
    arms = {"kind": "fixed", "arm": list(range(ARM_COUNT))}

    def rewards(**keys: Any) -> list[float]:
        runs = sweep(bandits=arms, turns_csv=False, **keys).runs
        return [float(np.mean([row["mean_reward"] for row in runs if row["arm"] == arm])) for arm in range(ARM_COUNT)]

    for name in (name for name, keys in SUITE.items() if keys.get("context", 0) < 1000):
        scenario = {"name": name, "op_cost": 0}
        truth = rewards(agent="scripted", scenarios=scenario, seeds=list(range(1, 17)), turns=20_000)
        twin, played = (rewards(agent=one, scenarios=scenario, turns=4000, tapes=False) for one in ("scripted", MOCK))
        yield f"{name}: mock {spearmanr(truth, played).statistic:.2f}, scripted {spearmanr(truth, twin).statistic:.2f}"
