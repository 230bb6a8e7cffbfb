"""How often intervals cover the truth, and how often a sweep finds a difference that is not there.

Run `python -m benchmarks.error_rates`. It is seeded, and times nothing.
"""

import tempfile
from collections import defaultdict
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from bearsword import run_sweep
from bearsword.experiments.scoring.statistics import LEVEL, interval, p_value, pair_count
from bearsword.experiments.scoring.verdicts import MAX_ALL_PAIRS

SEEDS = (3, 4, 6, 8, 16, 32, 64)
ENTRIES = (2, 3, 5, 20, 50, 200)
TRIALS = 10_000
SCENARIOS = ["classic", "large", "goal-only"]
BANDITS = ["default", "thompson", "uniform", {"kind": "fixed", "arm": 0}]
_BATCH = 250


class Pool(NamedTuple):
    """Stands for all possible seeds, so its means are the truth."""

    rewards: np.ndarray
    """Indexed by seed, then learner."""
    resolution: float


def normal_pool(seeds=20_000):
    return Pool(np.random.default_rng(0).normal(size=(seeds, 4)) * [1, 1, 2, 0.5], 0.0)


def real_pools(turns, seeds, scenarios=SCENARIOS, bandits=BANDITS):
    with tempfile.TemporaryDirectory() as folder:
        result = run_sweep(
            out=folder, scenarios=scenarios, bandits=bandits, seeds=seeds, turns=turns, scores=False, workers=1
        )
    rewards = defaultdict(list)
    for run in result.runs:
        rewards[run["scenario"]].append(run["mean_reward"])
    resolutions = {row["scenario"]: row["mean_reward_resolution"] for row in result.summary}
    return {name: Pool(np.reshape(rewards[name], (-1, seeds)).T, resolutions[name]) for name in rewards}


def coverage(pool, seeds, trials):
    """For each learner's mean, and for each paired difference."""
    learners = list(pool.rewards.T)
    generator, covered = np.random.default_rng(seeds), []
    for values in learners + [one - other for one, other in combinations(learners, 2)]:
        _, low, high = interval(generator.choice(values, (seeds, trials)), pool.resolution)
        covered.append(np.mean((low <= values.mean()) & (values.mean() <= high)))
    return covered


def equal_entries(pool, seeds, entries, trials, learners, generator):
    """Rewards by seed, trial and entry. The entries are copies of these learners in turn, moved to one mean."""
    centred = pool.rewards - pool.rewards.mean(axis=0)
    return centred[generator.integers(len(centred), size=(seeds, trials, entries)), np.resize(learners, entries)]


def finds_something(rewards, resolution):
    """For each trial, whether `judge` would call any pair clear. A test holds the two equal; this is faster."""
    entries = rewards.shape[2]
    if entries <= MAX_ALL_PAIRS:
        one, other = np.triu_indices(entries, 1)
        differences = rewards[..., one] - rewards[..., other]
    else:
        differences = np.take_along_axis(rewards, rewards.mean(axis=0).argmax(axis=1)[None, :, None], 2) - rewards
    return p_value(differences, resolution).min(axis=1) * pair_count(entries) < LEVEL


def false_findings(pool, seeds, entries, trials, learners):
    generator = np.random.default_rng([seeds, entries, trials])
    batches = (equal_entries(pool, seeds, entries, _BATCH, learners, generator) for _ in range(trials // _BATCH))
    return np.mean([finds_something(rewards, pool.resolution) for rewards in batches])


def _row(title, pool):
    covered = [share for seeds in SEEDS for share in coverage(pool, seeds, TRIALS)]
    # All alike, twice; then unlike in spread and skew, but equal in the mean.
    sweeps = list(product(SEEDS, ENTRIES, ([1], [3], [3, 2, 1, 0])))
    screened = [false_findings(pool, n, k, TRIALS if k < MAX_ALL_PAIRS else TRIALS // 5, who) for n, k, who in sweeps]
    # The highest of many noisy figures is too high, so the worst sweeps are measured afresh.
    suspects = [sweeps[index] for index in np.argsort(screened)[-3:]]
    found = [(false_findings(pool, n, k, 4 * TRIALS, who), n, k) for n, k, who in suspects]
    offsets = pool.rewards - pool.rewards.mean(axis=0)
    skew = abs((offsets**3).mean(axis=0) / offsets.std(axis=0) ** 3).max()
    worst, seeds, entries = max(found)
    shares = " | ".join(f"{share:.1%}" for share in (min(covered), max(screened), worst))
    print(f"| {title} | {skew:.1f} | {shares} | {seeds} seeds, {entries} entries |", flush=True)


if __name__ == "__main__":
    print("| Rewards | Largest skew | Lowest coverage | Most false findings | Measured afresh | Where |")
    _row("Normal noise", normal_pool())
    for turns in (60, 300, 2000):
        pools = real_pools(turns, seeds=1000)
        for name, pool in pools.items():
            _row(f"`{name}`, {turns:,} turns", pool)
        resolution = max(pool.resolution for pool in pools.values()) / len(pools)
        _row(
            f"The mean of those three, {turns:,} turns",
            Pool(np.mean([one.rewards for one in pools.values()], 0), resolution),
        )
    skewed = Pool(np.random.default_rng(0).exponential(size=(20_000, 1)), 0.0)
    print("Coverage on exponential noise:", *(f"{n} seeds {coverage(skewed, n, TRIALS)[0]:.0%};" for n in SEEDS))
