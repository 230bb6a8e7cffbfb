"""Features by name. A learner is told their names when it is built, and looks up those that it watches."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from bearsword.support.errors import UserError
from bearsword.support.kernels import Array, inline, record

Features = tuple[str, ...]

COUNT_CAP = 32
"""A count becomes a feature as its share of this, and 1 above it."""

MEMORY_FEATURES = ("since_read", "since_write", "notes", "context_size", "context_fill", "read_held", "unsaved")
"""Every task with memory has these."""
USUAL_FEATURES = (*MEMORY_FEATURES, "been_here", "armed", "moved", "blocked", "died", "gained", "episode_time")
"""Memory-v0's by default, which a learner of the twelve arms expects unless it is told others."""


class Assumed(tuple[str, ...]):
    """Names that the caller did not give, and so may not have meant."""


# Where each feature that a built-in learner may watch lies in the context, or -1.
PLACES = record(**dict.fromkeys((*USUAL_FEATURES, "question_mark"), np.int64))


@lru_cache(64)
def places_in(features: Features) -> Array:
    return np.array([tuple(features.index(name) if name in features else -1 for name in PLACES.names or ())], PLACES)


def require(needed: Iterable[str], features: Sequence[str], who: str) -> None:
    if lacking := [name for name in needed if name not in features]:
        raise UserError(f"{who} needs the feature {lacking[0]!r}, which this task lacks.")


def named_context(numbers: Array, features: Features, who: str, *, needed: bool) -> Array:
    """The numbers, if they are those that `features` name. A learner that can do without them may get none."""
    if len(numbers) == len(features):
        return numbers
    if needed or (len(numbers) and features and not isinstance(features, Assumed)):
        raise ValueError(
            f"{who} was built for a context of {len(features)} features, but got {len(numbers)} numbers. "
            "Give select() the observation, and make() its `features`."
        )
    return numbers[:0]


@inline
def feature(context: Array, place: int) -> float:
    """0 where the task lacks it."""
    return context[place] if 0 <= place < len(context) else np.float32(0.0)  # type: ignore[return-value]
