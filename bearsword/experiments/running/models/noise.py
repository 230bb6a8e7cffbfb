"""How much the differences between a sweep's entries vary over seeds, from a pilot or a rehearsal."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bearsword.experiments.config.plan import NAMES, Group, SweepPlan
from bearsword.experiments.results.rows import GroupRows, saved_rows
from bearsword.experiments.running.jobs import RunJob, run_job
from bearsword.experiments.running.models.estimate import UsageEstimator, with_the_mock
from bearsword.experiments.running.models.run import run_free_job

FEWEST_SEEDS = 3
REHEARSED_SEEDS = 32
# A rehearsal's turns over all its runs. Each allowance takes some seconds.
COMPILED_TURNS, PYTHON_TURNS = 20_000_000, 32_000
SHORTEST_REHEARSAL = 10

Rewards = dict[int, float]
"""An entry's mean reward for each seed."""


class Noise(NamedTuple):
    """Standard deviations, over seeds, of the difference in mean reward within a pair of entries."""

    typical: float
    """The median over pairs."""
    highest: float
    seeds: int
    turns: int
    basis: str


def noise_of(plan: SweepPlan, groups: list[Group], estimator: UsageEstimator, pilot: Path) -> Noise | None:
    """For the groups of one scenario. None where no two of them can be measured."""
    return _from_tapes(plan, groups, estimator) or _from_rows(plan, groups, pilot) or _rehearsed(plan, groups)


def _from_tapes(plan: SweepPlan, groups: list[Group], estimator: UsageEstimator) -> Noise | None:
    """Tapes serve for a pilot that a limit stopped, and for one that is longer than the sweep."""
    taped = [
        {sample.seed: sample.rewards for sample in sorted(estimator.samples(group), key=lambda one: len(one.rewards))}
        for group in groups
        if group.agent.model
    ]
    if not (lengths := [len(rewards) for runs in taped for rewards in runs.values()]):
        return None
    turns = min(plan.turns, sorted(lengths)[len(lengths) // 4])  # A run that failed early does not shorten the rest.
    means = [{seed: sum(one[:turns]) / turns for seed, one in runs.items() if len(one) >= turns} for runs in taped]
    return _measured(means, turns, "pilot")


def _from_rows(plan: SweepPlan, groups: list[Group], pilot: Path) -> Noise | None:
    means: dict[tuple[str, ...], Rewards] = defaultdict(dict)
    turns = plan.turns
    for row in saved_rows(pilot).values():
        means[tuple(row[name] for name in NAMES)][row["seed"]], turns = row["mean_reward"], row["turns"]
    # Shorter runs vary more than these did, by an amount that the rows do not show.
    return None if turns > plan.turns else _measured([means[group.names] for group in groups], turns, "pilot")


def _rehearsed(plan: SweepPlan, groups: list[Group]) -> Noise | None:
    """A user's own agent or task may cost money, so it is never rehearsed."""
    if groups[0].scenario.scenario.user_class:
        return None
    groups = [with_the_mock(group) if group.agent.model else group for group in groups if not group.agent.policy]
    if len(groups) < 2:
        return None
    compiled = sum(group.compiled for group in plan.groups)
    runs_in_python = (len(plan.groups) - compiled) * REHEARSED_SEEDS
    affordable = PYTHON_TURNS // runs_in_python if runs_in_python else COMPILED_TURNS // (compiled * REHEARSED_SEEDS)
    turns = min(plan.turns, max(affordable, SHORTEST_REHEARSAL))
    basis = "mock" if any(group.agent.model for group in groups) else "simulation"
    return _measured([_play(replace(group, turns=min(turns, group.turns))) for group in groups], turns, basis)


def _play(group: Group) -> Rewards:
    jobs = [RunJob(group, (seed,)) for seed in range(REHEARSED_SEEDS)]
    results = [run for job in jobs for run in (run_free_job(job) if group.agent.model else run_job(job))]
    return dict(GroupRows(group, results, None).sample().by_seed)


def _measured(entries: list[Rewards], turns: int, basis: str) -> Noise | None:
    pairs = ([one[seed] - other[seed] for seed in one if seed in other] for one, other in combinations(entries, 2))
    differences = [pair for pair in pairs if len(pair) >= FEWEST_SEEDS]
    # Entries that have not yet played differently say nothing about the noise between them once they do.
    deviations = [deviation for pair in differences if (deviation := float(np.std(pair, ddof=1))) > 1e-9]
    if not deviations:
        return None
    return Noise(float(np.median(deviations)), max(deviations), min(map(len, differences)), turns, basis)
