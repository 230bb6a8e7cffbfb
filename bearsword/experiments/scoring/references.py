"""What a scenario's scores are measured against: uniform forcing, and the best schedule found with hindsight.

The best of each family is measured on seeds that its search never used. No sweep can ask for either.
"""

import hashlib
import json
import math
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from bearsword.bandits.schedules import by_rates
from bearsword.experiments.scoring.schedule_bench import HORIZON, Bench
from bearsword.experiments.scoring.schedule_search import Track, best_of_each_family
from bearsword.experiments.scoring.schedule_space import FAMILIES, Candidate
from bearsword.experiments.scoring.tally import FINAL_POINTS, POINTS, first_turn_of
from bearsword.support.kernel_cache import cache_folder, read_cached, write_cached
from bearsword.support.kernels import Array
from bearsword.support.sources import code_version
from bearsword.tasks.protocol import Scenario

RESERVED_SEEDS = 2**40
_SEARCH_SEEDS = RESERVED_SEEDS + 2**20
MEASURING_SAMPLES = 64
_WANTED_BLUR = 0.015  # The standard error of best known, as a score.
_MOST_EFFORT = 4
RATE_LEVELS = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)


class Measured(BaseModel):
    kind: str
    settings: dict[str, Any]
    """With the kind, a `bandits` entry that follows this schedule."""
    reward: float
    final_reward: float
    error: float
    """The standard error of `reward`."""
    so_far: list[float]
    """The mean reward up to the end of each hundredth of the run."""


class References(BaseModel):
    measured: dict[str, Measured]
    """`uniform`, `no-memory`, the best of each of `FAMILIES`, and the task's ceiling if it has one."""
    learnable: bool
    """Whether best known is clearly above uniform."""
    landscape: list[tuple[float, float, float]]
    """The chance of a read, the chance of a summary, and the reward a turn."""

    @property
    def families(self) -> list[str]:
        return [family for family in FAMILIES if family in self.measured]

    @property
    def best_family(self) -> str:
        return max(self.families, key=lambda family: self.measured[family].reward)

    @property
    def best(self) -> Measured:
        return self.measured[self.best_family]

    def score(self, reward: Any) -> Any:
        return self._scale(reward, self.measured["uniform"].reward, self.best.reward)

    def final_score(self, final_reward: Any) -> Any:
        best = max(self.measured[family].final_reward for family in self.families)
        return self._scale(final_reward, self.measured["uniform"].final_reward, best)

    def score_so_far(self, reward: Any, point: int) -> Any:
        return self._scale(reward, self.measured["uniform"].so_far[point], self.best.so_far[point])

    def _scale(self, reward: Any, zero: float, one: float) -> Any:
        return (reward - zero) / (one - zero) if self.learnable and one > zero else reward * math.nan


def cached_references(scenario: Scenario, turns: int) -> References | None:
    try:
        return References.model_validate_json(read_cached(_cache_file(scenario, turns)) or b"")
    except ValidationError:
        return None


def remember_references(scenario: Scenario, turns: int, references: References) -> None:
    write_cached(_cache_file(scenario, turns), references.model_dump_json().encode())


def _cache_file(scenario: Scenario, turns: int) -> Path:
    code = code_version(__name__, "bearsword.bandits.uniform", *scenario.code())
    key = json.dumps([code, scenario.inputs(), turns, scenario.resolved()])
    return cache_folder() / "references" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def compile_search(scenario: Scenario, turns: int) -> None:
    Bench(scenario, turns, RESERVED_SEEDS).sums(None, range(1))


def find_references(scenario: Scenario, turns: int) -> References:
    """Where best known is little above uniform, a small error moves every score, so it is redone on more seeds."""
    found = _find(scenario, turns, 1)
    if not found.learnable or not scenario.noisy:
        return found
    blur = found.best.error / (found.best.reward - found.measured["uniform"].reward)
    effort = min(round((blur / _WANTED_BLUR) ** 2), _MOST_EFFORT)
    return _find(scenario, turns, effort) if effort > 1 else found


def _find(scenario: Scenario, turns: int, effort: int) -> References:
    # Only where luck is large is a short run repeated until it is as long as the longest.
    horizon = HORIZON if scenario.noisy else min(max(turns, scenario.sample_turns), HORIZON)
    bench = Bench(scenario, turns, RESERVED_SEEDS, effort, horizon)
    samples = range(MEASURING_SAMPLES if scenario.noisy else MEASURING_SAMPLES // 4)
    rates = product(RATE_LEVELS, repeat=2)
    landscape = [(read, write, bench.rewards(by_rates(read, write), range(1))[0]) for read, write in rates]
    finalists: dict[str, Candidate | None] = {**best_of_each_family(scenario, turns, _SEARCH_SEEDS, effort)}
    finalists |= {"uniform": None, "no-memory": Candidate("fixed", 0)}
    sums = {name: bench.sums(one.schedule if one else None, samples) for name, one in finalists.items()}
    if ceiling := scenario.ceiling():
        easier = Bench(ceiling.scenario, turns, RESERVED_SEEDS, 1, horizon)
        tried = [Candidate(*schedule) for schedule in ceiling.schedules]
        best_there = Track(easier).race(tried, ((2, 1),))[0] if len(tried) > 1 else tried[0]
        finalists[ceiling.name] = best_there
        sums[ceiling.name] = easier.sums(best_there.schedule, range(MEASURING_SAMPLES // 4))
    measured = {name: _measured(finalists[name], sums[name], bench.turns) for name in finalists}
    best = max((family for family in FAMILIES if family in measured), key=lambda family: measured[family].reward)
    gaps = (sums[best] - sums["uniform"]).sum(axis=1) / bench.turns
    # Clear means beyond chance, and large enough beside a turn's noise that a run could find it.
    learnable = gaps.mean() > max(4 * gaps.std(ddof=1) / math.sqrt(len(gaps)), 0.03 * bench.turn_deviation(None))
    return References(measured=measured, learnable=bool(learnable), landscape=landscape)


def _measured(candidate: Candidate | None, sums: Array, turns: int) -> Measured:
    ends = np.array([first_turn_of(point + 1, turns) for point in range(POINTS)])
    rewards = sums.sum(axis=1) / turns
    return Measured(
        kind=candidate.kind if candidate else "uniform",
        settings=candidate.settings if candidate else {},
        reward=rewards.mean(),
        final_reward=sums[:, FINAL_POINTS].sum(axis=1).mean() / (turns - ends[FINAL_POINTS.start - 1]),
        error=rewards.std(ddof=1) / math.sqrt(len(rewards)),
        so_far=(sums.mean(axis=0).cumsum() / np.maximum(ends, 1)).tolist(),
    )
