"""Follows schedules on one scenario with its own agent, on seeds that no sweep can ask for."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from bearsword.bandits.arms import ARM_COUNT, ARM_SHAPE
from bearsword.bandits.schedules import SCHEDULE, Schedule
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.scoring.tally import POINTS, first_turn_of
from bearsword.scheduling.loop import BLOCK, loop_kernel, python_run, turn_record
from bearsword.scheduling.play import CompiledPlay, Result
from bearsword.support.chance import Purpose, restart
from bearsword.support.kernels import Array, bind, entry, inline
from bearsword.tasks.protocol import Scenario

HORIZON = 20_000
_MOST_REPEATS = 200


class Bench:
    """A sample is `effort` runs cut to `horizon` turns, or as many more shorter runs. Each run has its own seed."""

    def __init__(
        self, scenario: Scenario, turns: int, first_seed: int, effort: int = 1, horizon: int = HORIZON
    ) -> None:
        self.turns, self._first_seed = min(turns, horizon), first_seed
        self._play, self._features = scenario.shortened(self.turns, turns).play(turns=self.turns), scenario.features
        self._repeats = effort * min(horizon // self.turns, _MOST_REPEATS)
        self._uniform = LearnerSpec.of("uniform").wrapped(ARM_SHAPE, 0, self._features).parts[0].state
        self._squares = np.zeros(1)

    def sums(self, schedule: Schedule | None, samples: range) -> Array:
        """The summed reward in each hundredth of each run. No schedule means uniform forcing."""
        sums, play = np.zeros((len(samples) * self._repeats, POINTS)), self._play
        first_seed = self._first_seed + samples.start * self._repeats
        if isinstance(play, CompiledPlay):
            # A schedule is the one arm of a learner that chooses among schedules.
            schedules, self._uniform["arms"] = (
                np.array([schedule] if schedule else [], SCHEDULE),
                1 if schedule else ARM_COUNT,
            )
            room = np.zeros(play.width, np.float32), np.zeros(1, BLOCK), np.zeros(1, np.uint64)
            logs = np.empty(self.turns, turn_record(play.fact_count)), np.empty((0, 0), np.float32)
            task = play.pointer, play.state, play.clues, play.seeding
            _compiled_runs(type(play))(*task, self._uniform, schedules, first_seed, room, logs, sums, self._squares)
            return sums
        for seed, run_sums in enumerate(sums, start=first_seed):
            learner: Any = LearnerSpec.of("rule" if schedule else "uniform").build(ARM_SHAPE, seed, self._features)
            if schedule:
                learner.state["schedule"][0] = schedule
            (stretch,) = python_run(play, learner, seed, self.turns, stretch=self.turns)
            _add_run_entry(stretch.turns, run_sums, self._squares)
        return sums

    def rewards(self, schedule: Schedule | None, samples: range) -> Array:
        """The reward a turn in each sample."""
        rewards: Array = self.sums(schedule, samples).reshape(len(samples), -1).sum(axis=1)
        return rewards / (self.turns * self._repeats)

    def turn_deviation(self, schedule: Schedule | None) -> float:
        self._squares[0] = 0
        (mean,) = self.rewards(schedule, range(1))
        return math.sqrt(max(self._squares[0] / (self.turns * self._repeats) - mean**2, 0))


@inline
def _add_run(log: Array, sums: Array, squares: Array) -> None:
    for point in range(POINTS):
        for turn in range(first_turn_of(point, len(log)), first_turn_of(point + 1, len(log))):
            sums[point] += log[turn].reward
            squares[0] += log[turn].reward ** 2


_add_run_entry = entry(_add_run)


@cache
def _compiled_runs(play: type) -> Callable[..., None]:
    return bind(_take_runs, play.__name__, nogil=True, take_turns=loop_kernel("uniform", play))


take_turns: Callable[..., None]  # `bind` gives this name the compiled loop.


def _take_runs(
    advance: Callable[[Any, int, Array], Result],
    state: Any,
    clues: Array,
    seeding: Array,
    parts: Array,
    schedules: Array,
    first_seed: int,
    room: tuple[Array, Array, Array],
    logs: tuple[Array, Array],
    sums: Array,
    squares: Array,
) -> None:
    """A search plays too many short runs to come back to Python between them."""
    observation, blocks, stream = room
    for run in range(len(sums)):
        seeding[0].seed, seeding[0].episodes, blocks[0].turn, blocks[0].hold = first_seed + run, 0, 0, 1
        restart(stream, first_seed + run, Purpose.SCHEDULE.value, 0)
        parts[0].stream[0] = stream[0]
        take_turns(advance, state, clues, observation, parts, blocks, schedules, stream, logs[0], logs[1])
        _add_run(logs[0], sums[run], squares)
