"""Which plan to try next: Gaussian UCB with a correlated prior (after Srinivas, Krause, Kakade and Seeger, 2010).

The posterior is worked out afresh for each trial, from the prior and each plan's mean reward so far. So rewards may
come in any order, and the reward of one plan also updates the estimates of similar ones.
"""

import math

import numpy as np

from bearsword.bandits import kalman
from bearsword.bandits.default.plans import MOST_PLANS
from bearsword.bandits.kind import highest
from bearsword.support.kernels import Array, Record, inline, kernel

PER_PLAN = (np.float64, (MOST_PLANS,))
PER_PAIR = (np.float64, (MOST_PLANS, MOST_PLANS))

FIELDS = {
    "plan_turns": PER_PLAN,
    "plan_rewards": PER_PLAN,
    "plan_values": PER_PLAN,  # The posterior mean, as of the last trial.
    "trials": np.float64,
    "moments": (np.float64, (3,)),  # The rewards' count, sum and sum of squares.
    "blocks": (np.float64, (2,)),  # Their count, and their squared residuals in units of one turn's variance.
}


@inline
def add_reward(learner: Record, plan: int, reward: float, turns: float) -> None:
    learner.plan_turns[plan] += turns
    learner.plan_rewards[plan] += reward
    learner.moments[0] += turns
    learner.moments[1] += reward
    learner.moments[2] += reward * reward


@inline
def discount(learner: Record, factor: float) -> None:
    for plan in range(MOST_PLANS):
        learner.plan_turns[plan] *= factor
        learner.plan_rewards[plan] *= factor


@inline
def mean_reward(learner: Record) -> float:
    return float(learner.moments[1] / max(learner.moments[0], 1.0))


@inline
def turn_variance(learner: Record) -> float:
    """One made-up reward of deviation 1 keeps it from starting at 0."""
    squares = max(learner.moments[2] - mean_reward(learner) * learner.moments[1], 0.0)
    return float((squares + 1.0) / (learner.moments[0] + 1.0))


@inline
def inflation(learner: Record) -> float:
    """Luck lasts for some turns, so a mean varies more than its count of turns suggests."""
    weight = learner.hyper.prior_blocks
    return float((learner.blocks[1] + weight * learner.hyper.prior_inflation) / (learner.blocks[0] + weight))


@kernel
def _find_posterior(learner: Record, count: int) -> None:
    mean, covariance = learner.plan_values, learner.scratch.covariance
    noise = turn_variance(learner) * inflation(learner)
    for row in range(MOST_PLANS):
        mean[row] = learner.prior_mean[row]
        for column in range(MOST_PLANS):
            covariance[row, column] = learner.prior_covariance[row, column]
    for plan in range(count):
        turns = learner.plan_turns[plan]
        if turns > 0.0:
            observed = learner.plan_rewards[plan] / turns
            kalman.observe(mean, covariance, plan, observed, noise / turns, learner.scratch.covariance_row)


@kernel
def next_plan(learner: Record, count: int, allowed: Array) -> int:
    """A trial that goes wrong costs a short run much, so the bounds widen with the trials that there have been."""
    _find_posterior(learner, count)
    bounds, covariance = learner.scratch.upper_bounds, learner.scratch.covariance
    for plan in range(count):
        bounds[plan] = learner.plan_values[plan] if allowed[plan] else -math.inf
    leader = highest(bounds, count)
    if learner.frozen:
        return leader
    width = learner.hyper.ucb_width * learner.trials / (learner.trials + learner.hyper.ucb_ramp)
    learner.trials += 1.0
    for plan in range(count):
        # Variance that a plan shares with the leader is no reason to try it.
        bounds[plan] += width * math.sqrt(max(covariance[plan, plan] - covariance[plan, leader], 0.0))
    return highest(bounds, count)
