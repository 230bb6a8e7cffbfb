"""Intervals that hold however often they are looked at, which are called confidence sequences.

The boundary is that of the normal mixture, in the form for an unknown variance. `size` says how much data
there is: a mean of n equal conversations has size n, and a difference between two means has 1 / (1/n + 1/m).
"""

import math
from bisect import bisect_left
from typing import NamedTuple

from scipy.special import ndtri

from bearsword.experiments.scoring.statistics import LEVEL, POWER
from bearsword.support.kernels import Array

FEWEST = 30
"""With fewer conversations than this, their spread is too poorly known for an interval."""
FEWEST_PAID = 10
"""Until this many conversations have had a reward other than the default, the prices alone would decide."""
MOST_NEEDED = 10_000_000

# The boundary is tightest at about eight times this size. Tuning it to the data would break the guarantee.
_PRIOR_SIZE = 10


class Estimate(NamedTuple):
    """A value with its 95% interval, which is endless while there is too little data."""

    value: float
    low: float = -math.inf
    high: float = math.inf

    @property
    def sign(self) -> int:
        """1 if it is clearly above zero, -1 if it is clearly below, and otherwise 0."""
        return int(self.low > 0) - int(self.high < 0)


def estimate(value: float, error: float, size: float, allowance: float = 0.0) -> Estimate:
    half = errors_wide(size) * error + allowance
    return Estimate(float(value), float(value - half), float(value + half))


def errors_wide(size: float) -> float:
    """The standard errors from the value to each end. An interval for a single look has 1.96.

    >>> [round(errors_wide(size), 1) for size in (15, 200, 100_000)]
    [4.6, 3.1, 3.9]
    """
    spread = 1 + size / _PRIOR_SIZE
    ratio = (LEVEL**2 / spread) ** (1 / (size + 1))
    return math.sqrt(size * (1 - ratio) / (ratio - 1 / spread)) if ratio > 1 / spread else math.inf


def more_needed(value: float, error: float, size: float, size_of_each: float) -> int | None:
    """The further conversations after which a true difference of `value` is clear four times in five."""

    def enough(more: int) -> bool:
        grown = size + more * size_of_each
        return bool((errors_wide(grown) + ndtri(POWER)) * error * math.sqrt(size / grown) < abs(value))

    more = bisect_left(range(MOST_NEEDED + 1), True, key=enough)
    return more if more <= MOST_NEEDED else None


def effective_count(weights: Array) -> float:
    """As many equal weights would give a mean as steady."""
    return float(weights.sum() ** 2 / (weights**2).sum()) if weights.any() else 0.0
