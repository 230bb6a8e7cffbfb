"""What a scenario's scores are measured against: uniform forcing, and the best schedule found with hindsight.

Schedules are searched in rounds of fewer candidates on more seeds. The best of each family is then measured on seeds
that the search never used. All these seeds lie in a range that no sweep can ask for.
"""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ValidationError

from bearsword.arms import ARM_COUNT, FORCED, Write
from bearsword.bandits.scheduled import PeriodsSettings, RatesSettings, RuleSettings
from bearsword.bandits.schedules import SCHEDULE, Schedule, Trigger, by_rule, scheduled_arm
from bearsword.chance import Purpose, below, restart
from bearsword.envs.drivers import RESET
from bearsword.envs.scenario import MAX_CONTEXT, Scenario
from bearsword.envs.simulation import Simulation, new_simulation
from bearsword.experiments.loop import Advance, environment_pointer
from bearsword.experiments.tally import FINAL_POINTS, POINTS, first_turn_of
from bearsword.features import FEATURES
from bearsword.files import replacing
from bearsword.kernels import Array, bind, cache_folder, direct, source_digest, type_of

FAMILIES = ("fixed", "rates", "periods", "rule")
RESERVED_SEEDS = 2**40
HORIZON = 20_000  # Longer runs are measured at this length, and shorter ones on as many more seeds.
ROUNDS = ((1, 8), (4, 3), (12, 1))  # The seeds of each round, and how many of each family go on.
MEASURING_SEEDS = 64
RATE_LEVELS = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)
READ_PERIODS = (1, 2, 3, 4, 6, 8, 12, 24)
WRITE_PERIODS = (0, 2, 3, 4, 6, 8, 12, 24)


class Candidate(NamedTuple):
    kind: str
    settings: dict[str, Any]
    schedule: Schedule | None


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
    """`uniform`, `no-memory`, `perfect-memory`, and the best of each of `FAMILIES`."""
    learnable: bool
    """Whether best known is clearly above uniform."""
    landscape: list[tuple[float, float, float]]
    """The chance of a read, the chance of a summary, and the reward a turn."""

    @property
    def best_family(self) -> str:
        return max(FAMILIES, key=lambda family: self.measured[family].reward)

    @property
    def best(self) -> Measured:
        return self.measured[self.best_family]

    def score(self, reward: Any) -> Any:
        return self._scale(reward, self.measured["uniform"].reward, self.best.reward)

    def final_score(self, final_reward: Any) -> Any:
        best = max(self.measured[family].final_reward for family in FAMILIES)
        return self._scale(final_reward, self.measured["uniform"].final_reward, best)

    def score_so_far(self, reward: Any, point: int) -> Any:
        return self._scale(reward, self.measured["uniform"].so_far[point], self.best.so_far[point])

    def _scale(self, reward: Any, zero: float, one: float) -> Any:
        return (reward - zero) / (one - zero) if self.learnable and one > zero else reward * math.nan


def cached_references(scenario: Scenario, turns: int) -> References | None:
    try:
        return References.model_validate_json(_cache_file(scenario, turns).read_bytes())
    except (OSError, ValidationError):
        return None


def remember_references(scenario: Scenario, turns: int, references: References) -> None:
    with replacing(_cache_file(scenario, turns)) as file:
        file.write(references.model_dump_json())


