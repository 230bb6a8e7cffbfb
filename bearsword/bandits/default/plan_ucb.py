"""Which plan to try next: Gaussian UCB with a correlated prior (after Srinivas, Krause, Kakade and Seeger, 2010).

The posterior is worked out afresh for each trial, from the prior and each plan's mean reward so far. So rewards may
come in any order, and the reward of one plan also updates the estimates of similar ones.
"""

import math

import numpy as np

from bearsword.bandits import kalman
from bearsword.bandits.default.plans import MOST_PLANS
from bearsword.bandits.default.scale import span, turn_variance, variation
from bearsword.bandits.kind import highest
from bearsword.support.kernels import Array, Record, inline, kernel

PER_PLAN = (np.float64, (MOST_PLANS,))
PER_PAIR = (np.float64, (MOST_PLANS, MOST_PLANS))
_BLOCK_TURNS = 100
_PRIOR_INFLATION, _PRIOR_BLOCKS = 2.0, 3.0
_LEVEL_DEVIATION = 10.0  # In variations: so wide that only the differences between plans count.

LEARNED = {
    "plan_turns": PER_PLAN,
    "plan_rewards": PER_PLAN,
    "plan_values": PER_PLAN,  # The posterior mean, as of the last trial.
    "trials": np.float64,  # Each episode of a trial counts.
    "blocks": (np.float64, (2,)),  # Their count, and their squared residuals in units of one turn's variance.
}
FIELDS = {"prior_mean": PER_PLAN, "prior_covariance": PER_PAIR, "block_turns": PER_PLAN, "block_rewards": PER_PLAN}


@inline
def add_reward(learner: Record, plan: int, reward: float, turns: float) -> None:
    learner.block_turns[plan] += turns
    learner.block_rewards[plan] += reward
    learner.plan_turns[plan] += turns
    learner.plan_rewards[plan] += reward
    if learner.block_turns[plan] >= _BLOCK_TURNS:
        _end_block(learner, plan)


@kernel
def _end_block(learner: Record, plan: int) -> None:
    turns, rewards = learner.block_turns[plan], learner.block_rewards[plan]
    earlier = learner.plan_turns[plan] - turns
    learner.block_turns[plan] = learner.block_rewards[plan] = 0.0
    if earlier >= _BLOCK_TURNS / 2 and span(learner):
        difference = rewards / turns - (learner.plan_rewards[plan] - rewards) / earlier
        learner.blocks[0] += 1.0
        learner.blocks[1] += difference**2 / (turn_variance(learner) * (1.0 / turns + 1.0 / earlier))


@kernel
def restart(learner: Record) -> None:
    """Forget the plans' rewards."""
    for plan in range(MOST_PLANS):
        learner.plan_turns[plan] = learner.plan_rewards[plan] = 0.0
        learner.block_turns[plan] = learner.block_rewards[plan] = 0.0


@inline
def ramp(learner: Record) -> float:
    """A trial that goes wrong costs a short run much, so optimism grows with the trials that there have been."""
    return float(learner.trials / (learner.trials + learner.hyper.ucb_ramp) if span(learner) else 0.0)


@kernel
def _find_posterior(learner: Record, count: int) -> None:
    mean, covariance, unit = learner.plan_values, learner.scratch.covariance, variation(learner)
    # Luck lasts for some turns, so a mean varies more than its count of turns suggests.
    inflation = (learner.blocks[1] + _PRIOR_BLOCKS * _PRIOR_INFLATION) / (learner.blocks[0] + _PRIOR_BLOCKS)
    noise, excess, all_turns = inflation * turn_variance(learner), 0.0, 0.0
    for plan in range(count):
        excess += learner.plan_rewards[plan] - learner.plan_turns[plan] * learner.prior_mean[plan]
        all_turns += learner.plan_turns[plan]
    for row in range(MOST_PLANS):
        mean[row] = learner.prior_mean[row] + excess / max(all_turns, 1.0)
        for column in range(MOST_PLANS):
            covariance[row, column] = learner.prior_covariance[row, column] + (_LEVEL_DEVIATION * unit) ** 2
        covariance[row, row] += (learner.hyper.own_deviation * unit) ** 2
    for plan in range(count):
        turns = learner.plan_turns[plan]
        if turns > 0.0:
            observed = learner.plan_rewards[plan] / turns
            kalman.observe(mean, covariance, plan, observed, noise / turns, learner.scratch.covariance_row)


@kernel
def next_plan(learner: Record, count: int, allowed: Array) -> int:
    _find_posterior(learner, count)
    bounds, covariance = learner.scratch.upper_bounds, learner.scratch.covariance
    for plan in range(count):
        bounds[plan] = learner.plan_values[plan] if allowed[plan] else -math.inf
    leader, width = highest(bounds, count), 0.0 if learner.frozen else learner.hyper.ucb_width * ramp(learner)
    for plan in range(count):
        # Variance that a plan shares with the leader is no reason to try it.
        bounds[plan] += width * math.sqrt(max(covariance[plan, plan] - covariance[plan, leader], 0.0))
    return highest(bounds, count)
