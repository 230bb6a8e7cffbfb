"""One run, from a group and a seed to its result. Local and cluster workers both call `run_job`."""

import math
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bearsword.bandits.registry import kind_named
from bearsword.experiments.config.plan import Group
from bearsword.experiments.results.columns import LEARNED
from bearsword.experiments.results.csv_text import line
from bearsword.experiments.results.details import EpisodeLines, TurnLines
from bearsword.experiments.results.run_result import FAILED, OK, RunResult
from bearsword.experiments.results.users import UserTotals
from bearsword.experiments.scoring.tally import Tally, add_turns, new_tally
from bearsword.scheduling.explaining import can_explain, explanation_of
from bearsword.scheduling.loop import STRETCH, Stretch, compiled_runs, run
from bearsword.scheduling.play import CompiledPlay, Play

_STATE_BYTES = 8 << 20  # Of the learners that run at once.


@dataclass(frozen=True)
class RunJob:
    group: Group
    seeds: tuple[int, ...]
    episodes_csv: bool = False
    turns_csv: bool = False


def run_job(job: RunJob) -> list[RunResult]:
    group, size, play = job.group, _runs_at_once(job), None
    results: list[RunResult] = []
    for start in range(0, len(job.seeds), size):
        seeds = job.seeds[start : start + size]
        try:
            if not isinstance(play, CompiledPlay):  # Which starts afresh with each seed.
                play = group.scenario.scenario.play(group.agent.policy, group.turns)
            results += _run_together(group, play, seeds) if size > 1 else [_run_alone(job, play, *seeds)]
        except (Exception, SystemExit):
            results += [RunResult(group.names, seed, FAILED, error=traceback.format_exc()) for seed in seeds]
    return results


def _runs_at_once(job: RunJob) -> int:
    """A short run takes less time than the Python around it, so such runs share that."""
    if not job.group.compiled or job.episodes_csv or job.turns_csv:
        return 1
    return max(min(STRETCH // job.group.turns, _STATE_BYTES // kind_named(job.group.learner.kind).state.itemsize), 1)


def _run_alone(job: RunJob, play: Play, seed: int) -> RunResult:
    learner = job.group.new_learner(seed)
    result = tally_run(job, seed, run(play, learner, seed, job.group.turns, detailed=job.turns_csv))
    return with_what_was_learned(result, learner.plainest(), play)


def _run_together(group: Group, play: Play, seeds: tuple[int, ...]) -> list[RunResult]:
    assert isinstance(play, CompiledPlay)
    learner, tally = group.new_learner(0), _new_tally(group, len(seeds))
    logs, states = compiled_runs(play, learner, np.array(seeds), group.turns)
    add_turns(*tally, logs, 0, group.turns)
    results = list(_results(group, seeds, tally))
    for result, log in zip(results, logs, strict=True) if group.scenario.scenario.counts_users else ():
        users = UserTotals(group.scenario.scenario)
        users.add(log["info"])
        result.users = users.packed()
    if can_explain(learner.plainest()):
        for result, state in zip(results, states, strict=True):
            learner.take_states(state)
            with_what_was_learned(result, learner.plainest(), play)
    return results


def with_what_was_learned(result: RunResult, learner: object, play: Play) -> RunResult:
    if can_explain(learner):
        result.extra[LEARNED] = explanation_of(learner, play.vocabulary())
    return result


def tally_run(job: RunJob, seed: int, stretches: Iterable[Stretch]) -> RunResult:
    group, scenario, tally = job.group, job.group.scenario.scenario, _new_tally(job.group, 1)
    prefix = line([*group.names, seed]) if job.episodes_csv or job.turns_csv else ""
    episodes = EpisodeLines(prefix, scenario) if job.episodes_csv else None
    turns = TurnLines(prefix, scenario) if job.turns_csv else None
    users, start = UserTotals(scenario), 0
    for stretch in stretches:
        add_turns(*tally, stretch.turns[None], start, group.turns)
        start += len(stretch.turns)
        users.add(stretch.turns["info"])
        if episodes and scenario.features:
            episodes.add(stretch)
        if turns:
            turns.add(stretch)
    (result,) = _results(group, [seed], tally)
    result.users = users.packed()
    result.episodes, result.turns = (lines.packed() if lines else None for lines in (episodes, turns))
    return result


def _new_tally(group: Group, runs: int) -> Tally:
    return new_tally(runs, math.prod(group.scenario.scenario.shape), group.scenario.scenario.info_size)


def _results(group: Group, seeds: Iterable[int], tally: Tally) -> Iterator[RunResult]:
    names, cells = group.names, group.scenario.scenario.run_cells
    for seed, curve, arms, info in zip(seeds, *tally, strict=True):
        yield RunResult(names, seed, OK, curve.tobytes(), arms.tobytes(), extra=cells(info))
