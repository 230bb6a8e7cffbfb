"""The range of the rewards and how much they vary, so that neither their units nor a stray one matter.

The range runs from the third lowest reward to the third highest, and each reward is clipped to it (winsorising). So an
extreme reward counts in full only once it has recurred.
"""

import math

import numpy as np

from bearsword.bandits.arms import ARM_COUNT, ARM_SHAPE
from bearsword.support.kernels import Record, inline, kernel

LOW, HIGH = range(2)
COUNT, SIZES, SQUARES = range(3)
_RANK, _BLOCK = 3, 1000

FIELDS = {
    "range": (np.float64, (2,)),
    "extremes": (np.float64, (2, _RANK)),  # The lowest and the highest rewards of this block, the most extreme first.
    "block_length": np.float64,
    "last_reward": np.float64,
    "differences": (np.float64, (3,)),  # Sums over those between successive rewards.
}


@inline
def _rounding(learner: Record) -> float:
    """Equal rewards may differ by this, since hosts take prices off and add them again."""
    return float(1e-12 * (abs(learner.range[LOW]) + learner.costs[ARM_COUNT - 1]))


@inline
def span(learner: Record) -> float:
    """0 until rewards have varied."""
    width = learner.range[HIGH] - learner.range[LOW]
    return float(width if width > _rounding(learner) else 0.0)


@kernel
def variation(learner: Record) -> float:
    """The mean size of the difference between successive rewards. Until they vary, prices are all that gives a unit."""
    sums = learner.differences
    if span(learner):  # The rewards that were clipped before the range took them in each rose and fell.
        return float((sums[SIZES] + 2 * (_RANK - 1) * span(learner)) / (sums[COUNT] + 4 * (_RANK - 1)))
    price = max(learner.costs[ARM_SHAPE[1]], 1e-30)
    return float(learner.hyper.assumed_variation * price * _BLOCK / (sums[COUNT] + _BLOCK))


@inline
def turn_variance(learner: Record) -> float:
    """Von Neumann's estimate, from successive differences."""
    sums = learner.differences
    return float(max(sums[SQUARES] / max(2.0 * sums[COUNT], 1.0), variation(learner) ** 2))


@kernel
def winsorised(learner: Record, reward: float) -> tuple[float, float]:
    """Take in a reward before prices. Return it clipped to the range, or NaN if there is no range yet.

    Also return what was clipped from the two earlier extremes, where this reward has shown that they recur.
    """
    bounds, sums, restored = learner.range, learner.differences, 0.0
    for side in (LOW, HIGH):
        extremes, value = learner.extremes[side], reward
        for rank in range(_RANK):
            if rank >= learner.block_length or (value < extremes[rank] if side == LOW else value > extremes[rank]):
                extremes[rank], value = value, extremes[rank]
    learner.block_length += 1.0
    if learner.block_length >= 2 * _RANK - 1:
        low, high, ends = learner.extremes[LOW, -1], learner.extremes[HIGH, -1], learner.block_length >= _BLOCK
        # A range that is far too wide for a whole block is from a burst of stray rewards, or in other units.
        if sums[COUNT] == 0.0 or (ends and _rounding(learner) < high - low < span(learner) / 8):
            bounds[LOW], bounds[HIGH], learner.last_reward = low, high, low
            sums[COUNT] = sums[SIZES] = sums[SQUARES] = 0.0
        restored = (_RANK - 1) * (min(low - bounds[LOW], 0.0) + max(high - bounds[HIGH], 0.0))
        bounds[LOW], bounds[HIGH] = min(bounds[LOW], low), max(bounds[HIGH], high)
        learner.block_length *= not ends
    elif sums[COUNT] == 0.0:
        return math.nan, 0.0
    clipped = min(max(reward, bounds[LOW]), bounds[HIGH])
    difference, learner.last_reward = clipped - learner.last_reward, clipped
    sums[COUNT] += 1.0
    sums[SIZES] += abs(difference)
    sums[SQUARES] += difference * difference
    return float(clipped), float(restored)
