"""The chance that a reply uses a candidate: online logistic regression, by an extended Kalman filter.

    logit = w·x + u·h

x is a few numbers about the note, with a full covariance. h is the turn's hashed features, with a diagonal one. A
posterior starts as zeros: it is its mean less the prior's, and the part of the prior's covariance that is gone.
"""

import math

import numpy as np

from bearsword.bandits.arms import DEPTHS
from bearsword.bandits.default import hashing
from bearsword.support.kernels import Array, Record, inline, kernel

BIAS, RANK, SCORE, LENGTH, AGE, POSITION = range(WIDTH := 6)
MEAN, CONTRACTION = range(2)
TOP = DEPTHS[-1]
"""How many notes `each-turn` shows."""
_MOST_CONTRACTION = 0.98

LEARNED = {
    "use_weights": (np.float64, (WIDTH,)),
    "use_contraction": (np.float64, (WIDTH, WIDTH)),
    "turn_weights": (np.float32, (hashing.INDICES, 2)),
    "score_moments": (np.float64, (3,)),  # The count, the mean and the variance of the best matches' scores.
}


@inline
def describe(learner: Record, decision: Record, candidate: Record, rank: int, features: Array) -> None:
    """Each is near 0 for a usual note, and 0 if it is unknown. Scores are standardised, as stores have own scales."""
    count, mean, variance = learner.score_moments[0], learner.score_moments[1], learner.score_moments[2]
    has_score = count > TOP and variance > 0.0 and not math.isnan(candidate.score)
    features[BIAS], features[RANK] = 1.0, math.log(1.0 + rank) - 2.0
    features[SCORE] = (
        math.asinh(min(max((candidate.score - mean) / math.sqrt(variance), -5.0), 5.0)) if has_score else 0.0
    )
    features[LENGTH] = math.log(max(candidate.tokens, 1) / 64.0)
    features[AGE] = 0.0 if math.isnan(candidate.age) else math.log(1.0 + candidate.age) - 2.0
    features[POSITION] = math.log(1.0 + decision.position) - 1.0


@kernel
def turn_logit(learner: Record, decision: Record) -> float:
    total = 0.0
    for place in range(decision.hashed_count):
        total += _value(decision, place) * learner.turn_weights[decision.hashed[place], MEAN]
    return total


@inline
def _value(decision: Record, place: int) -> float:
    index = decision.hashed[place]
    return float(decision.word_value) if index >= hashing.FIRST_WORD else 1.0 * (index != hashing.BIAS)


@inline
def logit_of(learner: Record, features: Array, of_turn: float) -> float:
    total: float = learner.hyper.use_prior_logit + of_turn
    for place in range(WIDTH):
        total += learner.use_weights[place] * features[place]
    return total


@inline
def logistic(logit: float) -> float:
    return 1.0 / (1.0 + math.exp(-min(max(logit, -30.0), 30.0)))


@kernel
def correct(learner: Record, slopes: Array, innovation: float, precision: float) -> None:
    """Kalman's update of w, from a measurement whose gradient in w is `slopes`."""
    gains, contraction, variances, total = (
        learner.scratch.gains,
        learner.use_contraction,
        learner.hyper.use_variances,
        1.0,
    )
    for row in range(WIDTH):
        gains[row] = variances[min(row, 1)] * slopes[row]
        for column in range(WIDTH):
            gains[row] -= contraction[row, column] * slopes[column]
        total += precision * slopes[row] * gains[row]
    for row in range(WIDTH):
        learner.use_weights[row] += gains[row] * precision * innovation / total
        for column in range(WIDTH):
            contraction[row, column] += gains[row] * gains[column] * precision / total
            contraction[row, column] *= 1.0 - learner.hyper.use_drift


@kernel
def correct_turn(learner: Record, decision: Record, gradient: float, curvature: float) -> None:
    """The same for u, from the first two derivatives of the turn's log-likelihood in the logit that its notes share."""
    prior, total = learner.hyper.use_variances[2], learner.hyper.turn_effect
    for place in range(decision.hashed_count):
        total += (
            _value(decision, place) ** 2 * prior * (1.0 - learner.turn_weights[decision.hashed[place], CONTRACTION])
        )
    total = 1.0 + curvature * total
    for place in range(decision.hashed_count):
        posterior, value = learner.turn_weights[decision.hashed[place]], _value(decision, place)
        left = 1.0 - posterior[CONTRACTION]
        posterior[MEAN] += prior * left * value * gradient / total
        removed = prior * (left * value) ** 2 * curvature / total
        posterior[CONTRACTION] = min(posterior[CONTRACTION] + removed, _MOST_CONTRACTION)


@inline
def add_score(learner: Record, score: float) -> None:
    moments = learner.score_moments
    if abs(score) < 1e100:
        moments[0] = min(moments[0] + 1.0, TOP * learner.hyper.use_window)
        step = score - moments[1]
        moments[1] += step / moments[0]
        moments[2] += (step * (score - moments[1]) - moments[2]) / moments[0]
