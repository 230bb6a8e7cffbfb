"""The arm with the best mean so far, but with chance `epsilon` any arm. Each arm is first tried once."""

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import (
    MEANS,
    Kind,
    LearnerSettings,
    add_to_means,
    best_tried_arm,
    learner_record,
    untried_arm,
)
from bearsword.support.chance import below, uniform
from bearsword.support.kernels import Array, Record, inline


class EpsilonGreedySettings(LearnerSettings):
    epsilon: float = Field(0.1, ge=0, le=1)


@inline
def select(learner: Record, context: Array) -> int:
    learner.probability = 1.0
    arm = untried_arm(learner)
    if arm >= 0:
        return arm
    best = best_tried_arm(learner)
    if learner.frozen:
        return best
    arm = below(learner.stream, learner.arms) if uniform(learner.stream) < learner.epsilon else best
    learner.probability = learner.epsilon / learner.arms + (1.0 - learner.epsilon) * (arm == best)
    return arm


KIND = Kind.simple(
    learner_record(epsilon=np.float64, **MEANS), select, add_to_means, settings=EpsilonGreedySettings, learned=(*MEANS,)
)
