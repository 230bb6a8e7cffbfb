"""Which turns need a read: a model of a turn's reward, with a Gaussian belief about each weight.

    served = logistic(promise)      unserved = logistic(promise - loss)
    reward = served - shortfall x (served - unserved)

The cues add up to the `promise` of a turn when memory serves it, and to its `loss` when memory does not. With no read,
the shortfall is 1. With one, it is a part for the store plus a part for a shallow depth, and both are learned too.
"""

import math
from typing import NamedTuple

import numpy as np

from bearsword.bandits.arms import MAX_READS
from bearsword.bandits.default.cues import CUES, EVERY_TURN, FIRST_WORD
from bearsword.bandits.default.plans import Store
from bearsword.support.kernels import Array, Record, inline, kernel

STORES = len(Store)
PROMISE, LOSS = range(2)
MEAN, KNOWN = range(2)

# A belief starts as zeros: it is how far its mean has moved, and the share of its first variance that is gone.
FIELDS = {
    "weights": (np.float32, (CUES, 2, 2)),
    "shortfalls": (np.float64, (STORES + MAX_READS, 2)),
    "sharpness": (np.float64, (2,)),
    "beyond_unit": (np.float64, (2,)),  # How far rewards have gone below 0 and above 1.
    "errors": (np.float64, (2,)),  # Squared, and as the model expected them.
}

# Variances of the promise and of the loss: for every turn, for a feature, and for a word.
_DOUBTS = np.array([(2.0, 3.0), (1.0, 0.5), (0.4, 0.1)])
_TELLING = 3.0  # Few words matter, and those matter much. So a word's doubt grows with its weight.
_SHARPNESS = 0.05  # The variance of a factor on all logits, which makes up for weights that are still too timid.
FIRST_LOSS = 2.5  # It starts by believing that memory matters.
# The mean and the deviation, for each store and then for 1 to 3 reads.
_SHORTFALLS = np.array(
    [(0.8, 0.4), (0, 0.03), (0, 0.2), (0.05, 0.2), (0.05, 0.2), (0.3, 0.25), (0.12, 0.15), (0, 0.03)]
)
_MOST_KNOWN = 0.98  # Some doubt always stays, so that it follows a task that drifts.
_LONGEST_STEP = 3.0
_LARGEST_WORD = 3.0
_ERRORS_KEPT = 0.999


class Outlook(NamedTuple):
    """Rewards are shares of their span."""

    served: float
    unserved: float
    unserved_at_best: float
    """Were the loss one deviation smaller."""
    promise: float
    """Before `sharpness`."""
    loss: float
    promise_doubt: float
    loss_doubt: float


@inline
def _doubt_of(learner: Record, cue: int, head: int) -> float:
    belief, kind = learner.weights[cue, head], (cue > EVERY_TURN) + (cue >= FIRST_WORD)
    telling = 1.0 + _TELLING * min(abs(belief[MEAN]), _LARGEST_WORD) ** 2 * (cue >= FIRST_WORD)
    return float(_DOUBTS[kind, head] * max(1.0 - belief[KNOWN], 0.0) * telling)


@kernel
def outlook_of(learner: Record, ticket: Record) -> Outlook:
    promise, loss, promise_doubt, loss_doubt = 0.0, FIRST_LOSS, 0.0, 0.0
    for place in range(ticket.cue_count):
        cue = ticket.cues[place]
        size = ticket.word_weight if cue >= FIRST_WORD else 1.0
        promise += size * learner.weights[cue, PROMISE, MEAN]
        loss += size * learner.weights[cue, LOSS, MEAN]
        promise_doubt += size * size * _doubt_of(learner, cue, PROMISE)
        loss_doubt += size * size * _doubt_of(learner, cue, LOSS)
    sharpness = min(max(1.0 + learner.sharpness[MEAN], 0.5), 4.0)
    # The mean of the logistic function over a Gaussian, as MacKay (1992) approximates it.
    scale, least_loss = sharpness / math.sqrt(1.0 + math.pi / 8.0 * promise_doubt), loss - math.sqrt(loss_doubt)
    served, unserved = _logistic(scale * promise), _logistic(scale * (promise - loss))
    at_best = _logistic(scale * (promise - least_loss))
    return Outlook(served, unserved, at_best, scale * promise / sharpness, scale * loss, promise_doubt, loss_doubt)


@inline
def _logistic(logit: float) -> float:
    return 1.0 / (1.0 + math.exp(-logit))


@inline
def shortfall_part(learner: Record, row: int) -> float:
    return float(_SHORTFALLS[row, 0] + learner.shortfalls[row, MEAN])


