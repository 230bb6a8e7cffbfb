"""Credit assignment by provenance: when a read helps a turn, the appends that wrote its notes share the gain.

Each hashed feature sums its appends and their credit. A message's features give it a grade, as in naive Bayes, and each
grade keeps the same sums, which calibrates it (histogram binning). Sums do not depend on the order of the credit.
"""

import math

import numpy as np

from bearsword.bandits.arms import FORCED, Write
from bearsword.bandits.default.hashing import INDICES
from bearsword.support.kernels import Array, Record, inline, kernel

GRADES, _MEAN_GRADE = 12, 7
APPENDS, CREDIT, TURNS = range(3)

FIELDS = {
    "feature_credit": (np.float32, (INDICES, 2)),
    "grade_credit": (np.float64, (GRADES, 3)),
    "all_credit": (np.float64, (2,)),
}


@inline
def mean_credit(learner: Record) -> float:
    return float(learner.all_credit[CREDIT] / max(learner.all_credit[APPENDS], 1.0))


@inline
def _shrunk_ratio(sums: Array, mean: float, prior_mean: float, prior_appends: float) -> float:
    return float((sums[CREDIT] / mean + prior_appends * prior_mean) / (sums[APPENDS] + prior_appends))


@kernel
def _score(learner: Record, decision: Record) -> float:
    """The logarithm of a message's credit against the mean, as its features predict it."""
    mean, product = mean_credit(learner), 1.0
    for place in range(decision.hashed_count if mean > 0.0 else 0):
        product *= _shrunk_ratio(learner.feature_credit[decision.hashed[place]], mean, 1.0, learner.hyper.prior_appends)
    return float(math.log(min(max(product, 1e-100), 1e100)) / max(decision.hashed_count, 1) ** learner.hyper.overlap)


@inline
def grade_of(learner: Record, decision: Record) -> int:
    steps: int = math.floor(_score(learner, decision) / learner.hyper.grade_width + 0.5)
    return min(max(steps + _MEAN_GRADE, 0), GRADES - 1)


@inline
def relative_credit(learner: Record, grade: int) -> float:
    """Of an append of this grade, against the mean."""
    mean = mean_credit(learner)
    if mean <= 0.0:
        return 1.0
    prior_mean = math.exp((grade - _MEAN_GRADE) * learner.hyper.grade_width)
    return _shrunk_ratio(learner.grade_credit[grade], mean, prior_mean, learner.hyper.prior_appends)


@inline
def appended(decision: Record) -> bool:
    return bool(FORCED[decision.arm, 1] == Write.APPEND)


@kernel
def add(learner: Record, decision: Record, column: int, amount: float) -> None:
    learner.all_credit[column] += amount
    learner.grade_credit[decision.grade, column] += amount
    for place in range(decision.hashed_count):
        learner.feature_credit[decision.hashed[place], column] += amount


@kernel
def share_gain(learner: Record, gain: float, recalled: Array) -> None:
    """A note's share falls with its rank, and rises with the credit that such notes have had."""
    total = 0.0
    for rank in range(len(recalled)):
        total += _claim(learner, recalled[rank], rank)
    for rank in range(len(recalled) - 1, -1, -1):
        if appended(recalled[rank]):
            add(learner, recalled[rank], CREDIT, gain * min(_claim(learner, recalled[rank], rank) / total, 1.0))


@inline
def _claim(learner: Record, writer: Record, rank: int) -> float:
    ratio = math.exp(min(_score(learner, writer), learner.hyper.largest_claim)) if appended(writer) else 1.0
    return ratio / (rank + 1)
