"""The three rewards of Memory-v0."""

import math
from enum import IntEnum

import numpy as np

from bearsword.kernels import Record, inline, record
from bearsword.maze.names import Outcome


class Reward(IntEnum):
    PROGRESS = 0
    GOAL = 1
    ORIGINAL = 2


REWARDS = record(
    kind=np.int64,
    op_cost=np.float64,
    goal_reward=np.float64,
    success_weight=np.float64,
    last_score=np.float64,
)

_SUCCESSES = (Outcome.MOVED, Outcome.GOAL, Outcome.BEAR_SLAIN, Outcome.SWORD_TAKEN, Outcome.WAITED)
_SUCCEEDED = np.array([outcome in _SUCCESSES for outcome in Outcome], np.float64)


@inline
def reward_for(rewards: Record, game: Record, progress: int, operations: int, spreads: tuple[float, float]) -> float:
    if rewards.kind == Reward.ORIGINAL:
        weight = rewards.success_weight
        score = weight * _SUCCEEDED[game.outcome] + (1 - weight) / 2 * (math.tanh(spreads[0]) + math.tanh(spreads[1]))
        last_score, rewards.last_score = rewards.last_score, score
        return float(score - last_score) if game.turn > 1 else 0.0
    gain = progress if rewards.kind == Reward.PROGRESS else rewards.goal_reward * (game.outcome == Outcome.GOAL)
    return float(gain - rewards.op_cost * operations)
