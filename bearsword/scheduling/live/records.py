"""What a store keeps: conversations, decisions, and the calls that were made to the learners."""

import re
from dataclasses import dataclass
from typing import NamedTuple

SIDES = ("learner", "baseline")
LEARNER, BASELINE = range(len(SIDES))

FALLBACK = "fallback"
"""The side of a turn that could not be decided, and so does as `each-turn` does."""

TAG_BYTES = 6

STATUSES = ("waiting", "rewarded", "defaulted", "unrewarded")
WAITING, REWARDED, DEFAULTED, UNREWARDED = range(len(STATUSES))


class Decision(NamedTuple):
    """What to do with memory on one turn. Keep its `id` for `done` and `reward`."""

    id: str
    reads: int
    """0 to 3."""
    write: int
    """0 for none, 1 to append, 2 for a summary."""
    arm: int
    side: str
    """Whether the `learner` or the `baseline` has this conversation. It is `fallback` if the database failed."""
    depth: int | None
    """How many notes to search for and give to `pick`, where a read is one search. None for all of the user's."""


@dataclass(slots=True)
class ConversationState:
    number: int
    key: str
    generation: int
    """How many conversations had this name before it."""
    side: int
    share: float
    started: float
    first: int
    """The number of its first decision."""
    last: float
    memory: bytes = b""
    """As it was before the latest turn, which is counted at the next, once the host has said what it did."""
    episode: bytes = b""
    """Its learner's state for it."""
    latest: int = 0
    """The number of its latest decision."""
    arm: int = 0
    exchanges: int = 1
    """That the latest turn put in the context."""
    cleared: bool = False
    """Since the latest turn."""
    notes: int = 0
    turns: int = 0
    reads: int = 0
    writes: int = 0
    ended: bool = False
    end_reward: float | None = None
    user: str | None = None
    """What stands for its user's name, if the host gave one."""
    shadow: bytes | None = None
    """The learner's state for it, where the baseline has it and the learner looks on."""
    period: int = 0
    """That of the setup. A conversation that outlasts its period goes on as a new one."""


@dataclass(slots=True)
class Entry:
    """A decision in the log."""

    number: int
    conversation: int
    key: str
    previous: int
    """The number of the conversation's decision before it, or 0."""
    side: int
    time: float
    arm: int
    capped: bool
    observation: bytes
    probabilities: bytes
    """Of each count of reads, as 32-bit floats. Empty where they are not known."""
    record: bytes
    """What its learner needs back with the reward."""
    cost: float
    teaches: bool
    """Whether its learner still wants a reward for it."""
    status: int = WAITING
    reward: float | None = None
    # The rest are None until the host reports them.
    recalled: bytes | None = None
    """The numbers of the decisions that wrote the notes which it read, or 0 for none, as 64-bit integers."""
    notes: int | None = None
    tokens: float | None = None
    exchanges: int | None = None
    candidates: bytes | None = None
    """What its search found, as records of `CANDIDATE`. For a shadow, `picked` is what the learner would show."""
    check: float = 0.0
    """The probability that it shows all of `each-turn`'s notes, negated if it was not drawn to. 0 if unknown."""
    shadow: bytes | None = None
    """The learner's record, where the baseline has the turn and the learner looks on."""
    replied: bool = False
    tag: str = ""
    """A random part of its id, since a copy of a file or a restored database gives out the same numbers again."""


DECIDE, LEARN, FINISH, SET_UP, GIVE_UP, OBSERVE = range(6)


class Call(NamedTuple):
    """A call to a learner, which other processes repeat on their copies of it. `SET_UP` marks a new setup."""

    kind: int
    side: int = LEARNER
    state: bytes = b""
    """An episode's state, or a decision record."""
    observation: bytes = b""
    more: bytes = b""
    """The text's word codes, the candidates with their use, or the records of the notes that were read."""
    reward: float = 0.0
    """Or a decision's arm plus 1."""
    cost: float = 0.0
    """Or the tokens in a decision's text."""
    flag: int = 0
    """A decision's safeguard, or whether a reward is only the default."""


class Span(NamedTuple):
    start: float
    end: float

    def holds(self, time: float) -> bool:
        return self.start <= time <= self.end


def still_waits(decided: float, now: float, wait: float) -> bool:
    """A decision from far in the future had a wrong clock. If it waited, so would the whole log after it."""
    return -wait < now - decided < wait


def id_of(token: str, tag: str, number: int) -> str:
    """The token is the store's own, so that no other store's ids pass."""
    return f"{token}{tag}-{number}"


def id_pattern(token: str) -> re.Pattern[str]:
    """Its groups are the tag and the number."""
    return re.compile(rf"{token}((?:[0-9a-f]{{{2 * TAG_BYTES}}})?)-(0|[1-9][0-9]{{0,17}})")
