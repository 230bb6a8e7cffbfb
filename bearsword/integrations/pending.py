"""The search by words of the notes that the store does not have yet."""

from collections.abc import Sequence
from typing import NamedTuple

from bearsword.memory.ranking import Bm25
from bearsword.support.bounded import Bounded

KEPT_USERS, KEPT_CHARACTERS = 100, 10_000
"""Whose indexes are kept between turns, and the most text in one. With its stems, that much takes up to 1 MB."""


class _Indexed(NamedTuple):
    texts: Sequence[str]
    bm25: Bm25


class PendingSearch:
    """A user's pending notes mostly grow by one a turn, so a turn adds to the index that the turn before it left."""

    def __init__(self) -> None:
        self._kept = Bounded[str, _Indexed](KEPT_USERS)

    def matches(self, user: str, texts: Sequence[str], queries: Sequence[str]) -> list[int]:
        """The places of the texts that match each query in turn, best first."""
        kept = self._kept.pop(user, None)  # Taken out, so that no other thread has it meanwhile.
        known, index = kept if kept and kept.texts == texts[: len(kept.texts)] else ((), Bm25())
        for place in range(len(known), len(texts)):
            index.add(place, texts[place])
        places = [place for query in queries if query for place in index.best(query, len(texts))]
        if sum(map(len, texts)) <= KEPT_CHARACTERS:
            self._kept[user] = _Indexed(texts, index)
        return places

    def clear(self) -> None:
        self._kept.clear()
