"""Credit assignment by provenance: when a read helps a turn, the appends that wrote its notes share the gain.

Each hashed feature sums its appends and their credit. A message's features give it a score, as in naive Bayes, and the
messages whose scores stand out are *picked*. Sums do not depend on the order of the credit.
"""

import math

import numpy as np

from bearsword.bandits.arms import FORCED, Write
from bearsword.bandits.default.hashing import INDICES
from bearsword.support.kernels import Array, Record, inline, kernel, whole

APPENDS, CREDIT, TURNS = range(3)
_SCORE_WINDOW = 300  # In turns. Scores spread out as credit comes, so their moments must follow.

FIELDS = {
    "feature_credit": (np.float32, (INDICES, 2)),
    "group_credit": (np.float64, (2, 3)),  # Of the messages that were not picked, and of those that were.
    "scores": (np.float64, (2,)),  # Their running mean and variance.
}


@inline
def mean_credit(learner: Record) -> float:
    groups = learner.group_credit
    return float((groups[0, CREDIT] + groups[1, CREDIT]) / max(groups[0, APPENDS] + groups[1, APPENDS], 1.0))


@inline
def _ratio(learner: Record, sums: Array, mean: float) -> float:
    """The credit of these appends against the mean, shrunk towards 1."""
    return float((sums[CREDIT] / mean + learner.hyper.prior_appends) / (sums[APPENDS] + learner.hyper.prior_appends))


@kernel
def is_picked(learner: Record, decision: Record) -> bool:
    mean, product, scores = mean_credit(learner), 1.0, learner.scores
    for place in range(decision.hashed_count if mean > 0.0 else 0):
        product *= _ratio(learner, learner.feature_credit[decision.hashed[place]], mean)
    excess = math.log(min(max(product, 1e-100), 1e100)) / math.sqrt(decision.hashed_count) - scores[0]
    if not learner.frozen:
        rate = 1.0 / _SCORE_WINDOW
        scores[0], scores[1] = scores[0] + rate * excess, scores[1] + rate * (excess * excess - scores[1])
    return bool(excess > learner.hyper.pick_margin * math.sqrt(scores[1]))


@kernel
def picking(learner: Record) -> tuple[float, float]:
    """The share of messages that are picked, and their share of the credit that all messages would have had."""
    mean, others, picked = mean_credit(learner), learner.group_credit[0], learner.group_credit[1]
    if mean <= 0.0 or picked[TURNS] <= 0.0:
        return 0.0, 0.0
    kept, lost = picked[TURNS] * _ratio(learner, picked, mean), others[TURNS] * _ratio(learner, others, mean)
    return picked[TURNS] / (picked[TURNS] + others[TURNS]), kept / (kept + lost)


@inline
def appended(decision: Record) -> bool:
    return bool(FORCED[decision.arm, 1] == Write.APPEND)


@kernel
def add(learner: Record, decision: Record, column: int, amount: float) -> None:
    learner.group_credit[whole(decision.picked > 0), column] += amount
    for place in range(decision.hashed_count):
        learner.feature_credit[decision.hashed[place], column] += amount


@kernel
def share_gain(learner: Record, gain: float, recalled: Array) -> None:
    total = 0.0
    for rank in range(len(recalled)):
        total += _claim(learner, recalled[rank], rank)
    for rank in range(len(recalled)):
        if appended(recalled[rank]):
            add(learner, recalled[rank], CREDIT, gain * _claim(learner, recalled[rank], rank) / total)


@inline
def _claim(learner: Record, writer: Record, rank: int) -> float:
    """A note's share falls with its rank. A picked one's is larger by a fixed factor, so luck cannot run away."""
    return float((learner.hyper.picked_claim if writer.picked else 1.0) / (rank + 1))
