"""What every built-in learner has in common.

A learner is a record of state and two kernels. `decide(learner, turn, decision)` returns an arm and fills a decision
record, and `learn(learner, decision, outcome)` takes that record at any later time. Most learners need no record, and
give `Kind.simple` a `select(learner, context)` and an `update(learner, arm, reward)`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from bearsword.bandits.candidates import Offer
from bearsword.bandits.features import PLACES, Features
from bearsword.bandits.informed import MAX_RECALLED, Host
from bearsword.support.chance import STREAM, weighted
from bearsword.support.checked import CheckedKeys
from bearsword.support.kernels import Array, Record, inline, record, whole

MAX_ARMS = 256
MAX_CONTEXT = 95  # Numbers in a context.
MAX_HOLD = 10**9
MAX_COUNT = 2**53
PER_ARM = (np.float64, (MAX_ARMS,))

# `count` and `mean` for each arm, and the spread of rewards around their arm's mean.
MEANS = {"count": PER_ARM, "mean": PER_ARM, "turns": np.float64, "squares": np.float64, "tried": np.float64}
# The rewards that count as 0 and as 1.
SCALE = {"low": np.float64, "high": np.float64, "widens": np.bool_}


DECISION = record(arm=np.uint8)


def learner_record(decision: Any = DECISION, **fields: Any) -> np.dtype[Any]:
    """`probability` is that of the last arm selected, or NaN. A `frozen` learner no longer explores or learns.

    `decision` is the record in hand, whose `arm` the caller fills, and `recalled` its provenance. `waiting`
    counts each arm's earlier selects that have no reward yet, and `waits` is their sum. `scratch` is never saved.
    """
    common = {"arms": np.int64, "stream": STREAM, "probability": np.float64, "frozen": np.bool_, "updates": np.int64}
    rare = {"places": PLACES, "waiting": PER_ARM, "costs": PER_ARM, "recalled": (decision, (MAX_RECALLED,))}
    return record(**common, waits=np.int64, decision=decision, **fields, **rare)


class TurnView(NamedTuple):
    """A `Turn`, for kernels."""

    context: Array
    words: Array
    has_words: bool
    safeguard: int
    tokens: int


class OutcomeView(NamedTuple):
    """An `Outcome`, for kernels. An unknown record in `recalled` is all zeros."""

    reward: float
    gross: float
    cost: float
    recalled: Array
    imputed: bool
    off_policy: bool
    """Whether the learner never made this decision, whose record then holds only the arm."""
    context: Array
    """That of the decision."""
    next_context: Array
    """That of the decision after it. Empty if there is none yet."""


Decide = Callable[[Record, TurnView, Record], int]
Pick = Callable[[Record, Record, Array], None]
Learn = Callable[[Record, Record, OutcomeView], None]


class LearnerSettings(CheckedKeys):
    def needs(self) -> tuple[str, ...]:
        """The features that it cannot do without."""
        return ()

    def apply(self, state: Array) -> None:
        """Write the settings into a new learner, whose `arms` is already set."""
        for name, value in self:
            state[name] = value

    def hear(self, state: Array, text: str) -> None:
        """For a kind that `reads_text`: note in its `scratch` what `decide` needs of the coming turn's text."""


class ScaledSettings(LearnerSettings):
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
def _ignore_episodes(learner: Record, reward: float) -> None:
    pass


@inline
def _ignore_reward(learner: Record, arm: int, reward: float) -> None:
    pass


@inline
def _pick_nothing(learner: Record, decision: Record, candidates: Array) -> None:
    pass


@inline
def _always_sound(learner: Record, decision: Record) -> bool:
    return True


@dataclass(frozen=True)
class Kind:
    state: np.dtype[Any]
    decide: Decide
    learn: Learn
    finish: Callable[[Record, float], None] = _ignore_episodes
    """Ends an episode, with any reward for the whole of it. Unlike `learn`, it is called for a frozen learner too."""
    settings: type[LearnerSettings] = LearnerSettings
    learned: tuple[str, ...] = ()
    """The fields that a saved learner keeps. They hold only floats, and no kernel uses them as an index."""
    optional: tuple[str, ...] = ()
    """Those of them that a file may lack, as one of an earlier release does."""
    contextual: bool = False
    watches: bool = False
    """Whether it looks features up by name, in `places`. Otherwise it takes any numbers, by their order."""
    carry_over: Callable[[Array], None] | None = None
    """Readies what was learned in one scenario for use in another."""
    configure: Callable[[Array, Features, Host], bool] | None = None
    """Readies a new learner to be *informed*, and returns whether it can be. It is then told words and provenance, and
    its field `episode` holds the state of whichever episode is in hand."""
    hyperparameters: Mapping[str, Any] = field(default_factory=dict)
    """For its field `hyper`. A saved learner keeps its own."""
    limits: Mapping[str, int] = field(default_factory=dict)
    """For each integer field that the kernels change, the number that it stays below. A file is held to these."""
    saved_as: Mapping[str, str] = field(default_factory=dict)
    """A file's name for each field that the code now names otherwise. Names in files never change."""
    is_sound: Callable[[Record, Record], bool] = _always_sound
    """Whether its `episode`, and a decision record that a host has stored, can be used. Kernels check no index."""
    data: str = ""
    """A hash of any table that it reads from a file."""
    offer: Offer = Offer.TOP
    """What its reads bring, where it is informed and its host searches."""
    pick: Pick = _pick_nothing
    """`pick(learner, decision, candidates)` sets `shown` in records of `CANDIDATE`, and may add to the decision's."""
    observe: Pick | None = None
    """With the same arguments, it learns from their `use`. Such a kind picks only where replies come."""
    without_replies: Mapping[str, Any] = field(default_factory=dict)
    """Kernels that do the same where none come, and are quicker to compile."""
    needs_search: bool = False
    """Whether it means nothing without its `offer`."""
    reads_text: bool = False
    """Whether it needs the text itself, which keeps it out of the compiled loop."""

    @classmethod
    def simple(
        cls, state: np.dtype[Any], select: Callable[..., int], update: Callable[..., None] = _ignore_reward, **keys: Any
    ) -> Self:
        def decide(learner: Record, turn: TurnView, decision: Record) -> int:
            return select(learner, turn.context)

        def learn(learner: Record, decision: Record, outcome: OutcomeView) -> None:
            update(learner, whole(decision.arm), outcome.reward)

        decide.__module__ = learn.__module__ = select.__module__  # Numba names machine code by this.
        return cls(state, inline(decide), inline(learn), **keys)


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
