"""The change detector: a two-sided CUSUM test (Page, 1954) on blocks of one plan's rewards."""

import math

import numpy as np

from bearsword.bandits.default.plan_ucb import PER_PLAN, discount, inflation, turn_variance
from bearsword.bandits.default.plans import MOST_PLANS
from bearsword.support.kernels import Record, inline, kernel

FIELDS = {"block_turns": PER_PLAN, "block_rewards": PER_PLAN, "cusums": (np.float64, (2,))}


@inline
def detects_change(learner: Record, plan: int, reward: float, turns: float) -> bool:
    """Take a reward that the plan's totals already hold."""
    learner.block_turns[plan] += turns
    learner.block_rewards[plan] += reward
    return bool(learner.block_turns[plan] >= learner.hyper.block_turns and _end_block(learner, plan))


@kernel
def _end_block(learner: Record, plan: int) -> bool:
    hyper, sums, turns, rewards = learner.hyper, learner.cusums, learner.block_turns[plan], learner.block_rewards[plan]
    earlier = learner.plan_turns[plan] - turns
    learner.block_turns[plan] = learner.block_rewards[plan] = 0.0
    if earlier >= hyper.block_turns / 2:
        difference = rewards / turns - (learner.plan_rewards[plan] - rewards) / earlier
        residual = difference / math.sqrt(turn_variance(learner) * (1.0 / turns + 1.0 / earlier))
        score = residual / math.sqrt(inflation(learner))
        learner.blocks[1] += min(residual**2, hyper.inflation_clip * inflation(learner))  # A change is not noise.
        learner.blocks[0] += 1.0
        sums[0], sums[1] = max(sums[0] + score - hyper.cusum_slack, 0.0), max(sums[1] - score - hyper.cusum_slack, 0.0)
    discount(learner, 1.0 - hyper.block_turns / hyper.horizon)
    return bool(max(sums[0], sums[1]) > hyper.cusum_threshold)


@kernel
def restart(learner: Record) -> None:
    """Forget the plans' rewards."""
    learner.cusums[0] = learner.cusums[1] = 0.0
    learner.moments[0] = learner.moments[1] = learner.moments[2] = 0.0
    for plan in range(MOST_PLANS):
        learner.plan_turns[plan] = learner.plan_rewards[plan] = 0.0
        learner.block_turns[plan] = learner.block_rewards[plan] = 0.0
