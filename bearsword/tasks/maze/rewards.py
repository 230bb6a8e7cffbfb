"""The three rewards of the maze."""

import math
from enum import IntEnum

import numpy as np

from bearsword.scheduling.prices import PRICES, charge
from bearsword.support.kernels import Record, inline, record
from bearsword.tasks.maze.game.names import Outcome


class Reward(IntEnum):
    PROGRESS = 0
    GOAL = 1
    ORIGINAL = 2


REWARDS = record(
    kind=np.int64,
    prices=PRICES,
    goal_reward=np.float64,
    success_weight=np.float64,
    last_score=np.float64,
)

_SUCCESSES = (Outcome.MOVED, Outcome.GOAL, Outcome.BEAR_SLAIN, Outcome.SWORD_TAKEN, Outcome.WAITED)
_SUCCEEDED = np.array([outcome in _SUCCESSES for outcome in Outcome], np.float64)


@inline
def reward_for(
    rewards: Record, game: Record, progress: int, reads: int, writes: int, spreads: tuple[float, float]
) -> float:
    if rewards.kind == Reward.ORIGINAL:
        weight = rewards.success_weight
        score = weight * _SUCCEEDED[game.outcome] + (1 - weight) / 2 * (math.tanh(spreads[0]) + math.tanh(spreads[1]))
        last_score, rewards.last_score = rewards.last_score, score
        return float(score - last_score) if game.turn > 1 else 0.0
    gain = progress if rewards.kind == Reward.PROGRESS else rewards.goal_reward * (game.outcome == Outcome.GOAL)
    return float(gain - charge(rewards.prices, reads, writes, False))
