"""A log's users in batches, so that memory stays bounded, and which of them are for tuning."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from bearsword.tasks.conversation.data import Conversation, Flaw, Logs, halve

History = list[Conversation]

OPENING_TURNS = 16_000
"""Half of this many turns are for tuning. All the others are reported on."""
BATCH_TURNS = 6_000
LONGEST_HISTORY = 4_000
"""In turns. A longer one is cut into periods."""
FEWEST_USERS = 4
"""Of those who return. Tuning takes two, and so does an interval."""
PERIODS = 6

_CHARACTERS_A_TURN = 2_000  # A turn that is longer counts as several, for the sizes above.


@dataclass
class Census:
    users: int = 0
    returning: int = 0
    conversations: int = 0
    turns: int = 0
    replies: int = 0
    cut: int = 0
    """How many users' histories were cut into periods, each of which stands for a user."""
    flaws: Counter[Flaw] = field(default_factory=Counter)

    def add(self, history: History) -> None:
        self.users, self.returning = self.users + 1, self.returning + (len(history) > 1)
        self.conversations += len(history)
        self.turns += turns_of(history)
        self.replies += sum(message.is_reply for talk in history for message in talk.messages)


class Users:
    """Users come in an order that only their names decide, so the opening is a fair sample of them."""

    def __init__(self, logs: Logs, on_share: Callable[[float], None]) -> None:
        """`on_share` is told what share of the log has been given out."""
        self.census, self._logs, self._on_share = Census(), logs, on_share
        self._rest = self._histories()
        opening = _batch(self._rest, OPENING_TURNS, FEWEST_USERS)
        if following := next(self._rest, None):
            self._rest = chain([following], self._rest)
        elif self.census.returning < FEWEST_USERS:
            self.census.cut = sum(len(history) >= 2 * PERIODS for history in opening) or self.census.cut
            opening = [period for history in opening for period in _periods(history)]
        self.opening = opening
        halves = halve(range(len(opening)), lambda user: turns_of(opening[user][1:]), "{:09}".format)
        self.tuning, self._reported = (sorted(users) for users in halves.values())

    def for_tuning(self) -> list[History]:
        return [self.opening[user] for user in self.tuning]

    def for_reporting(self) -> Iterator[tuple[list[int], list[History]]]:
        """Batches, with each user's number. The opening is let go."""
        count, batch, self.opening = len(self.opening), [self.opening[user] for user in self._reported], []
        if batch:
            yield self._reported, batch
        while batch := _batch(self._rest, BATCH_TURNS):
            yield list(range(count, count := count + len(batch))), batch

    def _histories(self) -> Iterator[History]:
        total, done = self._logs.size, 0
        for owner, size in self._logs.owners(shuffled=True):
            for history in self._logs.histories(owner, self.census.flaws):
                self.census.add(history)
                self.census.cut += (turns := turns_of(history)) > LONGEST_HISTORY and len(history) > 1
                yield from _cut(history, -(-turns // LONGEST_HISTORY))
            self._on_share((done := done + size) / total)


def turns_of(history: History) -> int:
    return sum(not message.is_reply for talk in history for message in talk.messages)


def _batch(histories: Iterator[History], turns: int, fewest: int = 1) -> list[History]:
    batch = []
    for history in histories:
        batch.append(history)
        characters = sum(len(message.text) for talk in history for message in talk.messages)
        turns -= max(turns_of(history), characters // _CHARACTERS_A_TURN)
        if turns <= 0 and len(batch) >= fewest:
            break
    return batch


def _periods(history: History) -> list[History]:
    return _cut(history, PERIODS if len(history) >= 2 * PERIODS else 1)


def _cut(history: History, count: int) -> list[History]:
    size = len(history)
    parts = (history[size * part // count : size * (part + 1) // count] for part in range(count))
    return [part for part in parts if part]
