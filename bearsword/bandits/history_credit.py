"""The original idea repaired: credit flows back along the history of choices, against a baseline.

select        draw from π = softmax(v)
update(a, r)  h ← decay·h + onehot(a) - π;  v ← v + rate·h·(r - b)/σ

b and σ are the running mean and deviation of rewards. An arm gains only where it was chosen more than expected
before a reward that was better than usual. This is policy gradient with traces (Baxter and Bartlett, 2001).
"""

import math

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import PER_ARM, Kind, LearnerSettings, draw_arm, learner_record, softmax
from bearsword.support.kernels import Array, Record, inline


class HistoryCreditSettings(LearnerSettings):
    rate: float = Field(0.02, gt=0)
    decay: float = Field(0.8, ge=0, lt=1)
    baseline: float = Field(0.01, gt=0, le=1)

    def apply(self, state: Array) -> None:
        super().apply(state)
        state["probabilities"][0, : state["arms"][0]] = 1 / state["arms"][0]


@inline
def select(learner: Record, context: Array) -> int:
    return draw_arm(learner, learner.probabilities)


@inline
def update(learner: Record, arm: int, reward: float) -> None:
    learner.turns += 1.0
    pace, surprise = max(learner.baseline, 1.0 / learner.turns), reward - learner.usual_reward
    learner.usual_reward += pace * surprise
    learner.variance += pace * (surprise * surprise - learner.variance)
    credit = learner.rate * surprise / math.sqrt(learner.variance + 1e-12) if learner.turns > 1.0 else 0.0
    for other in range(learner.arms):
        learner.history[other] = learner.decay * learner.history[other] + (other == arm) - learner.probabilities[other]
        learner.values[other] += credit * learner.history[other]
        learner.probabilities[other] = learner.values[other]
    softmax(learner.probabilities, learner.arms)


_LEARNED = {
    "values": PER_ARM,
    "probabilities": PER_ARM,
    "turns": np.float64,
    "usual_reward": np.float64,
    "variance": np.float64,
}

KIND = Kind.simple(
    learner_record(rate=np.float64, decay=np.float64, baseline=np.float64, history=PER_ARM, **_LEARNED),
    select,
    update,
    settings=HistoryCreditSettings,
    learned=(*_LEARNED,),
)