@inline
def shortfall_doubt(learner: Record, row: int) -> float:
    return float(_SHORTFALLS[row, 1] ** 2 * max(1.0 - learner.shortfalls[row, KNOWN], 0.0))


@inline
def shortfall_of(learner: Record, store: int, reads: int) -> float:
    return min(shortfall_part(learner, store) + shortfall_part(learner, STORES + reads - 1), 1.0) if reads else 1.0


@inline
def span(learner: Record) -> float:
    """Of the rewards."""
    return float(1.0 + learner.beyond_unit[0] + learner.beyond_unit[1])


@inline
def to_share(learner: Record, reward: float) -> float:
    return float((reward + learner.beyond_unit[0]) / span(learner))


@kernel
def learn_need(learner: Record, ticket: Record, store: int, reads: int, reward: float) -> float:
    """One step of an extended Kalman filter. Return how much of the reward it would not have expected with no read."""
    learner.beyond_unit[0] = max(learner.beyond_unit[0], -reward)
    learner.beyond_unit[1] = max(learner.beyond_unit[1], reward - 1.0)
    served, unserved, _, promise, loss, promise_doubt, loss_doubt = outlook_of(learner, ticket)
    share, shortfall, depth = to_share(learner, reward), shortfall_of(learner, store, reads), STORES + reads - 1
    expected = served - shortfall * (served - unserved)
    by_served = (1.0 - shortfall) * served * (1.0 - served)
    by_loss = -max(shortfall, 0.0) * unserved * (1.0 - unserved)
    # A turn that memory did not serve tells of its promise only as far as its loss is small. If it always did, unread
    # failures would make reading seem hopeless. If it never did, unread successes would make reading seem harmful.
    by_promise = by_served - by_loss * min(max(1.0 - loss / FIRST_LOSS, 0.0), 1.0)
    by_shortfall = unserved - served if reads else 0.0
    errors, coin = learner.errors, max(expected * (1.0 - expected), served * (1.0 - served) * (shortfall < 0.0), 1e-6)
    errors[0], errors[1] = _ERRORS_KEPT * errors[0] + (share - expected) ** 2, _ERRORS_KEPT * errors[1] + coin
    # Rewards that are not all or nothing scatter less than a coin does, and so say more.
    scatter = min(max((errors[0] + 1.0) / (errors[1] + 1.0), 1e-3), 1.0)
    sharpness_doubt = _SHARPNESS * (1.0 - learner.sharpness[KNOWN])
    variance = coin * scatter + by_promise**2 * (promise_doubt + sharpness_doubt * promise**2) + by_loss**2 * loss_doubt
    variance += by_shortfall**2 * (shortfall_doubt(learner, store) + shortfall_doubt(learner, depth))
    longest = _LONGEST_STEP / max(abs(by_promise) * promise_doubt + abs(by_loss) * loss_doubt, 1e-9)
    step = min(max((share - expected) / variance, -longest), longest)
    for place in range(ticket.cue_count):
        cue = ticket.cues[place]
        size = ticket.word_weight if cue >= FIRST_WORD else 1.0
        _move(learner.weights[cue, PROMISE], _doubt_of(learner, cue, PROMISE), size * by_promise, step, variance)
        _move(learner.weights[cue, LOSS], _doubt_of(learner, cue, LOSS), size * by_loss, step, variance)
    _move(learner.sharpness, sharpness_doubt, by_served * promise, step, variance)
    # Shortfalls are learned by plain least squares, and so from the turns on which most is at stake.
    variance = max(variance, 0.25 * scatter)
    step = (share - expected) / variance
    for row in (store, depth):
        _move(learner.shortfalls[row], shortfall_doubt(learner, row), by_shortfall, step, variance)
    return (share - unserved) * span(learner)


@inline
def _move(belief: Array, doubt: float, slope: float, step: float, variance: float) -> None:
    belief[MEAN] += doubt * slope * step
    belief[KNOWN] = min(belief[KNOWN] + (1.0 - belief[KNOWN]) * doubt * slope * slope / variance, _MOST_KNOWN)


@kernel
def reopen_need(learner: Record) -> None:
    """The task has changed, so half of what was known is in doubt again."""
    for cue in range(CUES):
        learner.weights[cue, PROMISE, KNOWN] *= 0.5
        learner.weights[cue, LOSS, KNOWN] *= 0.5
    for row in range(len(learner.shortfalls)):
        learner.shortfalls[row, KNOWN] *= 0.5
