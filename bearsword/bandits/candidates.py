"""What a search found, for a learner that picks which notes to show. Searching is cheap, and prompt tokens are not."""

import math
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bearsword.support.kernels import Array, record

MAX_CANDIDATES = 30
CHARACTERS_A_TOKEN = 4
MAX_RECALL = 2.0


class Offer(IntEnum):
    """What a learner's read brings."""

    TOP = 0
    """The best 2, 5 or 10 notes, as its arm says."""
    CANDIDATES = 1
    """Those that it picks of the best `MAX_CANDIDATES`."""
    ALL = 2
    """All of the user's notes, with no search."""


class Use(IntEnum):
    """Whether a reply used a note."""

    UNKNOWN = 0
    """The note was not shown, no reply has come, or the measure cannot judge it."""
    UNUSED = 1
    USED = 2

    @property
    def flag(self) -> bool | None:
        return None if self == Use.UNKNOWN else self == Use.USED


class Candidate(NamedTuple):
    """A note that a search found."""

    rank: int
    """0 for the best match."""
    score: float | None
    """On the store's own scale, higher for a better match. None if the store gives none."""
    tokens: int
    age: float | None
    """In days. None if it is unknown."""
    text: str


# A `Candidate`, for kernels, with NaN for None. The last four start as zeros.
CANDIDATE = record(
    score=np.float64,
    age=np.float64,
    tokens=np.int32,
    shown=np.bool_,  # A pick sets it.
    picked=np.bool_,  # On a check turn, whether it would have been shown on any other.
    decoy=np.bool_,
    use=np.int8,  # The host sets it, once the reply has come.
)


def tokens_in(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_A_TOKEN)


def as_records(candidates: Sequence[Candidate]) -> Array:
    records = np.zeros(len(candidates), CANDIDATE)  # Zeros, so that no stray bytes pad what a host logs.
    for field in ("score", "age", "tokens"):
        records[field] = np.array([getattr(one, field) for one in candidates], float)
    return records


def from_records(records: Array, texts: Iterable[str]) -> list[Candidate]:
    return [
        Candidate(rank, None if math.isnan(score) else score, tokens, None if math.isnan(age) else age, text)
        for rank, ((score, age, tokens, *_), text) in enumerate(zip(records.tolist(), texts, strict=False))
    ]
