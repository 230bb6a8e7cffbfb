"""The protocol between a host and a learner, and what a host can tell it beside features and rewards.

`decide` returns an arm and a *decision record*. The host keeps the record, and hands it to `learn` with the outcome, at
any later time. Sweeps and the Scheduler are such hosts. `select` and `update` are the simple face of this.

Between the two there may be a second step. Where the arm reads, a host that searches hands the record to `pick` with
what it found, and shows only the notes that were picked. The reply then tells `observe` which were used.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

import numpy as np

from bearsword.bandits.candidates import CANDIDATE, MAX_CANDIDATES, Offer
from bearsword.support.kernels import Array, record

WORD_CODES = 6144
MAX_WORDS = 48
MAX_RECALLED = 10
RECALLABLE_TURNS = 2048
"""In a sweep, a note that is older than this has no provenance."""

# What a task keeps up to date for the loop of a run. A class with `hear` is given a copy.
CLUES = record(
    # Of the coming turn. Until a host has told them, the count is 0 and `has_words` is false.
    has_words=np.bool_,
    word_count=np.int16,
    words=(np.uint16, (MAX_WORDS,)),
    tokens=np.int32,
    searches=np.bool_,  # Whether the task takes `SEARCH`, which fills in the candidates.
    safeguard=np.int8,
    # The one part that the loop writes: the `Offer` of the coming turn's read, and which of its candidates are shown.
    offer=np.int8,
    candidate_count=np.int16,
    candidates=(CANDIDATE, (MAX_CANDIDATES,)),
    # Of the turn just taken: what it cost beyond its arm's price, and how many turns before it each note that it read
    # was written, best note first. 0 stands for a note from elsewhere.
    surcharge=np.float64,
    recalled_count=np.int16,
    recalled=(np.int32, (MAX_RECALLED,)),
    unrewarded=np.bool_,  # Whether the learner is never to be told that turn's reward.
)


class Host(NamedTuple):
    """How memory works where a learner runs."""

    costs: tuple[float, ...] | None = None
    """The price of each arm, if it is known."""
    steps_stay: bool | None = None
    """Whether a read stays in the context after its turn. Unless it is given, so it does where turns have no text."""
    searches: bool = False
    """Whether a read is one search, whose candidates a learner may see."""
    replies: bool = False
    """Whether it may also say which of them a reply used."""
    token_cost: float = 0.0
    """The price of 1,000 tokens of notes."""
    recall: float = 1.0
    """The share of `each-turn`'s use of memory to keep, unless prices and rewards say otherwise."""


UNKNOWN_HOST = Host()


class Safeguard(IntEnum):
    """What a live host will not give up, whatever the rewards say."""

    NONE = 0
    WRITES = 1
    """It saves every message, now or later."""
    RECALL = 2
    """It does that, and its prices are no reason to miss a note."""
    SHADOW = 3
    """It will not even act on the decision, which only says what the learner would have done."""


class Vocabulary(NamedTuple):
    """Words by their codes, the commonest first."""

    words: Mapping[int, str]
    openings: Mapping[int, str]
    features: tuple[tuple[str, str], ...] = ()
    """The learner's name and the user's name for each feature that is in use."""


@dataclass(slots=True)
class Turn:
    """What a learner is told before it decides."""

    features: Array
    """Finite, 32-bit numbers."""
    text: str | None = None
    """None where turns have no text."""
    words: Array | None = None
    """The text's words as 16-bit codes below `WORD_CODES`: the opening word, and then the others once each."""
    episode: Any = b""
    """The learner's own state for this episode, which `decide` may replace. It starts empty."""
    safeguard: int = Safeguard.NONE.value  # Numba is slow to find the type of an enum, and does so in every call.
    tokens: int = 0
    """The length of the text."""


@dataclass(slots=True)
class Outcome:
    """What came of a decision."""

    reward: float
    """After prices."""
    gross: float
    """Before prices."""
    cost: float
    recalled: Sequence[Any] = ()
    """Provenance: the record of the decision that wrote each note which was read, best first. None if it is unknown."""
    imputed: bool = False
    """Whether the reward only stands in for one that never came."""
    arm: int | None = None
    """The one that was played, which may not be the one that was chosen. A user's class is always told it."""


class Policy(Protocol):
    """A learner as a host calls it. Records and episode states are bytes with no text, so a host may store them."""

    costs: Sequence[float]
    """Of each arm, as far as it knows them."""
    offer: Offer
    observes: bool
    """Whether it learns from replies."""

    def decide(self, turn: Turn) -> tuple[int, bytes]:
        """The arm, and the decision record."""

    def pick(self, record: bytes, candidates: Array, texts: Iterable[str], text: str) -> bytes:
        """Set `shown` in records of `CANDIDATE`, and return the record with whatever it keeps of that.

        It learns nothing. This and `observe` are only for `Offer.CANDIDATES`.
        """

    def observe(self, record: bytes, candidates: Array) -> None:
        """Learn from the `use` of the candidates that were shown."""

    def overruled(self, record: bytes, arm: int) -> bytes:
        """The record of a decision in whose place this arm was played."""

    def learn(self, record: bytes, outcome: Outcome) -> None: ...

    def finish(self, episode: bytes, reward: float) -> None:
        """End an episode, with any reward for the whole of it."""


def checked_costs(costs: Any, arms: int) -> tuple[float, ...]:
    try:
        prices = tuple(map(float, costs))
    except (TypeError, ValueError):
        prices = ()
    if len(prices) != arms or not all(math.isfinite(price) and price >= 0 for price in prices):
        raise ValueError(f"costs is a list of {arms} prices, one for each arm and none below 0, not {costs!r:.200}.")
    return prices
