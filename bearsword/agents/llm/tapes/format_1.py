"""What a tape of format 1 needs in order to replay.

It starts with a copy of the whole store, and holds no search results. So its run is played again on that copy, in
memory, with the searches that it was made with.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, Self

from bearsword.memory.notes import Change, Note, fold
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore, Snapshot
from bearsword.memory.vectors import Key, Near, VectorTable
from bearsword.memory.words import Query, Term, is_short, tidy, whole_word

_TOKEN = re.compile(r'\(-?\d+, *-?\d+\)|"[^"]*"|[()]|[^\s()"]+')


class _LiteralQuery(Query):
    """Punctuation and accents must match."""

    @staticmethod
    def form(text: str) -> str:
        return tidy(fold(text).replace("’", "'"))

    @classmethod
    def readings(cls, text: str) -> Iterator[Self]:
        yield cls(text)

    def _split(self, text: str) -> list[str]:
        return _TOKEN.findall(text.replace("（", "(").replace("）", ")"))

    def _read(self, written: str) -> Term:
        pattern = whole_word(written) if is_short(written) else re.escape(written)
        return Term(written.split(), re.compile(pattern))


class FirstSearcher(Searcher):
    """A note has one vector, of its start. Ties stay in the order of the table's rows."""

    _query = _LiteralQuery

    def spread(self, ids: Iterable[int] | None = None) -> float:
        """The order in which the notes are added up shows in a reward's last digit."""
        return super().spread(self._watcher.notes if ids is None else ids)

    def _passages(self, text: str) -> list[str]:
        return [text]

    def _spelled(self, text: str) -> str:
        return text

    def _nearest(self, table: VectorTable[Key], query: str, count: int, tie: Callable[[Key], Any]) -> list[Near[Key]]:
        return super()._nearest(table, query, count, lambda key: 0)


class Copy:
    """Puts a store on the tape's copy until `leave`."""

    def __init__(self, store: NoteStore, start: Snapshot) -> None:
        self._store, self._start = store, start
        self._history: list[Change] = []
        store.use_file(False)
        store.restore(start)
        store.listeners.append(self._history.append)

    def bring_file_along(self) -> bool:
        """Make the file hold the run's notes. False, changing nothing, where that could cost someone else theirs."""
        if self._store.path is None:
            return True
        with closing(NoteStore(self._store.path, namespace=self._store.namespace)) as file, file.transaction():
            theirs, ours = _contents(file), _contents(self._store)
            if theirs != ours and theirs == self._as_of(file.clock):
                file.restore(self._store.snapshot())
                return True
            # Others may have added notes since, and added to notes.
            return all(theirs.get(number, "").startswith(text) for number, text in ours.items())

    def leave(self) -> None:
        self._store.listeners.remove(self._history.append)
        self._store.use_file(True)

    def _as_of(self, clock: int) -> dict[int, str] | None:
        """What the run had left in the store at that time, if it was running then."""
        changes = clock - self._start["clock"]
        if changes not in range(len(self._history) + 1):
            return None
        notes: dict[int, Note | None] = {row[0]: Note(*row) for row in self._start["notes"]}
        notes |= {change.note.id: change.after for change in self._history[:changes]}
        return _contents(filter(None, notes.values()))


def _contents(notes: Iterable[Note]) -> dict[int, str]:
    return {note.id: str(note) for note in notes}
