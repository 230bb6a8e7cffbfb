"""Follows schedules on one scenario with its own agent, on seeds that no sweep can ask for."""

import math
from functools import partial
from typing import Any

import numpy as np

from bearsword.bandits.arms import ARM_COUNT, ARM_SHAPE
from bearsword.bandits.schedules import SCHEDULE, Schedule
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.scoring.tally import POINTS, first_turn_of
from bearsword.scheduling.compiled_loop import new_runs, take_turns, turn_record
from bearsword.scheduling.loop import python_run
from bearsword.scheduling.play import CompiledPlay
from bearsword.support.chance import Purpose, new_streams
from bearsword.support.kernels import Array, entry
from bearsword.tasks.protocol import Scenario

HORIZON = 20_000
_MOST_REPEATS = 200
_TURNS_IN_A_CALL = 60_000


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
            size = max(_TURNS_IN_A_CALL // self.turns, 1)
            for start in range(0, len(sums), size):
                seeds = first_seed + np.arange(start, min(start + size, len(sums)))
                _add_runs(self._compiled_rewards(play, schedule, seeds), sums[start:], self._squares)
            return sums
        for run, seed in enumerate(range(first_seed, first_seed + len(sums))):
            learner: Any = LearnerSpec.of("rule" if schedule else "uniform").build(ARM_SHAPE, seed, self._features)
            if schedule:
                learner.state["schedule"][0] = schedule
            stretch = play.watching(partial(next, python_run(play, learner, seed, self.turns, stretch=self.turns)))
            play.close()
            _add_runs(stretch.turns["reward"][None], sums[run:], self._squares)
        return sums

    def _compiled_rewards(self, play: CompiledPlay, schedule: Schedule | None, seeds: Array) -> Array:
        """A schedule is the one arm of a learner that chooses among schedules."""
        parts: Array = np.zeros((len(seeds), 1), self._uniform.dtype)
        streams = new_streams(seeds, Purpose.SCHEDULE)
        parts["arms"], parts["places"] = 1 if schedule else ARM_COUNT, self._uniform["places"]
        parts["stream"][:, 0, 0] = streams
        runs = new_runs(play, seeds, parts, streams, 1, np.array([schedule] if schedule else [], SCHEDULE))
        logs = np.empty((len(seeds), self.turns), turn_record(play.info_size))
        take_turns("uniform", play, runs, logs)
        return logs["reward"]

    def rewards(self, schedule: Schedule | None, samples: range) -> Array:
        """The reward a turn in each sample."""
        rewards: Array = self.sums(schedule, samples).reshape(len(samples), -1).sum(axis=1)
        return rewards / (self.turns * self._repeats)

    def turn_deviation(self, schedule: Schedule | None) -> float:
        self._squares[0] = 0
        (mean,) = self.rewards(schedule, range(1))
        return math.sqrt(max(self._squares[0] / (self.turns * self._repeats) - mean**2, 0))


@partial(entry, nogil=True)
def _add_runs(rewards: Array, sums: Array, squares: Array) -> None:
    turns = rewards.shape[1]
    for run in range(len(rewards)):
        for point in range(POINTS):
            for turn in range(first_turn_of(point, turns), first_turn_of(point + 1, turns)):
                sums[run, point] += rewards[run, turn]
                squares[0] += rewards[run, turn] ** 2
