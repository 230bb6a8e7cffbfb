"""Notes in SQLite, in memory or in a file."""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, Protocol

from bearsword.memory.database import FORMAT, UPGRADE, connect, version_of
from bearsword.memory.notes import MAX_NOTES, MAX_TEXT, MAX_TITLE, READ_ONLY_IDS, Change, Note, note_id
from bearsword.support.errors import UserError
from bearsword.tools import ToolError

Snapshot = dict[str, Any]

# Tapes hold these names.
_QUERIES = {
    "count": "SELECT notes FROM counters",
    "clock": "SELECT clock FROM counters",
    "next_id": "SELECT next_id FROM counters",
    "ids": "SELECT id FROM notes ORDER BY id",
    "accesses": "SELECT accesses, count(*) FROM notes WHERE id < ? OR id >= ? GROUP BY accesses ORDER BY accesses",
    "all": "SELECT * FROM notes ORDER BY id",
    "note": "SELECT * FROM notes WHERE id = ?",
    "nth": "SELECT * FROM notes ORDER BY id LIMIT 1 OFFSET ?",
    "recent": "SELECT * FROM notes ORDER BY modified DESC LIMIT ?",
    "changed_since": "SELECT * FROM notes WHERE modified > ? ORDER BY modified",
}


class Journal(Protocol):
    """Stands between a store and its database, to record each operation or to answer in its place."""

    def read(self, what: str, arguments: Sequence[object], fetch: Callable[[], Any]) -> Any: ...

    def write(self, what: str, arguments: Sequence[object], change: Callable[[], list[Change]]) -> list[Change]: ...


class Receipt(NamedTuple):
    """A writer's latest write. It is saved in the same transaction, so it says for certain whether that was made."""

    number: int
    record: bytes


