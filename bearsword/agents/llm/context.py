"""The last few exchanges of a conversation. An exchange leaves whole, so a call is never parted from its result."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bearsword.agents.llm.messages import Message
from bearsword.memory.notes import Note


class Exchange(NamedTuple):
    messages: Sequence[Message]
    weight: int = 1
    """How many exchanges it counts as. One reply that reads three notes counts as three."""
    notes: Sequence[Note] = ()
    """The notes that it shows in full."""


class Context:
    def __init__(self, size: int, exchanges: Iterable[Exchange] = (), summary: str = "") -> None:
        self.size = size
        self.summary = summary
        self._exchanges = deque(exchanges)

    def __len__(self) -> int:
        return len(self._exchanges)

    def exceeds(self, size: int) -> bool:
        return len(self) > 1 and sum(exchange.weight for exchange in self._exchanges) > size

    def add(self, exchange: Exchange) -> None:
        self._exchanges.append(exchange)

    def trim(self, size: int) -> list[Message]:
        """Remove the oldest exchanges until `size` or only one is left, and return their messages."""
        removed: list[Message] = []
        while self.exceeds(size):
            removed += self._exchanges.popleft().messages
        return removed

    def halve(self) -> None:
        for _ in range((len(self) + 1) // 2):
            self._exchanges.popleft()

    def copy(self) -> "Context":
        return Context(self.size, self._exchanges, self.summary)

    def messages(self) -> list[Message]:
        return [message for exchange in self._exchanges for message in exchange.messages]

    def shown_notes(self) -> set[tuple[int, int]]:
        """The id and modified time of each note that is shown in full."""
        return {(note.id, note.modified) for exchange in self._exchanges for note in exchange.notes}
