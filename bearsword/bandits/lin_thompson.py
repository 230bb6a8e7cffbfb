"""Linear Thompson sampling (Agrawal and Goyal, 2013): draw each arm's θ·x from its posterior, and take the highest."""

from bearsword.bandits.linear import best_arm, linear_kind
from bearsword.support.kernels import Array, Record, inline


@inline
def select(learner: Record, context: Array) -> int:
    return best_arm(learner, context, True)


KIND = linear_kind(select)
