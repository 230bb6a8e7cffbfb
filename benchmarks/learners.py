"""Decisions a second, each a select and an update, on Bernoulli arms."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from river import bandit, proba

from bearsword import bandits
from benchmarks.timing import Rate, beside, rate, sweep_rate

HERE = Path(__file__).parent
RIVER = {
    "ucb1": lambda: bandit.UCB(delta=1, seed=0),
    "thompson": lambda: bandit.ThompsonSampling(proba.Gaussian(), burn_in=2, seed=0),
    "thompson-beta": lambda: bandit.ThompsonSampling(proba.Beta(), seed=0),
    "exp3": lambda: bandit.Exp3(gamma=0.05, seed=0),
}


def means_of(arms: int) -> list[float]:
    return np.linspace(0.1, 0.9, arms).tolist()


def payouts(arms: int, turns: int) -> list[list[bool]]:
    return (np.random.default_rng(0).random((turns, arms)) < means_of(arms)).tolist()


def ours(kind: str, arms: int = 12) -> Rate:
    turns = payouts(arms, 50_000)

    def play() -> None:
        learner = bandits.make(kind, arms)
        for paid in turns:
            arm = learner.select()
            learner.update(arm, paid[arm])

    return rate(len(turns), play)


def river(kind: str, arms: int = 12) -> Rate:
    turns, names = payouts(arms, 60_000 // arms), list(range(arms))

    def play() -> None:
        learner = RIVER[kind]()
        for paid in turns:
            arm = learner.pull(names)
            learner.update(arm, paid[arm])

    return rate(len(turns), play)


def smpybandits() -> float:
    command = [HERE.parent / ".venv-smpybandits/bin/python", HERE / "smpybandits_kl_ucb.py"]
    return float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])


def jax(seeds: int) -> Rate:
    command = [sys.executable, HERE / "jax_ucb1.py", str(seeds), "20000", *map(str, means_of(12))]
    return lambda: float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])


def in_a_sweep(kind: str, seeds: int, arms: int = 12) -> Rate:
    return sweep_rate(seeds, 20_000, bandits=kind, scenarios={"name": "plain", "means": means_of(arms)})


def measure() -> Iterator[str]:
    for kind in RIVER:
        yield beside(f"one {kind}", ours(kind), "river", river(kind), 3)
    yield beside("one ucb1, 200 arms", ours("ucb1", 200), "river", river("ucb1", 200), 3)
    yield beside("ucb1 in a sweep", in_a_sweep("ucb1", 512), "river", river("ucb1"), 200)
    yield beside("ucb1 in a sweep", in_a_sweep("ucb1", 512), "JAX on one core", jax(512), 2)
    yield beside("ucb1 in a sweep, 200 arms", in_a_sweep("ucb1", 64, 200), "river", river("ucb1", 200), 200)
    for kind in ("thompson", "thompson-beta"):
        yield beside(f"{kind} in a sweep", in_a_sweep(kind, 32), "river", river(kind), 30)
    yield beside("kl-ucb in a sweep", in_a_sweep("kl-ucb", 32), "SMPyBandits", smpybandits, 100)
