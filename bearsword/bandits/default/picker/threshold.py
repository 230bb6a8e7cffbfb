"""The least value for each token at which a note is shown, so as to meet a target for recall.

A note's *value* is its chance of use, weighted towards the best matches while the signal is weak. Showing notes in
order of value for each token is the greedy answer to a knapsack. The threshold is the highest at which the value shown
on recent turns comes to `recall` times that of their top ten.
"""

import math

import numpy as np

from bearsword.bandits.default.picker.use_model import RANK, TOP
from bearsword.support.kernels import Array, Record, inline, kernel

_BINS, _LOWEST, _BIN_WIDTH = 200, -20.0, 0.1
_EARLY_FADE = 3.0

LEARNED = {
    "use_by_density": (np.float64, (_BINS,)),  # A histogram of value, by the logarithm of value for each token.
    "top_use": np.float64,
}


@inline
def value_of(chance: float, note: Array, rank_prior: float) -> float:
    return chance * math.exp(-rank_prior * (note[RANK] + 0.5))  # So the usual note of the top ten keeps its chance.


@inline
def density_of(value: float, candidate: Record) -> float:
    return math.log(value / max(candidate.tokens, 1))


@inline
def fade(learner: Record) -> None:
    """The first turns' predictions were poor, so those fade sooner."""
    kept = 1.0 - max(1.0 / learner.hyper.use_window, _EARLY_FADE / (learner.replies + 10.0))
    learner.top_use *= kept
    for place in range(_BINS):
        learner.use_by_density[place] *= kept


@inline
def add(learner: Record, value: float, candidate: Record, rank: int) -> None:
    place = int((density_of(value, candidate) - _LOWEST) / _BIN_WIDTH)
    learner.use_by_density[min(max(place, 0), _BINS - 1)] += value
    learner.top_use += value * (rank < TOP)


@kernel
def for_recall(learner: Record) -> float:
    lacking = learner.recall * learner.top_use
    for place in range(_BINS - 1, -1, -1):
        use = learner.use_by_density[place]
        if use > lacking:
            return float(_LOWEST + _BIN_WIDTH * (place + 1.0 - lacking / use))
        lacking -= use
    return _LOWEST
