"""What a host can tell a learner beside features and rewards: prices, the turn's words, and which notes a read found.

An informed learner keeps a *thread* for each conversation and gives a *ticket* for each decision. Both are small
records that hold no text, so a host may store them, and bring the ticket back whenever the reward comes.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from bearsword.support.kernels import Array, Record, record

WORD_CODES = 6144
MAX_WORDS = 48
MAX_RECALLED = 10

CLUES = record(
    # Of the coming turn. Until a host has told them, the count is 0 and `has_words` is false.
    has_words=np.bool_,
    word_count=np.int16,
    words=(np.uint16, (MAX_WORDS,)),
    # Of the turn just taken: what it cost beyond its arm's price, and how many turns before it each note that it read
    # was written, best note first. 0 stands for a note from elsewhere.
    surcharge=np.float64,
    recalled_count=np.int16,
    recalled=(np.int32, (MAX_RECALLED,)),
)


class Host(NamedTuple):
    """How memory works where a learner runs."""

    costs: tuple[float, ...] | None = None
    """The price of each arm, if it is known."""
    steps_stay: bool | None = None
    """Whether a read stays in the context after its turn. Unless it is given, so it does where turns have no text."""


UNKNOWN_HOST = Host()


class Safeguard(IntEnum):
    """What a live host will not give up, whatever the rewards say."""

    NONE = 0
    WRITES = 1
    """It saves every message, now or later."""
    RECALL = 2
    """It does that, and its prices are no reason to miss a note."""


class Vocabulary(NamedTuple):
    """Words by their codes, the commonest first."""

    words: Mapping[int, str]
    openings: Mapping[int, str]
    features: tuple[tuple[str, str], ...] = ()
    """The learner's name and the user's name for each feature that is in use."""


@dataclass(frozen=True)
class Informed:
    thread: np.dtype[Any]
    ticket: np.dtype[Any]
    """Its field `read_chances` has the probabilities with which 0 to 3 reads were drawn."""
    meet: Callable[[Array, tuple[str, ...], Host], bool]
    """Readies a new learner for these features and this host. Returns whether it can use them."""
    hear: Callable[[Record, Record], None]
    """Takes `CLUES`, for `select` and `update` to use."""
    decide: Callable[[Record, Record, Array, Array, bool, Record, int], int]
    """Given the thread, the context, the words, whether those are known, the ticket to fill, and a `Safeguard`."""
    learn: Callable[[Record, Record, float, float, Array, Array, bool], None]
    """Given the ticket, the reward before prices, the charge, tickets, the places among them of those recalled, and
    whether the reward only stands in for one that never came."""
    finish: Callable[[Record, Record, float], None]
    """Ends a thread, with any reward for the whole of it."""
    is_sound_thread: Callable[[Record], bool]
    is_sound_ticket: Callable[[Record], bool]
    """Whether one that was stored can be used. Kernels check no index."""


@runtime_checkable
class Hearing(Protocol):
    """A learner that the loop of a run gives its clues to, if it `is_informed`."""

    is_informed: bool

    def hear(self, clues: Array) -> None: ...


def checked_costs(costs: Any, arms: int) -> tuple[float, ...]:
    try:
        prices = tuple(map(float, costs))
    except (TypeError, ValueError):
        prices = ()
    if len(prices) != arms or not all(math.isfinite(price) and price >= 0 for price in prices):
        raise ValueError(f"costs is a list of {arms} prices, one for each arm and none below 0, not {costs!r:.200}.")
    return prices
