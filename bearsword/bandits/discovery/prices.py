"""What an operation costs and what a new cell is worth, as far as the rewards show."""

import numpy as np

from bearsword.support.kernels import Array, Record, inline, kernel, record

FIRST_COST = 0.1
FIRST_WORTH = 1.0

# The sums for a straight line from a turn's operations to its reward.
_LINE = record(**dict.fromkeys(("n", "x", "y", "xx", "xy", "yy"), np.float64))
# Blocked turns and moves are fitted apart: a blocked turn's reward is often nothing but its costs.
PRICES = record(blocked=_LINE, moved=_LINE, operations=np.float64, found=np.float64, reward=np.float64)

_COST_PRECISION = 400.0  # The prior counts as a measurement to ±0.05.
_WORTH_CELLS = 100.0  # The prior counts as this many cells.


@inline
def add_turn(prices: Record, operations: float, reward: float, found: float, blocked: bool, moved: bool) -> None:
    prices.operations += operations
    prices.found += found
    prices.reward += reward
    if blocked or moved:
        line = prices.blocked if blocked else prices.moved
        line.n += 1.0
        line.x += operations
        line.y += reward
        line.xx += operations * operations
        line.xy += operations * reward
        line.yy += reward * reward


@kernel
def estimate(prices: Record, prior_means: Array) -> tuple[float, float]:
    """The cost and the worth, starting from a prior mean for each."""
    weighted, precision = prior_means[0] * _COST_PRECISION, _COST_PRECISION
    for line in (prices.blocked, prices.moved):
        if line.n > 2.0:
            xx, xy = line.xx - line.x * line.x / line.n, line.xy - line.x * line.y / line.n
            unexplained = max(line.yy - line.y * line.y / line.n - xy * xy / (xx + 1e-9), 0.0)
            variance = (unexplained + 0.1) / (line.n - 1.0)
            weighted -= xy / variance
            precision += xx / variance
    cost = max(weighted / precision, 0.0)
    gain = prices.reward + cost * prices.operations
    return cost, max(gain + prior_means[1] * _WORTH_CELLS, 0.0) / (prices.found + _WORTH_CELLS)
