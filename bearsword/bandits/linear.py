"""For LinUCB and linear Thompson: a ridge regression for each arm, from the context and a constant to the reward."""

import math

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import (
    MAX_ARMS,
    MAX_CONTEXT,
    MEANS,
    Decide,
    Kind,
    LearnerSettings,
    OutcomeView,
    add_to_means,
    learner_record,
    reward_noise,
    untried_arm,
)
from bearsword.support.chance import normal
from bearsword.support.kernels import Array, Record, inline

_VECTOR = (np.float64, (MAX_CONTEXT + 1,))

LEARNED = {
    "weights": (np.float64, (MAX_ARMS, MAX_CONTEXT + 1)),
    # The inverse of an arm's matrix is I/ridge minus this, so a new learner is all zeros.
    "explained": (np.float64, (MAX_ARMS, MAX_CONTEXT + 1, MAX_CONTEXT + 1)),
    **MEANS,
}
FIELDS = {"ridge": np.float64, "spread": np.float64, "size": np.int64, "x": _VECTOR, "gain": _VECTOR, **LEARNED}


class LinearSettings(LearnerSettings):
    spread: float = Field(1.0, ge=0)
    """The width of exploration, in deviations of the reward."""
    ridge: float = Field(1.0, ge=1e-6)

    def apply(self, state: Array) -> None:
        super().apply(state)
        state["size"] = state["x"][0, 0] = 1


@inline
def _look_at(learner: Record, context: Array) -> None:
    learner.size = len(context) + 1
    for index in range(len(context)):
        learner.x[index + 1] = context[index]


@inline
def best_arm(learner: Record, context: Array, sampled: bool) -> int:
    """The arm with the highest expected reward plus one width of its uncertainty, or a `sampled` number of widths."""
    _look_at(learner, context)
    best = untried_arm(learner)
    if best >= 0:
        return best
    width, top = 0.0 if learner.frozen else learner.spread * reward_noise(learner), -math.inf
    for arm in range(learner.arms):
        expected, deviation = predict(learner, arm)
        merit = expected + width * deviation * (normal(learner.stream) if sampled else 1.0)
        if merit > top:
            best, top = arm, merit
    return max(best, 0)


@inline
def predict(learner: Record, arm: int) -> tuple[float, float]:
    """The expected reward, and its deviation for rewards of deviation 1. This leaves A⁻¹x in `gain`."""
    x, gain, size = learner.x, learner.gain, learner.size
    expected = variance = 0.0
    for column in range(size):
        gain[column] = x[column] / learner.ridge
    for row in range(size):
        if x[row] != 0.0:
            explained, factor = learner.explained[arm, row], x[row]
            for column in range(size):
                gain[column] -= explained[column] * factor
    for row in range(size):
        expected += learner.weights[arm, row] * x[row]
        variance += gain[row] * x[row]
    return expected, math.sqrt(max(variance, 0.0))


@inline
def learn(learner: Record, decision: Record, outcome: OutcomeView) -> None:
    arm, reward = decision.arm, outcome.reward
    _look_at(learner, outcome.context)
    add_to_means(learner, arm, reward)
    expected, deviation = predict(learner, arm)
    for row in range(learner.size):
        step, explained = learner.gain[row] / (1.0 + deviation * deviation), learner.explained[arm, row]
        learner.weights[arm, row] += step * (reward - expected)
        for column in range(learner.size):
            explained[column] += step * learner.gain[column]


def linear_kind(decide: Decide) -> Kind:
    return Kind(
        learner_record(**FIELDS),
        decide,
        learn,
        settings=LinearSettings,
        learned=(*LEARNED,),
        contextual=True,
        limits={"size": MAX_CONTEXT + 2},
    )
