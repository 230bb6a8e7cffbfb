"""Every arm equally often, at random. It is the score's zero."""

from bearsword.bandits.kind import Kind, learner_record
from bearsword.support.chance import below
from bearsword.support.kernels import Array, Record, inline


@inline
def select(learner: Record, context: Array) -> int:
    learner.probability = 1.0 / learner.arms
    return below(learner.stream, learner.arms)


KIND = Kind.simple(learner_record(), select)
