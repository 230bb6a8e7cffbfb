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
        self._weight = sum(exchange.weight for exchange in self._exchanges)

    def __len__(self) -> int:
        return len(self._exchanges)

    @property
    def is_over(self) -> bool:
        return self._weight > self.size and len(self) > 1

    def add(self, exchange: Exchange) -> None:
        self._exchanges.append(exchange)
        self._weight += exchange.weight

    def trim(self, size: int) -> list[Message]:
        """Remove the oldest exchanges until `size` or only one is left, and return their messages."""
        removed: list[Message] = []
        while self._weight > size and len(self) > 1:
            removed += self._pop()
        return removed

    def halve(self) -> None:
        for _ in range((len(self) + 1) // 2):
            self._pop()

    def copy(self) -> "Context":
        return Context(self.size, self._exchanges, self.summary)

    def messages(self) -> list[Message]:
        return [message for exchange in self._exchanges for message in exchange.messages]

    def shown_notes(self) -> set[tuple[int, int]]:
        """The id and modified time of each note that is shown in full."""
        return {(note.id, note.modified) for exchange in self._exchanges for note in exchange.notes}

    def _pop(self) -> Sequence[Message]:
        oldest = self._exchanges.popleft()
        self._weight -= oldest.weight
        return oldest.messages
