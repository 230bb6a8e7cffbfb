"""One run, from a group and a seed to its result. Local and cluster workers both call `run_job`."""

import math
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bearsword.experiments.config.plan import Group, Names
from bearsword.experiments.results.columns import LEARNED
from bearsword.experiments.results.csv_text import line
from bearsword.experiments.results.details import EpisodeLines, TurnLines
from bearsword.experiments.scoring.tally import ARM_SUMS, POINTS, SUMS, add_turns
from bearsword.scheduling.explaining import can_explain, explanation_of
from bearsword.scheduling.loop import Stretch, run
from bearsword.scheduling.play import CompiledPlay, Play

OK = "ok"
FAILED = "failed"
STOPPED = "stopped"


@dataclass(frozen=True)
class Job:
    group: Group
    seeds: tuple[int, ...]
    episodes_csv: bool = False
    turns_csv: bool = False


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

    @property
    def cause(self) -> str:
        """The last line of the error."""
        return self.error.strip().rpartition("\n")[2]


def run_job(job: Job) -> list[RunResult]:
    group, results, play = job.group, [], None
    for seed in job.seeds:
        try:
            if not isinstance(play, CompiledPlay):  # Which starts afresh with each seed.
                play = group.scenario.scenario.play(group.agent.policy, group.turns)
            learner = group.new_learner(seed)
            result = tally_run(job, seed, run(play, learner, seed, group.turns, detailed=job.turns_csv))
            results.append(with_what_was_learned(result, learner.plainest(), play))
        except (Exception, SystemExit):
            results.append(RunResult(group.names, seed, FAILED, error=traceback.format_exc()))
    return results


def with_what_was_learned(result: RunResult, learner: object, play: Play) -> RunResult:
    if not can_explain(learner):
        return result
    return replace(result, extra=result.extra | {LEARNED: explanation_of(learner, play.vocabulary())})


def tally_run(job: Job, seed: int, stretches: Iterable[Stretch]) -> RunResult:
    group, scenario = job.group, job.group.scenario.scenario
    totals = np.zeros(scenario.fact_count)
    curve, arms = np.zeros(POINTS, SUMS), np.zeros(math.prod(scenario.shape), ARM_SUMS)
    prefix = line([*group.names, seed]) if job.episodes_csv or job.turns_csv else ""
    episodes = EpisodeLines(prefix, scenario) if job.episodes_csv else None
    turns = TurnLines(prefix, scenario) if job.turns_csv else None
    start = 0
    for stretch in stretches:
        add_turns(curve, arms, totals, stretch.turns, start, group.turns)
        start += len(stretch.turns)
        if episodes and scenario.features:
            episodes.add(stretch)
        if turns:
            turns.add(stretch)
    packed = [lines.packed() if lines else None for lines in (episodes, turns)]
    return RunResult(
        group.names, seed, OK, curve.tobytes(), arms.tobytes(), packed[0], packed[1], extra=scenario.run_cells(totals)
    )
