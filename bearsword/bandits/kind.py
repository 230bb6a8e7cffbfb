"""What every built-in learner has in common.

A learner is a record of state and two kernels, `select(learner, context)` and `update(learner, arm, reward)`.
Its settings are copied into the fields of the same names.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from bearsword.bandits.features import PLACES
from bearsword.bandits.informed import Informed
from bearsword.support.chance import STREAM, weighted
from bearsword.support.checked import CheckedKeys
from bearsword.support.kernels import Array, Record, inline, record

MAX_ARMS = 256
MAX_CONTEXT = 95  # Numbers in a context.
MAX_HOLD = 10**9
MAX_COUNT = 2**53
PER_ARM = (np.float64, (MAX_ARMS,))

# `count` and `mean` for each arm, and the spread of rewards around their arm's mean.
MEANS = {"count": PER_ARM, "mean": PER_ARM, "turns": np.float64, "squares": np.float64, "tried": np.float64}
# The rewards that count as 0 and as 1.
SCALE = {"low": np.float64, "high": np.float64, "widens": np.bool_}


def learner_record(**fields: Any) -> np.dtype[Any]:
    """`probability` is that of the last arm selected, or NaN. A `frozen` learner no longer explores or learns.

    `waiting` counts each arm's earlier selects that have no reward yet, and `waits` is their sum.
    """
    common = {"arms": np.int64, "stream": STREAM, "probability": np.float64, "frozen": np.bool_, "updates": np.int64}
    return record(**common, waits=np.int64, **fields, places=PLACES, waiting=PER_ARM)


class Settings(CheckedKeys):
    def needs(self) -> tuple[str, ...]:
        """The features that it cannot do without."""
        return ()

    def apply(self, state: Array) -> None:
        """Write the settings into a new learner, whose `arms` is already set."""
        for name, value in self:
            state[name] = value


class ScaledSettings(Settings):
    """For learners that assume rewards in [0, 1].

    With `low` and `high`, rewards are mapped from that range and clipped. A sweep gives its scenario's range. With
    neither, the range starts as [0, 1] and widens to take in every reward seen.
    """

    low: float | None = None
    high: float | None = None

    @model_validator(mode="after")
    def _need_a_range(self) -> Self:
        if (self.low is None) != (self.high is None):
            raise ValueError("low and high go together")
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError(f"low ({self.low}) must be below high ({self.high})")
        return self

    def apply(self, state: Array) -> None:
        super().apply(state)
        if self.low is None:
            state["low"], state["high"], state["widens"] = 0.0, 1.0, True


@inline
def ignore_episodes(learner: Record) -> None:
    pass


@inline
def ignore_reward(learner: Record, arm: int, reward: float) -> None:
    pass


def _last_probability(learner: Record) -> float:
    return float(learner["probability"])


@dataclass(frozen=True)
class Kind:
    state: np.dtype[Any]
    select: Callable[[Record, Array], int]
    update: Callable[[Record, int, float], None] = ignore_reward
    end_episode: Callable[[Record], None] = ignore_episodes
    """Unlike `update`, it is called for a frozen learner too."""
    settings: type[Settings] = Settings
    learned: tuple[str, ...] = ()
    """The fields that a saved learner keeps. They hold only floats, and no kernel uses them as an index."""
    contextual: bool = False
    watches: bool = False
    """Whether it looks features up by name, in `places`. Otherwise it takes any numbers, by their order."""
    carry_over: Callable[[Array], None] | None = None
    """Readies what was learned in one scenario for use in another."""
    late_update: Callable[[Record, int, float, Array, Array, float], None] | None = None
    """Takes the place of an `update` that relies on what the last `select` left behind, when other calls came between.

    It is also given that select's context, the next select's context (empty if there is none yet), and its `memo`
    (NaN if the select is not known).
    """
    memo: Callable[[Record], float] = _last_probability
    limits: Mapping[str, int] = field(default_factory=dict)
    """For each integer field that the kernels change, the number that it stays below. A file is held to these."""
    informed: Informed | None = None
    data: str = ""
    """A hash of any table that it reads from a file."""


@inline
def add_to_means(learner: Record, arm: int, reward: float) -> None:
    learner.tried += learner.count[arm] == 0.0
    learner.turns += 1.0
    learner.count[arm] += 1.0
    surprise = reward - learner.mean[arm]
    learner.mean[arm] += surprise / learner.count[arm]
    learner.squares += surprise * (reward - learner.mean[arm])


@inline
def reward_noise(learner: Record) -> float:
    """The pooled standard deviation of rewards. One made-up reward of deviation 1 keeps it from starting at 0."""
    return math.sqrt((learner.squares + 1.0) / (learner.turns - learner.tried + 1.0))


@inline
def untried_arm(learner: Record) -> int:
    """The arm to try while any has no reward yet, or -1."""
    return least_played(learner, learner.count) if learner.tried < learner.arms and not learner.frozen else -1


@inline
def least_played(learner: Record, count: Array) -> int:
    """Selects that wait for their rewards count too, so that callers who ask meanwhile get the arms in turn."""
    best, fewest = 0, math.inf
    for arm in range(learner.arms):
        if count[arm] + learner.waiting[arm] < fewest:
            best, fewest = arm, count[arm] + learner.waiting[arm]
    return best


@inline
def highest(values: Array, count: int) -> int:
    best, top = 0, values[0]
    for index in range(1, count):
        if values[index] > top:
            best, top = index, values[index]
    return best


@inline
def best_tried_arm(learner: Record) -> int:
    best, top = 0, -math.inf
    for arm in range(learner.arms):
        if learner.count[arm] > 0.0 and learner.mean[arm] > top:
            best, top = arm, learner.mean[arm]
    return best


@inline
def in_range(learner: Record, reward: float) -> float:
    """The reward, within `low` and `high`."""
    if learner.widens:
        learner.low, learner.high = min(learner.low, reward), max(learner.high, reward)
    return float(min(max(reward, learner.low), learner.high))


@inline
def to_unit(learner: Record, reward: float) -> float:
    return float((reward - learner.low) / (learner.high - learner.low))


@inline
def softmax(values: Array, count: int) -> None:
    """Turn preferences into probabilities, in place."""
    top, total = values[highest(values, count)], 0.0
    for index in range(count):
        values[index] = math.exp(values[index] - top)
        total += values[index]
    for index in range(count):
        values[index] /= total


@inline
def draw_arm(learner: Record, probabilities: Array) -> int:
    arm = weighted(learner.stream, probabilities, learner.arms, 1.0)
    learner.probability = probabilities[arm]
    return arm
