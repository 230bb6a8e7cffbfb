"""Follow one conversation through its prompts: where a turn starts, when it is compacted, and what is not yet saved."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from bearsword.bandits.arms import Write
from bearsword.integrations.prompt import ASSISTANT, SUMMARY, SYSTEM, USER, Said

_MARKED_MESSAGES = 64


@dataclass
class Exchange:
    """A user's message, and the replies that came before it."""

    messages: list[Said]
    appended: bool = False


class Arrival(NamedTuple):
    text: str
    compacted: bool
    unsaved: int
    """The turns since the last write, this one included."""


class Due(NamedTuple):
    """What a write is to save."""

    verbatim: list[str]
    to_summarise: list[Said]


class Conversation:
    def __init__(self, context: int) -> None:
        self.refused: deque[str] = deque(maxlen=100)
        """Notes that the store failed to take."""
        self._uncovered: deque[Exchange] = deque(maxlen=context)
        self.restart()

    def restart(self) -> None:
        self.id: str | None = None
        """That of the latest turn."""
        self.notes: tuple[str, ...] = ()
        self._uncovered.clear()
        self._marks: list[int] = []
        self._summaries: set[int] = set()
        self._turns_held = self._unsaved = 0

    def arrival(self, prompt: Sequence[Said]) -> Arrival | None:
        """None where the prompt only goes on with the latest turn, as it does after a tool call."""
        said = [one for one in prompt if one.role != SYSTEM]
        turns = [at for at, one in enumerate(said) if one.role == USER]
        if not turns:
            return None
        talk = [one for one in said[: turns[-1] + 1] if one.role == USER or (one.role == ASSISTANT and one.text)]
        marks = list(map(hash, talk))
        fresh = talk[_end_of_overlap(self._marks, marks) :]
        if not fresh and turns[-1] < len(said) - 1:
            return None
        summaries = {hash(one) for one in said if one.role == SUMMARY}
        # A window that slides is no compaction: the Scheduler knows of that from `context`.
        compacted = bool(summaries - self._summaries and self._marks) or 2 * len(turns) <= self._turns_held
        self._marks, self._summaries, self._turns_held = marks[-_MARKED_MESSAGES:], summaries, len(turns)
        self._take_in(fresh)
        self._unsaved += 1
        self.id, self.notes = None, ()
        return Arrival(talk[-1].text, compacted, self._unsaved)

    def take(self, write: int) -> Due:
        """What this write covers. No later write will cover it again."""
        if write == Write.NONE:
            return Due([], [])
        exchanges = list(self._uncovered)[-1 if write == Write.APPEND else 0 :]
        verbatim = [exchange.messages[-1].text for exchange in exchanges if not exchange.appended]
        self._unsaved = 0
        for exchange in exchanges:
            exchange.appended = True
        if write == Write.APPEND:
            return Due(verbatim, [])
        self._uncovered.clear()
        return Due(verbatim, [said for exchange in exchanges for said in exchange.messages])

    def _take_in(self, fresh: list[Said]) -> None:
        start = 0
        for end, said in enumerate(fresh, 1):
            if said.role == USER:
                self._uncovered.append(Exchange(fresh[start:end]))
                start = end


def _end_of_overlap(old: Sequence[int], new: Sequence[int]) -> int:
    """Where in `new` the end of `old` fits best. What follows is new, however the start was trimmed or replaced.

    >>> _end_of_overlap([1, 2, 3], [9, 2, 3, 4, 3]), _end_of_overlap([1], [1, 2, 1]), _end_of_overlap([1], [2])
    (3, 1, 0)
    """

    def fit(end: int) -> int:
        pairs = zip(reversed(old), reversed(new[max(end - len(old), 0) : end]), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    return max([0, *(end for end, mark in enumerate(new, 1) if old and mark == old[-1])], key=fit)
