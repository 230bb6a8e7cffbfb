"""LinUCB (Li, Chu, Langford and Schapire, 2010): the arm with the highest θ·x + spread·σ·√(xᵀA⁻¹x)."""

from bearsword.bandits.kind import Kind, learner_record
from bearsword.bandits.linear import FIELDS, LEARNED, LinearSettings, best_arm, update
from bearsword.kernels import Array, Record, inline


@inline
def select(learner: Record, context: Array) -> int:
    return best_arm(learner, context, False)


KIND = Kind(learner_record(**FIELDS), select, update, settings=LinearSettings, learned=(*LEARNED,), contextual=True)
