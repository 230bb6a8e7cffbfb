"""Linear Thompson sampling (Agrawal and Goyal, 2013): draw each arm's θ·x from its posterior, and take the highest."""

from bearsword.bandits.kind import TurnView
from bearsword.bandits.linear import best_arm, linear_kind
from bearsword.support.kernels import Record, inline


@inline
def decide(learner: Record, turn: TurnView, decision: Record) -> int:
    return best_arm(learner, turn.context, True)


KIND = linear_kind(decide)
