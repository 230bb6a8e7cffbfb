"""Tabular contextual UCB with MemCon's credit rule (github.com/ericjiang18/MemCon), as an outside baseline.

select       the arm with the highest Q(s, a) + c·√(ln N(s) / N(s, a))
end_episode  for the i-th last choice, Q ← Q + rate·(R·decay^i - Q)

MemCon schedules only reads, and its state and R come from its own tasks. Here the state is four yes-or-no features of
the observation (no, where a task lacks one), and R is the episode's mean reward scaled to [0, 1].
"""

import math

import numpy as np
from pydantic import Field

from bearsword.bandits.features import feature
from bearsword.bandits.kind import (
    MAX_ARMS,
    MAX_COUNT,
    SCALE,
    Kind,
    OutcomeView,
    ScaledSettings,
    TurnView,
    in_range,
    learner_record,
    least_played,
    to_unit,
)
from bearsword.support.kernels import Array, Record, inline

_SITUATIONS = 16
_TABLE = (np.float64, (_SITUATIONS, MAX_ARMS))
_HISTORY = 1024  # Older choices of an episode get no credit.


class MemconSettings(ScaledSettings):
    c: float = Field(1.4, ge=0)
    rate: float = Field(0.15, gt=0, le=1)
    decay: float = Field(0.9, ge=0, le=1)


@inline
def _situation(context: Array, at: Record) -> int:
    return int(
        (feature(context, at.read_held) > 0.0)
        + 2 * (feature(context, at.unsaved) >= 1.0)
        + 4 * (feature(context, at.been_here) > 0.0)
        + 8 * (feature(context, at.armed) > 0.0)
    )


@inline
def decide(learner: Record, turn: TurnView, decision: Record) -> int:
    situation = _situation(turn.context, learner.places)
    values, count = learner.q[situation], learner.count[situation]
    visits = 0.0
    for arm in range(learner.arms):
        if count[arm] == 0.0 and not learner.frozen:
            return least_played(learner, count)
        visits += count[arm]
    reach = 0.0 if learner.frozen else learner.c * math.sqrt(math.log(visits))
    best, top = 0, -math.inf
    for arm in range(learner.arms):
        bound = values[arm] + reach / math.sqrt(max(count[arm], 1.0))
        if bound > top:
            best, top = arm, bound
    return best


@inline
def learn(learner: Record, decision: Record, outcome: OutcomeView) -> None:
    arm, situation = decision.arm, _situation(outcome.context, learner.places)
    learner.count[situation, arm] += 1.0
    learner.situations[learner.choices % _HISTORY] = situation
    learner.chosen[learner.choices % _HISTORY] = arm
    learner.choices += 1
    learner.total += in_range(learner, outcome.reward)


@inline
def finish(learner: Record, reward: float) -> None:
    credit = to_unit(learner, learner.total / max(learner.choices, 1))
    for back in range(0 if learner.frozen else min(learner.choices, _HISTORY)):
        choice = (learner.choices - 1 - back) % _HISTORY
        values, arm = learner.q[learner.situations[choice]], learner.chosen[choice]
        values[arm] += learner.rate * (credit - values[arm])
        credit *= learner.decay
    learner.choices, learner.total = 0, 0.0


KIND = Kind(
    learner_record(
        c=np.float64,
        rate=np.float64,
        decay=np.float64,
        choices=np.int64,
        total=np.float64,
        situations=(np.uint8, (_HISTORY,)),
        chosen=(np.uint8, (_HISTORY,)),
        q=_TABLE,
        count=_TABLE,
        **SCALE,
    ),
    decide,
    learn,
    finish,
    settings=MemconSettings,
    learned=("q", "count"),
    contextual=True,
    watches=True,
    limits={"situations": _SITUATIONS, "chosen": MAX_ARMS, "choices": MAX_COUNT},
)
