"""Intervals, tests and their power, over seeds. docs/statistics.md gives the method and how well it holds.

All rest on Student's t, with two allowances for rewards that are not normal: one for skew, and one for a payout that
is too rare for the seeds to have shown. A `resolution` is the most that one turn can change a run's value.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from bearsword.support.kernels import Array

LEVEL = 0.05
POWER = 0.8
"""A sweep "detects" a difference if it calls it clear at least this often."""
MAX_SEEDS = 1_000_000

# An event that n seeds never showed may still come in 3/n of all runs. A 95% interval is about two errors wide.
_UNSEEN_EVENTS = 1.5
# From the Cornish-Fisher expansion of the t statistic (Johnson, 1978).
_SKEW_WEIGHT = (2 * float(ndtri(LEVEL / 2)) ** 2 + 1) / 6


class Interval(NamedTuple):
    mean: Any
    low: Any
    high: Any


def interval(values: Array, resolution: Any = 0.0) -> Interval:
    """The mean along the first axis, with its 95% interval. One value gives no interval, and none gives no mean."""
    if len(values) < 2:
        return Interval(values[0] if len(values) else math.nan, *[values.sum(axis=0) * math.nan] * 2)
    mean, error, skew = _estimate(values, resolution)
    half = _critical(len(values), LEVEL) * error + skew
    return Interval(mean, mean - half, mean + half)


def p_value(differences: Array, resolution: float = 0.0) -> Any:
    """Two-sided, along the first axis. It is below `LEVEL` just when the differences' `interval` leaves out 0."""
    if len(differences) < 2:
        return 1.0
    mean, error, skew = _estimate(differences, resolution)
    return 2 * stdtr(len(differences) - 1, -np.maximum(abs(mean) - skew, 0) / np.maximum(error, 1e-100))


def holm(p_values: Sequence[float], family: int) -> list[float]:
    """P-values that were picked from a family of tests, corrected for all of it by Holm's (1979) method.

    >>> holm([0.01, 0.04, 0.03], family=3), holm([0.01], family=10)
    ([0.03, 0.06, 0.06], [0.1])
    """
    corrected, highest = [0.0] * len(p_values), 0.0
    for place, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = corrected[index] = min(max(highest, (family - place) * p_values[index]), 1.0)
    return corrected


def pair_count(entries: int) -> int:
    """The family of tests. Who comes first is chosen from the data, so any pair could be one that is reported."""
    return max(math.comb(entries, 2), 1)


def detectable_difference(deviation: float, seeds: int, entries: int = 2, resolution: float = 0.0) -> float:
    """The smallest true difference that a sweep detects, where `entries` are compared within a scenario.

    `deviation` is the standard deviation, over seeds, of the difference between two entries.

    >>> round(detectable_difference(1.0, seeds=10), 1)
    1.1
    """
    if seeds < 2:
        return math.inf
    critical = _critical(seeds, LEVEL / pair_count(entries))
    # The noncentral t, taken as normal: SciPy's exact inverse can take minutes at few seeds.
    mean_ratio = math.sqrt(2 / (seeds - 1)) * math.exp(math.lgamma(seeds / 2) - math.lgamma((seeds - 1) / 2))
    usual_skew = _SKEW_WEIGHT * math.sqrt(12 / math.pi) / seeds
    errors = critical * mean_ratio + usual_skew + ndtri(POWER) * math.sqrt(1 + critical**2 * (1 - mean_ratio**2))
    return float(errors * _error(deviation, seeds, resolution))


def seeds_needed(difference: float, deviation: float, entries: int = 2, resolution: float = 0.0) -> int | None:
    """The fewest seeds that detect `difference`. None if a million would not.

    >>> seeds_needed(0.5, deviation=1.0)
    36
    """

    def enough(seeds: int) -> bool:
        return difference != 0 and detectable_difference(deviation, seeds, entries, resolution) <= abs(difference)

    seeds = bisect_left(range(MAX_SEEDS + 1), True, key=enough)
    return seeds if seeds <= MAX_SEEDS else None


def _estimate(values: Array, resolution: Any) -> tuple[Any, Any, Any]:
    """The mean, its standard error, and how far skew may have moved it."""
    count, mean = len(values), values.mean(axis=0)
    error, offsets = _error(values.std(axis=0, ddof=1), count, resolution), values - mean
    third_moment = (offsets * offsets * offsets).sum(axis=0) / (count * (count - 1) * max(count - 2, 1))
    return mean, error, _SKEW_WEIGHT * abs(third_moment) / np.maximum(error, 1e-100) ** 2


def _error(deviation: Any, seeds: int, resolution: Any) -> Any:
    return np.hypot(deviation / math.sqrt(seeds), _UNSEEN_EVENTS * resolution / seeds)


def _critical(seeds: int, level: float) -> float:
    return float(-stdtrit(seeds - 1, level / 2))
