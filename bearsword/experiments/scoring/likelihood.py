"""Chances fitted to trials that come in related units, with 95% intervals. docs/calibration.md gives the method.

The fit maximises the binomial likelihood, which needs only the mean of a success between 0 and 1 to be right. An
interval holds the values whose profile likelihood is near the best, so it stays sound at 0 and 1 and where the trials
say little. How near is scaled by the design effect: the variance over units, against that of independent trials.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import approx_fprime, brentq, minimize
from scipy.special import stdtrit

from bearsword.experiments.scoring.statistics import LEVEL, Interval
from bearsword.support.kernels import Array

_NEVER_CERTAIN = 1e-6  # Keeps the logarithms finite.
_PRECISION = 1e-4


def fit_chances(
    means: Callable[[Array], Array], count: int, conditions: Array, units: Array, successes: Array
) -> list[Interval]:
    """`count` parameters from 0 to 1, for which `means` gives the mean success under each condition.

    The arrays have an entry for each trial. Conditions and units are numbered from 0.

    >>> ten = np.arange(10)
    >>> np.round(fit_chances(lambda chances: chances, 1, ten * 0, ten, ten < 3), 2).tolist()
    [[0.3, 0.06, 0.66]]
    """
    kinds = len(means(np.zeros(count)))
    tried, won = np.bincount(conditions, None, kinds), np.bincount(conditions, successes, kinds)

    def deviance(point: Array) -> float:
        mean = _NEVER_CERTAIN + (1 - 2 * _NEVER_CERTAIN) * means(point)
        return float(-2 * (won @ np.log(mean) + (tried - won) @ np.log1p(-mean)))

    best, least = _minimum(deviance, np.zeros(count))
    if not units.max():
        return [Interval(float(value), 0.0, 1.0) for value in best]
    allowed = least + stdtrit(units.max(), LEVEL / 2) ** 2 * _design_effects(means, best, conditions, units, successes)
    return [
        Interval(float(best[index]), *(_limit(deviance, best, index, allowed[index], end) for end in (0.0, 1.0)))
        for index in range(count)
    ]


def _minimum(function: Callable[[Array], float], initial: Array) -> tuple[Array, float]:
    """Few trials may leave two valleys, so it starts twice, and not at an edge, where logarithms are too steep."""
    middle, points = np.full(len(initial), 0.5), [initial]
    scale, bounds = function(middle), [(0, 1)] * len(initial)
    for start in (initial.clip(0.02, 0.98), middle) if len(initial) else ():
        found = minimize(partial(_scaled, function, scale), start, method="SLSQP", bounds=bounds, tol=1e-11)
        points.append(found.x.round(9).clip(0, 1))
    lowest = min(points, key=function)
    return lowest, function(lowest)


def _scaled(function: Callable[[Array], float], scale: float, point: Array) -> float:
    return function(point) / scale


def _limit(deviance: Callable[[Array], float], best: Array, index: int, allowed: float, end: float) -> float:
    """How far a parameter can go towards `end`, with the others making up for it as well as they can."""

    def excess(value: float) -> float:
        def held(others: Array) -> float:
            return deviance(np.concatenate([others[:index], [value], others[index:]]))

        return _minimum(held, np.delete(best, index))[1] - allowed

    return end if excess(end) <= 0 else float(brentq(excess, best[index], end, xtol=_PRECISION))


def _design_effects(
    means: Callable[[Array], Array], best: Array, conditions: Array, units: Array, successes: Array
) -> Array:
    """For each parameter, by how much the units make its variance larger (Rao and Scott, 1984). At least 1."""
    mean = means(best)[conditions]
    variance = mean * (1 - mean)
    slopes = approx_fprime(best, means).reshape(-1, len(best))[conditions]
    weighted = slopes.T / variance.clip(1 / len(mean))
    effects = np.ones(len(best))
    for index, pull in enumerate(np.linalg.pinv(weighted @ slopes) @ weighted):
        if squares := pull @ pull:
            over_units = (np.bincount(units, pull * (successes - mean)) ** 2).sum() * (1 + 1 / units.max())
            # Trials that all went one way show no relation. One more surprise is counted, as shared by a whole unit.
            surprise, at_worst = (pull**4).sum() / squares, (np.bincount(units, abs(pull)) ** 2).sum() / squares
            effects[index] = (over_units + at_worst * surprise) / (pull**2 @ variance + surprise)
    return effects.clip(1)
