"""The two methods of a store."""

from collections.abc import Awaitable, Iterable
from typing import Protocol

Found = Iterable[tuple[object, str]]


class Store(Protocol):
    """Either method may be async. Calls come from several threads at once, but one user's `add`s come in order."""

    def search(self, user: str, query: str, count: int, /) -> Found | Awaitable[Found]:
        """The id and the text of up to `count` of this user's notes, the best match first."""

    def add(self, user: str, text: str, /) -> object:
        """Save a note for this user, and return its id: or a list, if that made several notes or none."""
