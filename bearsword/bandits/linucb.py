"""LinUCB (Li, Chu, Langford and Schapire, 2010): the arm with the highest θ·x + spread·σ·√(xᵀA⁻¹x)."""

from bearsword.bandits.kind import TurnView
from bearsword.bandits.linear import best_arm, linear_kind
from bearsword.support.kernels import Record, inline


@inline
def decide(learner: Record, turn: TurnView, decision: Record) -> int:
    return best_arm(learner, turn.context, False)


KIND = linear_kind(decide)
