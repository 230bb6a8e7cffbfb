"""LinUCB (Li, Chu, Langford and Schapire, 2010): the arm with the highest θ·x + spread·σ·√(xᵀA⁻¹x)."""

from bearsword.bandits.linear import best_arm, linear_kind
from bearsword.support.kernels import Array, Record, inline


@inline
def select(learner: Record, context: Array) -> int:
    return best_arm(learner, context, False)


KIND = linear_kind(select)
