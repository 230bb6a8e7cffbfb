"""Intervals and paired comparisons over seeds."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from bearsword.kernels import Array

LEVEL = 0.05
_RESAMPLES = 2000


class Interval(NamedTuple):
    mean: Any
    low: Any
    high: Any


def t_interval(values: Array) -> Interval:
    """The mean along the first axis, with Student's 95% interval. One value gives no interval."""
    count, mean = len(values), values.mean(axis=0)
    if count < 2:
        return Interval(mean, mean * math.nan, mean * math.nan)
    half = stdtrit(count - 1, 1 - LEVEL / 2) * values.std(axis=0, ddof=1) / math.sqrt(count)
    return Interval(mean, mean - half, mean + half)


def bootstrap_interval(values: Array) -> Interval:
    """The mean with a seeded percentile bootstrap interval, widened for few values as Hesterberg (2015) advises."""
    count = len(values)
    if count < 2:
        return t_interval(values)
    generator = np.random.default_rng(0)
    means = np.concatenate([generator.choice(values, (_RESAMPLES // 20, count)).mean(axis=1) for _ in range(20)])
    tail = 0.5 * math.erfc(stdtrit(count - 1, 1 - LEVEL / 2) * math.sqrt(count / (count - 1) / 2))
    return Interval(values.mean(), *np.quantile(means, [tail, 1 - tail]))


def paired_p(differences: Array) -> float:
    """The two-sided p-value of Student's paired test."""
    count = len(differences)
    if count < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / math.sqrt(count)
    return float(2 * stdtr(count - 1, -abs(differences.mean()) / error)) if error > 0 else 0.0


def holm(p_values: list[float]) -> list[float]:
    """P-values corrected for their number, by Holm's (1979) method.

    >>> holm([0.01, 0.04, 0.03])
    [0.03, 0.06, 0.06]
    """
    corrected, highest = [0.0] * len(p_values), 0.0
    for place, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = corrected[index] = min(max(highest, (len(p_values) - place) * p_values[index]), 1.0)
    return corrected
