"""Which plan to try next: the highest upper bound, under a Gaussian belief about all the plans' rewards.

The belief is worked out afresh for each trial, from a first guess and each plan's mean reward so far. So rewards may
come in any order, and what one plan earned says something of those like it.
"""

import math

import numpy as np

from bearsword.bandits.default.plans import MOST_PLANS
from bearsword.bandits.kind import highest
from bearsword.support.kernels import Array, Record, inline, kernel

_PER_PLAN = (np.float64, (MOST_PLANS,))
_SQUARE = (np.float64, (MOST_PLANS, MOST_PLANS))

FIELDS = {
    "plan_turns": _PER_PLAN,
    "plan_rewards": _PER_PLAN,
    "plan_values": _PER_PLAN,  # As of the last trial.
    "trials": np.float64,
    "moments": (np.float64, (3,)),  # The rewards' count, sum and sum of squares.
    "blocks": (np.float64, (2,)),  # Their count, and their squared surprises in units of one turn's variance.
}
WORKING_FIELDS = {
    "block_turns": _PER_PLAN,
    "block_rewards": _PER_PLAN,
    "drift": (np.float64, (2,)),
    "guess": _PER_PLAN,
    "guess_doubt": _SQUARE,
    "doubt": _SQUARE,
    "room": _PER_PLAN,
}

_BLOCK = 100
_MEMORY = 50_000  # In turns.
_USUAL_BLOCKS, _USUAL_INFLATION = 3.0, 2.0  # Luck lasts for some turns, so a mean scatters more than its turns suggest.
_SLACK, _ALARM = 0.75, 7.0  # Of Page's (1954) test for a change, in deviations of a block.
_OPTIMISM, _EARLY_TRIALS = 1.0, 30.0


@inline
def add_reward(learner: Record, plan: int, reward: float, turns: float) -> bool:
    """Return whether the task seems to have changed."""
    learner.plan_turns[plan] += turns
    learner.plan_rewards[plan] += reward
    learner.moments[0] += turns
    learner.moments[1] += reward
    learner.moments[2] += reward * reward
    learner.block_turns[plan] += turns
    learner.block_rewards[plan] += reward
    return bool(learner.block_turns[plan] >= _BLOCK and _end_block(learner, plan))


@kernel
def _end_block(learner: Record, plan: int) -> bool:
    turns, rewards, drift = learner.block_turns[plan], learner.block_rewards[plan], learner.drift
    earlier = learner.plan_turns[plan] - turns
    learner.block_turns[plan] = learner.block_rewards[plan] = 0.0
    if earlier >= _BLOCK / 2:
        gap = rewards / turns - (learner.plan_rewards[plan] - rewards) / earlier
        surprise = gap / math.sqrt(_turn_variance(learner) * (1.0 / turns + 1.0 / earlier))
        deviations = surprise / math.sqrt(_inflation(learner))
        # A change must not pass for noise.
        learner.blocks[1] += min(surprise**2, 9.0 * _inflation(learner))
        learner.blocks[0] += 1.0
        drift[0], drift[1] = max(drift[0] + deviations - _SLACK, 0.0), max(drift[1] - deviations - _SLACK, 0.0)
    for other in range(MOST_PLANS):
        learner.plan_turns[other] *= 1.0 - _BLOCK / _MEMORY
        learner.plan_rewards[other] *= 1.0 - _BLOCK / _MEMORY
    return bool(max(drift[0], drift[1]) > _ALARM)


@kernel
def forget_trials(learner: Record) -> None:
    learner.drift[0] = learner.drift[1] = 0.0
    learner.moments[0] = learner.moments[1] = learner.moments[2] = 0.0
    for plan in range(MOST_PLANS):
        learner.plan_turns[plan] = learner.plan_rewards[plan] = 0.0
        learner.block_turns[plan] = learner.block_rewards[plan] = 0.0


@inline
def mean_reward(learner: Record) -> float:
    return float(learner.moments[1] / max(learner.moments[0], 1.0))


@inline
def _turn_variance(learner: Record) -> float:
    """One made-up reward of deviation 1 keeps it from starting at 0."""
    squares = max(learner.moments[2] - mean_reward(learner) * learner.moments[1], 0.0)
    return float((squares + 1.0) / (learner.moments[0] + 1.0))


@inline
def _inflation(learner: Record) -> float:
    return float((learner.blocks[1] + _USUAL_BLOCKS * _USUAL_INFLATION) / (learner.blocks[0] + _USUAL_BLOCKS))


@kernel
def value_plans(learner: Record, count: int) -> int:
    """Fill `plan_values` and `doubt` by Kalman's update of the guess, and return the leader."""
    values, doubt, shared = learner.plan_values, learner.doubt, learner.room
    noise = _turn_variance(learner) * _inflation(learner)
    for row in range(MOST_PLANS):
        values[row] = learner.guess[row]
        for column in range(MOST_PLANS):
            doubt[row, column] = learner.guess_doubt[row, column]
    for plan in range(count):
        turns = learner.plan_turns[plan]
        if turns > 0.0:
            variance, surprise = doubt[plan, plan] + noise / turns, learner.plan_rewards[plan] / turns - values[plan]
            for row in range(MOST_PLANS):
                shared[row] = doubt[plan, row]
            for row in range(MOST_PLANS):
                share = shared[row] / variance
                values[row] += share * surprise
                for column in range(MOST_PLANS):
                    doubt[row, column] -= share * shared[column]
    return highest(values, count)


@kernel
def next_plan(learner: Record, count: int, allowed: Array) -> int:
    """A trial that goes wrong costs a short run much, so optimism grows with the trials that there have been."""
    value_plans(learner, count)
    for plan in range(count):
        learner.room[plan] = learner.plan_values[plan] if allowed[plan] else -math.inf
    leader = highest(learner.room, count)
    if learner.frozen:
        return leader
    optimism, doubt = _OPTIMISM * learner.trials / (learner.trials + _EARLY_TRIALS), learner.doubt
    learner.trials += 1.0
    for plan in range(count):
        # Doubt that a plan shares with the leader is no reason to try it.
        learner.room[plan] += optimism * math.sqrt(max(doubt[plan, plan] - doubt[plan, leader], 0.0))
    return highest(learner.room, count)
