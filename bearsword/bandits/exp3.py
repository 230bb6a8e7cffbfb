"""Exp3 (Auer, Cesa-Bianchi, Freund and Schapire, 2002).

Arm i is drawn with p = (1 - γ)·wᵢ/Σw + γ/K, and a reward r in [0, 1] multiplies its weight by exp(γ·r / (p·K)).
"""

import math

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import (
    MAX_ARMS,
    PER_ARM,
    SCALE,
    Kind,
    OutcomeView,
    ScaledSettings,
    TurnView,
    draw_arm,
    in_range,
    learner_record,
    to_unit,
)
from bearsword.support.kernels import Array, Record, inline, record

_DECISION = record(arm=np.uint8, drawn=np.uint8, probability=np.float64)


class Exp3Settings(ScaledSettings):
    gamma: float = Field(0.05, gt=0, le=1)

    def apply(self, state: Array) -> None:
        super().apply(state)
        state["share"][0, : state["arms"][0]] = 1 / state["arms"][0]


@inline
def _probability(learner: Record, arm: int) -> float:
    return float((1.0 - learner.gamma) * learner.share[arm] + learner.gamma / learner.arms)


@inline
def decide(learner: Record, turn: TurnView, decision: Record) -> int:
    for arm in range(learner.arms):
        learner.probabilities[arm] = learner.share[arm] if learner.frozen else _probability(learner, arm)
    arm = draw_arm(learner, learner.probabilities)
    decision.drawn, decision.probability = arm, learner.probability
    return arm


@inline
def learn(learner: Record, decision: Record, outcome: OutcomeView) -> None:
    """A reward is weighed by the probability of its own draw or, if it had none, by that which its arm has now."""
    arm, was_drawn = decision.arm, decision.drawn == decision.arm and decision.probability > 0.0
    probability, decision.probability = decision.probability if was_drawn else _probability(learner, arm), 0.0
    gain = to_unit(learner, in_range(learner, outcome.reward)) / probability
    learner.share[arm] *= math.exp(learner.gamma * gain / learner.arms)
    total = 0.0
    for other in range(learner.arms):
        total += learner.share[other]
    for other in range(learner.arms):
        # The floor keeps a long-neglected weight from underflowing to a zero that it could never leave.
        learner.share[other] = max(learner.share[other] / total, 1e-300)


KIND = Kind(
    learner_record(_DECISION, gamma=np.float64, share=PER_ARM, probabilities=PER_ARM, **SCALE),
    decide,
    learn,
    settings=Exp3Settings,
    learned=("share",),
    limits={"decision.drawn": MAX_ARMS},
)
