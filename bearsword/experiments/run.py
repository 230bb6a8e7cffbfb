"""One run, from a group and a seed to its result. Local and cluster workers both call `run_job`."""

import math
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bearsword.agents.policy import PolicyPlayer
from bearsword.envs.bernoulli import BernoulliEnv, Means
from bearsword.envs.memory_env import MemoryEnv
from bearsword.experiments.csv_text import line
from bearsword.experiments.details import EpisodeLines, TurnLines
from bearsword.experiments.loop import Stretch, compiled_run, python_run
from bearsword.experiments.plan import Group, Names
from bearsword.experiments.tally import ARM_SUMS, POINTS, SUMS, add_turns

OK = "ok"
FAILED = "failed"
STOPPED = "stopped"


@dataclass(frozen=True)
class Job:
    group: Group
    seeds: tuple[int, ...]
    episodes_csv: bool
    turns_csv: bool


@dataclass(frozen=True)
class RunResult:
    names: Names
    seed: int
    status: str
    curve: bytes = b""
    """`SUMS` for each hundredth of the run."""
    arms: bytes = b""
    """`ARM_SUMS` for each arm."""
    episodes: bytes | None = None
    turns: bytes | None = None
    error: str = ""
    """A failed run's traceback."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Further columns of runs.csv."""


def run_job(job: Job) -> list[RunResult]:
    return [_run_or_fail(job, seed) for seed in job.seeds]


def _run_or_fail(job: Job, seed: int) -> RunResult:
    try:
        return tally_run(job, seed, _stretches(job.group, seed, job.turns_csv))
    except (Exception, SystemExit):
        return RunResult(job.group.names, seed, FAILED, error=traceback.format_exc())


def _stretches(group: Group, seed: int, detailed: bool) -> Iterator[Stretch]:
    scenario, shape = group.scenario.scenario, group.scenario.shape
    if group.compiled:
        return compiled_run(scenario, group.learner.wrapped(shape, seed), seed, group.turns, detailed=detailed)
    if isinstance(scenario, Means):
        env: Any = BernoulliEnv(scenario)
    else:
        env = MemoryEnv(scenario, "scripted" if group.agent.scripted else PolicyPlayer(group.agent.policy(seed)))
    return python_run(env, group.learner.build(shape, seed), seed, group.turns, detailed=detailed)


def tally_run(job: Job, seed: int, stretches: Iterable[Stretch]) -> RunResult:
    group = job.group
    curve, arms = np.zeros(POINTS, SUMS), np.zeros(math.prod(group.scenario.shape), ARM_SUMS)
    prefix = line([*group.names, seed]) if job.episodes_csv or job.turns_csv else ""
    episodes = EpisodeLines(prefix) if job.episodes_csv else None
    turns = TurnLines(prefix) if job.turns_csv else None
    start = 0
    for stretch in stretches:
        add_turns(curve, arms, stretch.turns, start, group.turns)
        start += len(stretch.turns)
        if episodes and not isinstance(group.scenario.scenario, Means):
            episodes.add(stretch)
        if turns:
            turns.add(stretch)
    packed = [lines.packed() if lines else None for lines in (episodes, turns)]
    return RunResult(group.names, seed, OK, curve.tobytes(), arms.tobytes(), packed[0], packed[1])
