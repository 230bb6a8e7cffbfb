"""KL-UCB (Garivier and Cappé, 2011): the arm with the highest q such that KL(mean, q) ≤ c·ln t / n.

n and t count the selects that still wait for their rewards too.
"""

import math

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import (
    MEANS,
    SCALE,
    Kind,
    ScaledSettings,
    add_to_means,
    best_tried_arm,
    in_range,
    learner_record,
    to_unit,
    untried_arm,
)
from bearsword.support.kernels import Array, Record, inline, kernel

_EDGE = 1e-12


class KlUcbSettings(ScaledSettings):
    c: float = Field(1.0, ge=0)


@inline
def _divergence(p: float, q: float) -> float:
    return p * math.log(p / q) + (1.0 - p) * math.log((1.0 - p) / (1.0 - q))


@kernel
def upper_bound(p: float, level: float) -> float:
    """Newton's method from above, where it cannot overshoot because the divergence is convex.

    >>> abs(upper_bound(0.1, 0.2) - 0.378391) < 1e-6, abs(upper_bound(0.5, 0.2) - 0.787088) < 1e-6
    (True, True)
    """
    # Two bounds on the root: Pinsker's, and the one that drops the term p·ln(1/q).
    q = min(p + math.sqrt(level / 2.0), 1.0 - (1.0 - p) * math.exp((p * math.log(p) - level) / (1.0 - p)), 1.0 - _EDGE)
    step = 1.0
    while step > 1e-8 and q > p:
        step = (_divergence(p, q) - level) * q * (1.0 - q) / (q - p)
        q -= max(step, 0.0)
    return q


@inline
def select(learner: Record, context: Array) -> int:
    best = best_tried_arm(learner) if learner.frozen else untried_arm(learner)
    if best >= 0:
        return best
    # The leader's bound is solved first. Most other arms then need one comparison, not a solution.
    budget, best = learner.c * math.log(learner.turns + learner.waits), best_tried_arm(learner)
    leader = best
    top = upper_bound(_unit_mean(learner, leader), budget / (learner.count[leader] + learner.waiting[leader]))
    for arm in range(learner.arms):
        p, level = _unit_mean(learner, arm), budget / (learner.count[arm] + learner.waiting[arm])
        if arm != leader and _divergence(p, top) < level:
            best, top = arm, upper_bound(p, level)
    return best


@inline
def _unit_mean(learner: Record, arm: int) -> float:
    return min(max(to_unit(learner, learner.mean[arm]), _EDGE), 1.0 - _EDGE)


@inline
def update(learner: Record, arm: int, reward: float) -> None:
    add_to_means(learner, arm, in_range(learner, reward))


KIND = Kind.simple(
    learner_record(c=np.float64, **SCALE, **MEANS), select, update, settings=KlUcbSettings, learned=(*MEANS,)
)
