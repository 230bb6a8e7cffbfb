"""The least chance of use for each token at which a note is shown, so as to meet a target for recall.

Showing notes in that order is the greedy answer to a knapsack: the most expected use for the fewest tokens. The
threshold is the highest at which the expected use of recent turns comes to `recall` times that of their top ten.
"""

import math

import numpy as np

from bearsword.bandits.default.picker.use_model import TOP
from bearsword.support.kernels import Record, inline, kernel

_BINS, _LOWEST, _BIN_WIDTH = 200, -20.0, 0.1
_EARLY_FADE = 3.0

LEARNED = {
    "use_by_density": (np.float64, (_BINS,)),  # A histogram of expected use, by the logarithm of use for each token.
    "top_use": np.float64,
}


@inline
def density_of(chance: float, candidate: Record) -> float:
    return math.log(chance / max(candidate.tokens, 1))


@inline
def fade(learner: Record) -> None:
    """The first turns' predictions were poor, so those fade sooner."""
    kept = 1.0 - max(1.0 / learner.hyper.use_window, _EARLY_FADE / (learner.replies + 10.0))
    learner.top_use *= kept
    for place in range(_BINS):
        learner.use_by_density[place] *= kept


@inline
def add(learner: Record, chance: float, candidate: Record, rank: int) -> None:
    place = int((density_of(chance, candidate) - _LOWEST) / _BIN_WIDTH)
    learner.use_by_density[min(max(place, 0), _BINS - 1)] += chance
    learner.top_use += chance * (rank < TOP)


@kernel
def for_recall(learner: Record) -> float:
    lacking = learner.recall * learner.top_use
    for place in range(_BINS - 1, -1, -1):
        use = learner.use_by_density[place]
        if use > lacking:
            return float(_LOWEST + _BIN_WIDTH * (place + 1.0 - lacking / use))
        lacking -= use
    return _LOWEST
