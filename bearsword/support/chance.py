"""Random numbers for kernels.

A stream is one 64-bit word inside a record (SplitMix64; Steele, Lea and Flood, 2014). A NumPy Generator cannot
live in a record, and a stream must be cheap to restart: every episode has its own.
"""

import math
from enum import IntEnum

import numpy as np

from bearsword.support.kernels import Array, entry, inline

STREAM = (np.uint64, (1,))

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Purpose(IntEnum):
    """What a stream is for. A run's seed gives each purpose a stream of its own."""

    EPISODE = 1
    AGENT = 2
    LEARNER = 3
    SCHEDULE = 4
    INTERRUPTS = 5
    PAYOUTS = 6
    ORDER = 7
    REPLIES = 8
    FEEDBACK = 9


@inline
def _mix(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def restart(stream: Array, seed: int, purpose: int, index: int) -> None:
    word = _mix(np.uint64(seed) + _GOLDEN) + np.uint64(purpose)
    stream[0] = _mix(_mix(word) + np.uint64(index))


@entry
def _restart_each(streams: Array, seeds: Array, purpose: int, index: int) -> None:
    for place in range(len(seeds)):
        restart(streams[place:], seeds[place], purpose, index)


def new_stream(seed: int, purpose: Purpose, index: int = 0) -> Array:
    return new_streams(np.array([fit_seed(seed)]), purpose, index)


def new_streams(seeds: Array, purpose: Purpose, index: int = 0) -> Array:
    """The word of each seed's stream."""
    streams = np.zeros(len(seeds), np.uint64)
    _restart_each(streams, seeds, int(purpose), index)
    return streams


def fit_seed(seed: int) -> int:
    """The seed as a kernel takes it."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"A seed is a whole number from 0 up, not {seed!r}.")
    return int(seed) % (2**63 - 25)  # A prime, so that every bit of a larger seed counts.


@inline
def uniform(stream: Array) -> float:
    """A number in [0, 1)."""
    skip(stream, 1)
    return ahead(stream, 0)


@inline
def ahead(stream: Array, draws: int) -> float:
    """The number that `uniform` will have given last, after this many more draws."""
    return float(np.int64(_mix(stream[0] + np.uint64(draws) * _GOLDEN) >> np.uint64(11))) * 2.0**-53


@inline
def skip(stream: Array, draws: int) -> None:
    stream[0] += np.uint64(draws) * _GOLDEN


@inline
def below(stream: Array, count: int) -> int:
    return int(uniform(stream) * count)


@inline
def normal(stream: Array) -> float:
    """Ratio of uniforms, with Leva's (1992) bounds that spare the logarithm in 99 draws of 100."""
    while True:
        u = 1.0 - uniform(stream)
        v = 1.7156 * (uniform(stream) - 0.5)
        x, y = u - 0.449871, abs(v) + 0.386595
        bound = x * x + y * (0.196 * y - 0.25472 * x)
        if bound < 0.27597 or (bound <= 0.27846 and v * v <= -4.0 * u * u * math.log(u)):
            return v / u


@inline
def gamma(stream: Array, shape: float) -> float:
    """Marsaglia and Tsang's (2000) method, for a shape of at least 1."""
    d = shape - 1.0 / 3.0
    c = 1.0 / math.sqrt(9.0 * d)
    while True:
        z = normal(stream)
        root = 1.0 + c * z
        if root > 0.0:
            cube, square, u = root * root * root, z * z, 1.0 - uniform(stream)
            if u < 1.0 - 0.0331 * square * square or math.log(u) < 0.5 * square + d * (1.0 - cube + math.log(cube)):
                return d * cube


@inline
def weighted(stream: Array, weights: Array, count: int, total: float) -> int:
    """An index below `count`, drawn in proportion to `weights`, which sum to `total`."""
    rest = uniform(stream) * total
    index = 0
    for i in range(count - 1):
        rest -= weights[i]
        index += rest >= 0.0
    return index
