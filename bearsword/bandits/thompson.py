"""Thompson sampling for real-valued rewards: draw each arm's mean from N(mean, (spread·σ)² / n) and take the highest.

σ is the deviation of rewards around their arm's mean, pooled over the arms, so rewards need no scaling.
"""

import math

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import (
    MEANS,
    Kind,
    LearnerSettings,
    add_to_means,
    best_tried_arm,
    learner_record,
    reward_noise,
    untried_arm,
)
from bearsword.support.chance import normal
from bearsword.support.kernels import Array, Record, inline


class ThompsonSettings(LearnerSettings):
    spread: float = Field(1.0, ge=0)


@inline
def select(learner: Record, context: Array) -> int:
    best = best_tried_arm(learner) if learner.frozen else untried_arm(learner)
    if best >= 0:
        return best
    best, top, noise = 0, -math.inf, learner.spread * reward_noise(learner)
    for arm in range(learner.arms):
        draw = learner.mean[arm] + noise * normal(learner.stream) / math.sqrt(learner.count[arm])
        if draw > top:
            best, top = arm, draw
    return best


KIND = Kind.simple(
    learner_record(spread=np.float64, **MEANS), select, add_to_means, settings=ThompsonSettings, learned=(*MEANS,)
)
