"""The rule of JRF's MemoryBanditWorkflow, exactly. With v = 1, h = 0 and n = 0 at the start:

select        draw from softmax((sign(v)·ln(1 + k|v|)/ln(1 + k) + c·√(ln max(1, Σn)/(1 + n))) / temperature)
update(a, r)  h ← (1 - β)h + β·onehot(a);  v ← (1 - α)v + α·r·h^δ;  n[a] += 1

`baseline` is ours, for studying the rule's faults. Above 0, it is the rate of a running mean taken from each reward.
"""

import math

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import PER_ARM, Kind, LearnerSettings, draw_arm, learner_record, softmax
from bearsword.support.kernels import Array, Record, inline


class HistoryOriginalSettings(LearnerSettings):
    alpha: float = Field(0.02, gt=0, le=1)
    beta: float = Field(0.02, gt=0, le=1)
    delta: float = Field(0.5, gt=0)
    k: float = Field(10.0, gt=0)
    c: float = Field(0.1, ge=0)
    temperature: float = Field(1.0, ge=1e-9)
    baseline: float = Field(0.0, ge=0, le=1)

    def apply(self, state: Array) -> None:
        super().apply(state)
        state["values"][0, : state["arms"][0]] = 1.0


@inline
def select(learner: Record, context: Array) -> int:
    squash, log_turns = math.log1p(learner.k), math.log(max(1.0, learner.turns))
    for arm in range(learner.arms):
        value = math.copysign(math.log1p(learner.k * abs(learner.values[arm])) / squash, learner.values[arm])
        bonus = learner.c * math.sqrt(log_turns / (1.0 + learner.count[arm]))
        learner.probabilities[arm] = (value + bonus) / learner.temperature
    softmax(learner.probabilities, learner.arms)
    return draw_arm(learner, learner.probabilities)


@inline
def update(learner: Record, arm: int, reward: float) -> None:
    credit = reward - learner.usual_reward
    learner.usual_reward += learner.baseline * credit
    for other in range(learner.arms):
        # Below 1e-200 a history only slows the arithmetic down, as a subnormal number.
        history = (1.0 - learner.beta) * max(learner.history[other], 1e-200) + learner.beta * (other == arm)
        weight = math.sqrt(history) if learner.delta == 0.5 else history**learner.delta
        learner.history[other] = history
        learner.values[other] += learner.alpha * (credit * weight - learner.values[other])
    learner.count[arm] += 1.0
    learner.turns += 1.0


_LEARNED = {"values": PER_ARM, "history": PER_ARM, "count": PER_ARM, "turns": np.float64, "usual_reward": np.float64}

KIND = Kind.simple(
    learner_record(
        **dict.fromkeys(HistoryOriginalSettings.model_fields, np.float64), probabilities=PER_ARM, **_LEARNED
    ),
    select,
    update,
    settings=HistoryOriginalSettings,
    learned=(*_LEARNED,),
)
