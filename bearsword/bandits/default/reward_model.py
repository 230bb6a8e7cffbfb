"""Which turns need a read: a logistic model of a turn's reward, fitted by a diagonal extended Kalman filter.

    with_memory = σ(logit)      without = σ(logit - gap)
    reward = with_memory - shortfall × (with_memory - without)

`logit` and `gap` are linear in the turn's hashed features. With no read, the shortfall is 1. With one, it is a part for
the write mode plus a part for the depth, and both are learned too.
"""

import math
from typing import NamedTuple

import numpy as np

from bearsword.bandits.arms import MAX_READS
from bearsword.bandits.default.hashing import BIAS, FIRST_WORD, INDICES
from bearsword.bandits.default.plans import WriteMode
from bearsword.support.kernels import Array, Record, inline, kernel, whole

MODES = len(WriteMode)
LOGIT, GAP = range(2)
MEAN, CONTRACTION = range(2)
_LARGEST_TAIL = 3.0  # The weight beyond which a variance grows no further, so that it cannot run away.

# A posterior starts as zeros: it is its mean less the prior's, and the share of the prior variance that is gone.
FIELDS = {
    "weights": (np.float32, (INDICES, 2, 2)),
    "shortfalls": (np.float64, (MODES + MAX_READS, 2)),
    "errors": (np.float64, (2,)),  # Squared, and as a Bernoulli reward would have them.
}


class Prediction(NamedTuple):
    """Rewards are shares of their span."""

    with_memory: float
    without: float
    without_at_best: float
    """Were the gap one standard deviation smaller."""
    gap: float
    logit_variance: float
    gap_variance: float


@inline
def _variance_of(learner: Record, index: int, head: int) -> float:
    hyper, posterior, group = learner.hyper, learner.weights[index, head], whole(index > BIAS) + (index >= FIRST_WORD)
    prior = hyper.logit_variances[group] if head == LOGIT else hyper.gap_variances[group]
    tail = 1.0 + hyper.heavy_tail * min(abs(posterior[MEAN]), _LARGEST_TAIL) ** 2 * (index >= FIRST_WORD)
    return float(prior * max(1.0 - posterior[CONTRACTION], 0.0) * tail)


@kernel
def predict(learner: Record, decision: Record) -> Prediction:
    logit, gap, logit_variance, gap_variance = 0.0, learner.hyper.prior_gap, 0.0, 0.0
    for place in range(decision.hashed_count):
        index = decision.hashed[place]
        value = decision.word_value if index >= FIRST_WORD else 1.0
        logit += value * learner.weights[index, LOGIT, MEAN]
        gap += value * learner.weights[index, GAP, MEAN]
        logit_variance += value * value * _variance_of(learner, index, LOGIT)
        gap_variance += value * value * _variance_of(learner, index, GAP)
    # The mean of the logistic function over a Gaussian, by the probit approximation (MacKay, 1992).
    scale, least_gap = 1.0 / math.sqrt(1.0 + math.pi / 8.0 * logit_variance), gap - math.sqrt(gap_variance)
    with_memory, without = _logistic(scale * logit), _logistic(scale * (logit - gap))
    at_best = _logistic(scale * (logit - least_gap))
    return Prediction(with_memory, without, at_best, scale * gap, logit_variance, gap_variance)


@inline
def _logistic(logit: float) -> float:
    return 1.0 / (1.0 + math.exp(-logit))


@inline
def _shortfall_mean(learner: Record, row: int) -> float:
    return float(learner.hyper.shortfall_means[row] + learner.shortfalls[row, MEAN])


@inline
def shortfall_variance(learner: Record, row: int) -> float:
    return float(learner.hyper.shortfall_deviations[row] ** 2 * max(1.0 - learner.shortfalls[row, CONTRACTION], 0.0))


@inline
def shortfall_of(learner: Record, mode: int, reads: int) -> float:
    return min(_shortfall_mean(learner, mode) + _shortfall_mean(learner, MODES + reads - 1), 1.0) if reads else 1.0


@kernel
def update(learner: Record, decision: Record, mode: int, reads: int, observed: float) -> float:
    """One step of the filter. Return how much of the reward it would not have expected with no read."""
    hyper, errors = learner.hyper, learner.errors
    with_memory, without, _, gap, logit_variance, gap_variance = predict(learner, decision)
    shortfall, depth = shortfall_of(learner, mode, reads), MODES + reads - 1
    expected = with_memory - shortfall * (with_memory - without)
    innovation = observed - expected

    # The Jacobian. An unread turn tells of its logit only as far as its gap is small. If it always did, unread
    # failures would make reading seem hopeless. If it never did, unread successes would make reading seem harmful.
    by_memory = (1.0 - shortfall) * with_memory * (1.0 - with_memory)
    by_gap = -max(shortfall, 0.0) * without * (1.0 - without)
    by_logit = by_memory - by_gap * min(max(1.0 - gap / hyper.prior_gap, 0.0), 1.0)
    by_shortfall = without - with_memory if reads else 0.0

    # The noise is a Bernoulli reward's, times a dispersion: rewards that are not all or nothing say more.
    bernoulli = max(expected * (1.0 - expected), with_memory * (1.0 - with_memory) * (shortfall < 0.0), 1e-6)
    errors[0] += innovation**2
    errors[1] += bernoulli
    total = bernoulli * min((errors[0] + 1.0) / (errors[1] + 1.0), 1.0)
    total += by_logit**2 * logit_variance + by_gap**2 * gap_variance
    total += by_shortfall**2 * (shortfall_variance(learner, mode) + shortfall_variance(learner, depth))

    for place in range(decision.hashed_count):
        index = decision.hashed[place]
        value, weights = decision.word_value if index >= FIRST_WORD else 1.0, learner.weights[index]
        _correct(weights[LOGIT], _variance_of(learner, index, LOGIT), value * by_logit, innovation, total)
        _correct(weights[GAP], _variance_of(learner, index, GAP), value * by_gap, innovation, total)
    for row in (mode, depth):
        _correct(learner.shortfalls[row], shortfall_variance(learner, row), by_shortfall, innovation, total)
    return observed - without


@inline
def _correct(posterior: Array, variance: float, slope: float, innovation: float, total: float) -> None:
    """Kalman's update of one weight. `total` is the innovation's variance."""
    posterior[MEAN] += variance * slope * innovation / total
    posterior[CONTRACTION] += (1.0 - posterior[CONTRACTION]) * variance * slope * slope / total