class NoteStore:
    """Methods take ids in any form that `note_id` reads, and raise `ToolError` where a model could mend the call."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = None if path is None else Path(path)
        self._db = connect(self.path)
        self._on_file = self.path is not None
        self._clock, self._clock_read_at = 0, -1
        self.generation = 0
        """Rises whenever the whole content is replaced, which tells an index to start again."""
        self.journal: Journal | None = None
        self.listeners: list[Callable[[Change], None]] = []
        """Told of each change that is made through this object."""

    def __len__(self) -> int:
        return self._counter("count")

    def __contains__(self, written: int | str) -> bool:
        try:
            self.get(written)
        except ToolError:
            return False
        return True

    def __iter__(self) -> Iterator[Note]:
        return iter(self._select("all"))

    @property
    def is_shared(self) -> bool:
        """Whether the notes can change other than through this object."""
        return self._on_file or self.journal is not None

    @property
    def clock(self) -> int:
        """The number of changes so far."""
        if self.is_shared or self._db.in_transaction:  # This change may yet be rolled back.
            return self._counter("clock")
        if self._clock_read_at != self._db.total_changes:  # Watchers ask ten times a turn.
            self._clock, self._clock_read_at = self._counter("clock"), self._db.total_changes
        return self._clock

    def ids(self) -> list[int]:
        return [number for (number,) in self._rows("ids")]

    def accesses(self) -> list[int]:
        """How often each note that is not read-only has been read, least first."""
        tally = self._rows("accesses", READ_ONLY_IDS.start, READ_ONLY_IDS.stop)
        return [accesses for accesses, notes in tally for _ in range(notes)]

    def get(self, written: int | str) -> Note:
        """A note, without counting an access."""
        number = note_id(written)
        if note := self._find(number):
            return note
        raise ToolError(f"There is no note memory:{number}. List or search the notes to find an id.")

    def read(self, written: int | str) -> Note:
        """A note, counting an access."""
        note = self.get(written)

        def count() -> list[Change]:
            self._db.execute("UPDATE notes SET accesses = accesses + 1 WHERE id = ?", (note.id,))
            return []

        self._write("access", [note.id], count)
        return note._replace(accesses=note.accesses + 1)

    def recent(self, count: int) -> list[Note]:
        return self._select("recent", count)

    def changed_since(self, clock: int) -> list[Note]:
        return self._select("changed_since", clock)

    def sample(self, count: int, rng: Random) -> list[Note]:
        size = len(self)
        return [note for place in rng.sample(range(size), min(count, size)) for note in self._select("nth", place)]

    def new(self, title: str, text: str) -> Note:
        def add() -> list[Change]:
            if len(self) >= MAX_NOTES:
                raise ToolError(f"The store is full at {MAX_NOTES:,} notes. Delete one first.")
            number = self._counter("next_id")
            if number in READ_ONLY_IDS:
                number = READ_ONLY_IDS.stop
            self._db.execute("UPDATE counters SET next_id = ?", (number + 1,))
            return [self._replace(None, _checked(Note(number, title, text, 0, 0)))]

        return self._write("new", [title, text], add)[0].note

    def update(self, written: int | str, text: str, title: str | None = None) -> Note:
        def rewrite(note: Note) -> Note:
            return note._replace(title=title or note.title, text=text)

        return self._edit("update", written, [text, title], rewrite)

    def append(self, written: int | str, text: str) -> Note:
        """Add `text` on a line of its own."""

        def lengthen(note: Note) -> Note:
            return note._replace(text=f"{note.text}\n{text}" if note.text else text)

        return self._edit("append", written, [text], lengthen)

    def delete(self, written: int | str) -> Note:
        return self._edit("delete", written, [], lambda note: None)

    def install(self, number: int, title: str, text: str) -> Note:
        """Set a read-only note. This is for the host: no tool calls it."""
        if number not in READ_ONLY_IDS:
            raise UserError(f"A read-only note has an id from 9000 to 9999, but got {number}.")

        def put() -> list[Change]:
            old = self._find(number)
            same = old and (old.title, old.text) == (title, text)
            return [] if same else [self._replace(old, Note(number, title, text, 0, 0))]

        self._write("install", [number, title, text], put)
        return self.get(number)

    def undo(self, changes: Sequence[Change]) -> None:
        """Reverse changes to different notes. A note that has changed again since stays as it is."""

        def reverse() -> list[Change]:
            latest = ((change, self._find(change.note.id)) for change in changes)
            return [self._replace(now, change.before) for change, now in latest if change.led_to(now)]

        self._write("undo", [change.note.id for change in changes], reverse)

    def vector(self, digest: str) -> bytes | None:
        """A saved embedding, so that a file's notes are embedded once."""
        row = self._db.execute("SELECT vector FROM vectors WHERE digest = ?", (digest,)).fetchone()
        return None if row is None else bytes(row[0])

    def save_vectors(self, vectors: Iterable[tuple[str, bytes]]) -> None:
        with self.transaction():
            self._db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors)

    def receipt(self, writer: str) -> Receipt:
        """Its number is 0 where this writer has made no write here."""
        query = "SELECT number, record FROM receipts WHERE writer = ?"
        row = version_of(self._db) == FORMAT and self._db.execute(query, (writer,)).fetchone()
        return Receipt(*row) if row else Receipt(0, b"")

    def save_receipt(self, writer: str, receipt: Receipt) -> None:
        for statement in UPGRADE if version_of(self._db) < FORMAT else ():
            self._db.execute(statement)
        self._db.execute("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?)", (writer, *receipt))

    def snapshot(self) -> Snapshot:
        """Every note and vector, as JSON values."""
        vectors = self._db.execute("SELECT digest, vector FROM vectors ORDER BY digest")
        return {
            "clock": self.clock,
            "next_id": self._counter("next_id"),
            "notes": [list(note) for note in self],
            "vectors": {digest: base64.b64encode(vector).decode() for digest, vector in vectors},
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Replace every note and vector, whoever wrote it."""
        vectors = ((digest, base64.b64decode(vector)) for digest, vector in snapshot["vectors"].items())
        counters = (snapshot["clock"], snapshot["next_id"], len(snapshot["notes"]))
        with self.transaction():
            self._db.execute("DELETE FROM notes")
            self._db.execute("DELETE FROM vectors")
            self._db.executemany("INSERT INTO notes VALUES (?, ?, ?, ?, ?)", snapshot["notes"])
            self._db.executemany("INSERT INTO vectors VALUES (?, ?)", vectors)
            self._db.execute("UPDATE counters SET clock = ?, next_id = ?, notes = ?", counters)
        self.generation += 1

    def use_file(self, on_file: bool) -> None:
        """Leave the file for an empty store in memory, or go back to it. A store with no file stays as it is."""
        if self.path and on_file != self._on_file:
            self._db.close()
            self._db, self._on_file = connect(self.path if on_file else None), on_file
            self._clock_read_at = -1
            self.generation += 1

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and no other writer in between."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def close(self) -> None:
        self._db.close()

    def _rows(self, what: str, *values: int) -> list[Any]:
        def fetch() -> list[Any]:
            return self._db.execute(_QUERIES[what], values).fetchall()

        return list(self.journal.read(what, values, fetch)) if self.journal else fetch()

    def _select(self, what: str, *values: int) -> list[Note]:
        return list(map(Note._make, self._rows(what, *values)))

    def _find(self, number: int) -> Note | None:
        return next(iter(self._select("note", number)), None)

    def _counter(self, what: str) -> int:
        return int(self._rows(what)[0][0])

    def _write(self, what: str, arguments: Sequence[object], change: Callable[[], list[Change]]) -> list[Change]:
        def atomically() -> list[Change]:
            with self.transaction():
                return change()

        changes = self.journal.write(what, arguments, atomically) if self.journal else atomically()
        for made in changes:
            for listener in self.listeners:
                listener(made)
        return changes

    def _edit(
        self, what: str, written: int | str, arguments: list[object], edit: Callable[[Note], Note | None]
    ) -> Note:
        number = note_id(written)

        def change() -> list[Change]:
            note = self.get(number)
            if note.read_only:
                raise ToolError(f"{note.name} is read-only. Write a new note instead.")
            edited = edit(note)
            return [self._replace(note, edited and _checked(edited))]

        return self._write(what, [number, *arguments], change)[0].note

    def _replace(self, before: Note | None, after: Note | None) -> Change:
        """One change, and one tick of the clock."""
        added = (after is not None) - (before is not None)
        self._db.execute("UPDATE counters SET clock = clock + 1, notes = notes + ?", (added,))
        change = Change(before, after and after._replace(modified=self.clock))
        if change.after:
            self._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?)", change.after)
        else:
            self._db.execute("DELETE FROM notes WHERE id = ?", (change.note.id,))
        return change


def _checked(note: Note) -> Note:
    if len(note.title) > MAX_TITLE:
        raise ToolError(f"A title holds {MAX_TITLE} characters at most, but got {len(note.title):,}. Shorten it.")
    if len(note.text) > MAX_TEXT:
        raise ToolError(f"A note holds {MAX_TEXT:,} characters at most, but got {len(note.text):,}. Split it in two.")
    return note._replace(title=" ".join(note.title.split()))
