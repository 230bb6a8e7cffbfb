"""The two methods that a store needs, and the three that it may have."""

from collections.abc import Awaitable, Iterable
from datetime import datetime
from typing import Protocol

Found = Iterable[
    tuple[object, str] | tuple[object, str, float | None] | tuple[object, str, float | None, datetime | float | None]
]


class Store(Protocol):
    """Any method may be async. Calls come from several threads at once, but one user's writes come one at a time.

    A store may also have `add_many(user, texts)`, which saves a batch in one call and returns the ids;
    `notes(user)`, which lists all of a user's notes as `search` gives them; and `forget(user)`, which deletes them.
    """

    def search(self, user: str, query: str, count: int, /) -> Found | Awaitable[Found]:
        """The id and the text of up to `count` of this user's notes, the best match first.

        A score may follow, higher for a better match, and then the note's time, as a datetime or in Unix seconds.
        """

    def add(self, user: str, text: str, /) -> object:
        """Save a note for this user, and return its id: or a list, if that made several notes or none."""
