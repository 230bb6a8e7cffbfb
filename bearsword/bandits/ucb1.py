"""UCB1 (Auer, Cesa-Bianchi and Fischer, 2002): the arm with the highest mean + c·√(ln t / n), where c = √2.

n and t count the selects that still wait for their rewards too (Liu and others, 2020, "Watch the Unobserved").

>>> from bearsword.bandits import make
>>> learner = make("ucb1", arms=2)
>>> for reward in (0.0, 1.0, 1.0):
...     learner.update(learner.select(), reward)
>>> learner.select()
1
"""

import math

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import (
    MEANS,
    PER_ARM,
    SCALE,
    Kind,
    ScaledSettings,
    add_to_means,
    best_tried_arm,
    in_range,
    learner_record,
    untried_arm,
)
from bearsword.support.kernels import Array, Record, inline


class Ucb1Settings(ScaledSettings):
    c: float = Field(math.sqrt(2), ge=0)


@inline
def select(learner: Record, context: Array) -> int:
    best = best_tried_arm(learner) if learner.frozen else untried_arm(learner)
    if best >= 0:
        return best
    reach = learner.c * (learner.high - learner.low) * math.sqrt(math.log(learner.turns + learner.waits))
    best, top = 0, -math.inf
    for arm in range(learner.arms):
        root = learner.inverse_root[arm]
        if learner.waits:
            root = 1.0 / math.sqrt(learner.count[arm] + learner.waiting[arm])
        bound = learner.mean[arm] + reach * root
        if bound > top:
            best, top = arm, bound
    return best


@inline
def update(learner: Record, arm: int, reward: float) -> None:
    add_to_means(learner, arm, in_range(learner, reward))
    learner.inverse_root[arm] = 1.0 / math.sqrt(learner.count[arm])


KIND = Kind.simple(
    learner_record(c=np.float64, inverse_root=PER_ARM, **SCALE, **MEANS),
    select,
    update,
    settings=Ucb1Settings,
    learned=("inverse_root", *MEANS),
)
