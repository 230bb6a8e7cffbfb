"""Linear Thompson sampling (Agrawal and Goyal, 2013): draw each arm's θ·x from its posterior, and take the highest."""

from bearsword.bandits.kind import Kind, learner_record
from bearsword.bandits.linear import FIELDS, LEARNED, LinearSettings, best_arm, update
from bearsword.kernels import Array, Record, inline


@inline
def select(learner: Record, context: Array) -> int:
    return best_arm(learner, context, True)


KIND = Kind(learner_record(**FIELDS), select, update, settings=LinearSettings, learned=(*LEARNED,), contextual=True)
