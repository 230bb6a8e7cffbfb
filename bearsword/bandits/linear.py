"""For LinUCB and linear Thompson: a ridge regression for each arm, from the context and a constant to the reward."""

import math

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import (
    MAX_ARMS,
    MAX_CONTEXT,
    MEANS,
    PER_ARM,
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
from bearsword.support.kernels import Array, Record, inline, record, unsigned

_VECTOR = (np.float64, (MAX_CONTEXT + 1,))
_VECTOR_STEP = 16  # The numbers that a vectorised loop takes at once. It divides MAX_CONTEXT + 1.
# The entries of `x` that are not zero, of which a text's hashed features have few, and each arm's xᵀA⁻¹x.
_SCRATCH = record(count=np.int64, places=(np.uint64, (MAX_CONTEXT + 1,)), values=_VECTOR, variances=PER_ARM)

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
    sparse, count = learner.scratch, 0
    for index in range(learner.size):
        sparse.places[unsigned(count)], sparse.values[unsigned(count)] = index, learner.x[index]
        count += learner.x[index] != 0.0
    sparse.count = count


@inline
def best_arm(learner: Record, context: Array, sampled: bool) -> int:
    """The arm with the highest expected reward plus one width of its uncertainty, or a `sampled` number of widths."""
    _look_at(learner, context)
    best = untried_arm(learner)
    if best >= 0:
        return best
    width, top = 0.0 if learner.frozen else learner.spread * reward_noise(learner), -math.inf
    _find_variances(learner)
    for arm in range(learner.arms):
        deviation = math.sqrt(max(learner.scratch.variances[arm], 0.0))
        merit = _expected(learner, arm) + width * deviation * (normal(learner.stream) if sampled else 1.0)
        if merit > top:
            best, top = arm, merit
    return max(best, 0)


@inline
def _expected(learner: Record, arm: int) -> float:
    sparse, expected = learner.scratch, 0.0
    for entry in range(sparse.count):
        expected += learner.weights[arm, sparse.places[entry]] * sparse.values[entry]
    return expected


@inline
def _find_variances(learner: Record) -> None:
    """From half of each symmetric matrix. Four arms at once, since each sum must wait for its own last addition."""
    sparse, explained = learner.scratch, learner.explained
    for arm in range(0, learner.arms, 4):
        prior = first = second = third = fourth = 0.0
        for entry in range(sparse.count):
            row, value = sparse.places[entry], sparse.values[entry]
            prior += value * value / learner.ridge
            for other in range(entry + 1):
                column, product = sparse.places[other], value * sparse.values[other] * (2.0 if other < entry else 1.0)
                first += explained[unsigned(arm), row, column] * product
                second += explained[unsigned(arm + 1), row, column] * product
                third += explained[unsigned(arm + 2), row, column] * product
                fourth += explained[unsigned(arm + 3), row, column] * product
        for offset, known in enumerate((first, second, third, fourth)):
            sparse.variances[arm + offset] = prior - known


@inline
def learn(learner: Record, decision: Record, outcome: OutcomeView) -> None:
    """Sherman and Morrison's rank-one update, whose `gain` is A⁻¹x."""
    arm, reward, sparse, gain = decision.arm, outcome.reward, learner.scratch, learner.gain
    _look_at(learner, outcome.context)
    add_to_means(learner, arm, reward)
    # A remainder would be taken one number at a time, and take as long as all the rest.
    size, padded = learner.size, -(-learner.size // _VECTOR_STEP) * _VECTOR_STEP
    for column in range(size):
        gain[column] = learner.x[column] / learner.ridge
    for row in range(sparse.count):
        explained, factor = learner.explained[arm, sparse.places[row]], sparse.values[row]
        for column in range(padded):
            gain[column] -= explained[column] * factor
    gain[size:padded] = 0.0
    expected, variance = _expected(learner, arm), 0.0
    for row in range(sparse.count):
        variance += gain[sparse.places[row]] * sparse.values[row]
    deviation = math.sqrt(max(variance, 0.0))
    for row in range(size):
        step, explained = gain[row] / (1.0 + deviation * deviation), learner.explained[arm, row]
        learner.weights[arm, row] += step * (reward - expected)
        for column in range(padded):
            explained[column] += step * gain[column]


def linear_kind(decide: Decide) -> Kind:
    return Kind(
        learner_record(scratch=_SCRATCH, **FIELDS),
        decide,
        learn,
        settings=LinearSettings,
        learned=(*LEARNED,),
        contextual=True,
        limits={"size": MAX_CONTEXT + 2},
    )
