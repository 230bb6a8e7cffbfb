"""Exp3 (Auer, Cesa-Bianchi, Freund and Schapire, 2002).

Arm i is drawn with p = (1 - γ)·wᵢ/Σw + γ/K, and a reward r in [0, 1] multiplies its weight by exp(γ·r / (p·K)).
"""

import math

import numpy as np
from pydantic import Field

from bearsword.bandits.kind import PER_ARM, SCALE, Kind, ScaledSettings, draw_arm, in_range, learner_record, to_unit
from bearsword.support.kernels import Array, Record, inline


class Exp3Settings(ScaledSettings):
    gamma: float = Field(0.05, gt=0, le=1)

    def apply(self, state: Array) -> None:
        super().apply(state)
        state["share"][0, : state["arms"][0]] = 1 / state["arms"][0]


@inline
def _probability(learner: Record, arm: int) -> float:
    return float((1.0 - learner.gamma) * learner.share[arm] + learner.gamma / learner.arms)


@inline
def select(learner: Record, context: Array) -> int:
    for arm in range(learner.arms):
        learner.probabilities[arm] = learner.share[arm] if learner.frozen else _probability(learner, arm)
    return draw_arm(learner, learner.probabilities)


@inline
def update(learner: Record, arm: int, reward: float) -> None:
    _reweigh(learner, arm, reward, _probability(learner, arm))


@inline
def late_update(learner: Record, arm: int, reward: float, context: Array, following: Array, drawn_with: float) -> None:
    _reweigh(learner, arm, reward, drawn_with if drawn_with > 0.0 else _probability(learner, arm))


@inline
def _reweigh(learner: Record, arm: int, reward: float, probability: float) -> None:
    gain = to_unit(learner, in_range(learner, reward)) / probability
    learner.share[arm] *= math.exp(learner.gamma * gain / learner.arms)
    total = 0.0
    for other in range(learner.arms):
        total += learner.share[other]
    for other in range(learner.arms):
        # The floor keeps a long-neglected weight from underflowing to a zero that it could never leave.
        learner.share[other] = max(learner.share[other] / total, 1e-300)


KIND = Kind(
    learner_record(gamma=np.float64, share=PER_ARM, probabilities=PER_ARM, **SCALE),
    select,
    update,
    settings=Exp3Settings,
    learned=("share",),
    late_update=late_update,
)