def _cache_file(scenario: Scenario, turns: int) -> Path:
    key = f"{source_digest(__name__)} {turns} {scenario.model_dump_json()}"
    return cache_folder() / "references" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def find_references(scenario: Scenario, turns: int) -> References:
    bench = _Bench(scenario, turns)
    pools = {family: [one for one in _candidates() if one.kind == family] for family in FAMILIES}
    rates = [(read, write, RatesSettings(read=read, write=write)) for read, write in product(RATE_LEVELS, repeat=2)]
    landscape = [(read, write, bench.reward(settings.schedule(), 0, 1)) for read, write, settings in rates]
    first = 0
    for seeds, kept in ROUNDS:
        for family, pool in pools.items():
            rewards = [bench.reward(one.schedule, first, seeds) for one in pool]
            pools[family] = [pool[index] for index in np.argsort(np.negative(rewards), kind="stable")[:kept]]
        first += seeds
    finalists = {family: pool[0] for family, pool in pools.items()}
    finalists |= {"uniform": Candidate("uniform", {}, None), "no-memory": next(_candidates())}
    sums = {name: bench.sums(one.schedule, first, MEASURING_SEEDS) for name, one in finalists.items()}
    noise = bench.turn_deviation(None, first)
    # Perfect memory forgets nothing and pays nothing. It reads once, for the map.
    flawless = {"context": MAX_CONTEXT, "interrupt": 0, "op_cost": 0, "distraction": 0, "wrong_note": 0}
    perfect = _Bench(scenario.model_copy(update=flawless | {"change_turn": None, "later_context": None}), turns)
    finalists["perfect-memory"] = Candidate("rule", {"write": 0}, by_rule(write=0))
    sums["perfect-memory"] = perfect.sums(by_rule(write=0), first, MEASURING_SEEDS // 4)
    measured = {name: bench.summarise(finalists[name], sums[name]) for name in finalists}
    best = max(FAMILIES, key=lambda family: measured[family].reward)
    gaps = (sums[best] - sums["uniform"]).sum(axis=1) / bench.turns
    # Clear means beyond chance, and large enough beside a turn's noise that a run could find it.
    learnable = gaps.mean() > max(4 * gaps.std(ddof=1) / math.sqrt(len(gaps)), 0.03 * noise)
    return References(measured=measured, learnable=bool(learnable), landscape=landscape)


def _candidates() -> Iterator[Candidate]:
    for arm, (reads, write) in enumerate(FORCED.tolist()):
        yield Candidate("fixed", {"arm": arm}, Schedule(Trigger.CHANCE, 1, reads, Trigger.CHANCE, 1, Write(write)))
    shapes: list[tuple[str, Any, Sequence[tuple[Any, int]], tuple[Any, ...]]] = [
        ("rates", RatesSettings, [(read, 1) for read in RATE_LEVELS[1:]] + [(0.25, 2), (0.5, 2)], RATE_LEVELS[:4]),
        ("periods", PeriodsSettings, [*product(READ_PERIODS, [1]), *product((2, 3, 4, 6), [2]), (4, 3)], WRITE_PERIODS),
        ("rule", RuleSettings, [(None, 1), (None, 2), (None, 3)], ("before-forgetting", *WRITE_PERIODS)),
    ]
    for kind, model, readings, writes in shapes:
        for (read, count), write, write_kind in product(readings, writes, ("summary", "append")):
            # A view appended less often than every fourth turn leaves gaps.
            if write_kind == "summary" or (write != "before-forgetting" and 0 < write <= 4):
                settings = {"read": read, "read_count": count, "write": write, "write_kind": write_kind}
                settings = {key: value for key, value in settings.items() if value is not None}
                yield Candidate(kind, settings, model(**settings).schedule())


class _Bench:
    """Follows schedules on one scenario."""

    def __init__(self, scenario: Scenario, turns: int) -> None:
        self.turns = min(turns, HORIZON)
        if scenario.change_turn is not None:
            scenario = scenario.model_copy(update={"change_turn": max(scenario.change_turn * self.turns // turns, 1)})
        self._simulation, self._repeats = new_simulation(scenario, 1), min(HORIZON // self.turns, 200)
        self._squares = np.zeros(1)

    def sums(self, schedule: Schedule | None, first: int, seeds: int) -> Array:
        """The summed reward of each seed in each hundredth of a run. No schedule means uniform forcing."""
        sums = np.zeros((seeds * self._repeats, POINTS))
        schedules = np.array([schedule] if schedule else [], SCHEDULE)
        scratch = np.zeros(1, np.uint64), np.zeros(FEATURES, np.float32)
        first_seed = RESERVED_SEEDS + first * self._repeats
        _compiled_follow()(self._simulation, schedules, first_seed, self.turns, *scratch, sums, self._squares)
        return sums

    def reward(self, schedule: Schedule | None, first: int, seeds: int) -> float:
        return float(self.sums(schedule, first, seeds).sum(axis=1).mean() / self.turns)

    def turn_deviation(self, schedule: Schedule | None, first: int) -> float:
        self._squares[0] = 0
        mean = self.reward(schedule, first, 1)
        return math.sqrt(max(self._squares[0] / (self.turns * self._repeats) - mean**2, 0))

    def summarise(self, candidate: Candidate, sums: Array) -> Measured:
        ends = np.array([first_turn_of(point + 1, self.turns) for point in range(POINTS)])
        rewards = sums.sum(axis=1) / self.turns
        return Measured(
            kind=candidate.kind,
            settings=candidate.settings,
            reward=rewards.mean(),
            final_reward=sums[:, FINAL_POINTS].sum(axis=1).mean() / (self.turns - ends[FINAL_POINTS.start - 1]),
            error=rewards.std(ddof=1) / math.sqrt(len(rewards)),
            so_far=(sums.mean(axis=0).cumsum() / np.maximum(ends, 1)).tolist(),
        )


@cache
def _compiled_follow() -> Callable[..., None]:
    advance, simulation, observation = environment_pointer(Scenario)
    arrays = np.zeros(1, np.uint64), observation, np.zeros((1, POINTS)), np.zeros(1)
    types = type_of(advance, simulation, np.zeros(1, SCHEDULE), 0, 0, *arrays)
    return partial(direct(bind(_follow, "schedule", nogil=True), types), advance)


def _follow(
    advance: Advance,
    simulation: Simulation,
    schedules: Array,
    first_seed: int,
    turns: int,
    stream: Array,
    observation: Array,
    sums: Array,
    squares: Array,
) -> None:
    game = simulation.worlds[0].game
    for run in range(len(sums)):
        game.seed, game.episodes = first_seed + run, 0
        restart(stream, game.seed, Purpose.SCHEDULE.value, 0)
        advance(simulation, RESET, observation)
        for point in range(POINTS):
            for turn in range(first_turn_of(point, turns), first_turn_of(point + 1, turns)):
                arm = (
                    scheduled_arm(schedules[0], turn, stream, observation)
                    if len(schedules)
                    else below(stream, ARM_COUNT)
                )
                reward = advance(simulation, arm, observation)[0]
                sums[run, point] += reward
                squares[0] += reward * reward
                if not game.playing:
                    advance(simulation, RESET, observation)
