"""One namespace's notes in SQLite, in memory or in a file."""

import base64
import copy
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, Protocol, Self

from bearsword.memory.database import Database
from bearsword.memory.namespaces import DEFAULT_NAMESPACE, checked_name, key_of
from bearsword.memory.notes import FIRST_ID, MAX_NOTES, READ_ONLY_IDS, Change, Note, checked, note_id
from bearsword.memory.structured.tables import TABLES, Row, Table
from bearsword.support.databases import transaction
from bearsword.support.errors import UserError
from bearsword.tools import ToolError

Snapshot = dict[str, Any]
Read = Callable[[str, Sequence[object], Callable[[], Any]], Any]
"""Makes a read, or answers it from a tape in JSON values. `NoteStore.query` is one, but tapes only a file's reads."""

_NOTES = "SELECT id, title, text, modified, accesses FROM notes WHERE namespace = ?"
_COUNTER = "SELECT coalesce((SELECT value FROM counters WHERE key = ? AND name = '{}'), {})"
_COUNT_ACCESS = "UPDATE notes SET accesses = accesses + 1 WHERE namespace = ? AND id = ?"
_CONTENT_TABLES = ("notes", *(table.name for table in TABLES))

# Tapes hold the names of these counters and queries.
_COUNTERS = {
    "count": _COUNTER.format("notes", 0),
    "clock": _COUNTER.format("clock", 0),
    "next_id": _COUNTER.format("next_id", FIRST_ID),
    "forgettings": _COUNTER.format("forgettings", 0),
}
_QUERIES = {
    "ids": "SELECT id FROM notes WHERE namespace = ? ORDER BY id",
    "accesses": "SELECT accesses, count(*) FROM notes WHERE namespace = ? AND (id < ? OR id >= ?)"
    " GROUP BY accesses ORDER BY accesses",
    "all": f"{_NOTES} ORDER BY id",
    "note": f"{_NOTES} AND id = ?",
    "nth": f"{_NOTES} ORDER BY id LIMIT 1 OFFSET ?",
    "recent": f"{_NOTES} ORDER BY modified DESC LIMIT ?",
    "changed_since": f"{_NOTES} AND modified > ? ORDER BY modified",
}


class Journal(Protocol):
    """Stands between a store and its database, to record each operation or to answer in its place."""

    def read(self, what: str, arguments: Sequence[object], fetch: Callable[[], Any]) -> Any: ...

    def write(self, what: str, arguments: Sequence[object], change: Callable[[], list[Change]]) -> list[Change]: ...

    def change(self, what: str, arguments: Sequence[object], make: Callable[[], Any]) -> Any: ...


class Receipt(NamedTuple):
    """A writer's latest write. It is saved in the same transaction, so it says for certain whether that was made."""

    number: int
    record: bytes
    """Empty once something has been forgotten."""


class NoteStore:
    """Methods take ids in any form that `note_id` reads, and raise `ToolError` where a model could repair the call."""

    def __init__(self, path: str | Path | None = None, *, namespace: str = DEFAULT_NAMESPACE) -> None:
        self.namespace = checked_name(namespace)
        self._key = key_of(namespace)
        self.path = None if path is None else Path(path)
        self._database = Database(self.path)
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
    def db(self) -> sqlite3.Connection:
        """For the code of the `TABLES`, which must keep to `namespace`, and write only within `transaction`."""
        return self._database.for_reading()

    @property
    def is_shared(self) -> bool:
        """Whether the notes can change other than through this object."""
        return self._on_file or self.journal is not None

    @property
    def clock(self) -> int:
        """The number of changes so far."""
        if self.is_shared or (db := self.db).in_transaction:  # This change may yet be rolled back.
            return self._counter("clock")
        if self._clock_read_at != db.total_changes:  # Watchers ask ten times a turn.
            self._clock, self._clock_read_at = self._counter("clock"), db.total_changes
        return self._clock

    @property
    def next_id(self) -> int:
        """No note has had this id or a higher one, but for those that are read-only."""
        return self._counter("next_id")

    @property
    def forgettings(self) -> int:
        """Rises whenever anyone forgets something here, which tells an index of a table to start again."""
        return self._counter("forgettings")

    def namespaces(self) -> list[str]:
        """The file's namespaces that hold something. This is for the host: no tool calls it."""
        query = " UNION ".join(f"SELECT DISTINCT namespace FROM {table}" for table in _CONTENT_TABLES)
        return sorted(name for (name,) in self.db.execute(query))

    def sibling(self, namespace: str) -> Self:
        """Another namespace on the same connection, so that one transaction can cover both. Close only one of them."""
        other = copy.copy(self)
        other.namespace, other._key = checked_name(namespace), key_of(namespace)
        other.journal, other.listeners, other._clock_read_at = None, [], -1
        return other

    def counts(self) -> Counter[str]:
        """How many rows the namespace has in each table that holds any."""
        query = "SELECT count(*) FROM {} WHERE namespace = ?"
        return +Counter({table: self._execute(query.format(table)).fetchone()[0] for table in _CONTENT_TABLES})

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
            db = self._database.for_writing()
            knew_clock = self._clock_read_at == db.total_changes
            db.execute(_COUNT_ACCESS, (self.namespace, note.id))  # One statement needs no transaction.
            self._clock_read_at = db.total_changes if knew_clock else -1  # The clock does not tick for this.
            return []

        if self.journal:
            self.journal.write("access", [note.id], count)
        else:
            count()
        return Note(note.id, note.title, note.text, note.modified, note.accesses + 1)

    def recent(self, count: int) -> list[Note]:
        """The notes that changed last, newest first."""
        return self._select("recent", count)

    def changed_since(self, clock: int) -> list[Note]:
        return self._select("changed_since", clock)

    def sample(self, count: int, rng: Random) -> list[Note]:
        size = len(self)
        return [note for place in rng.sample(range(size), min(count, size)) for note in self._select("nth", place)]

    def new(self, title: str, text: str) -> Note:
        """Save a note under the next id, and return it."""

        def add() -> list[Change]:
            self._require_capacity(1)
            number = self.next_id
            if number in READ_ONLY_IDS:
                number = READ_ONLY_IDS.stop
            self._set_counters({"next_id": number + 1})
            return [self._replace(None, checked(Note(number, title, text, 0, 0)))]

        return self._write("new", [title, text], add)[0].note

    def update(self, written: int | str, text: str, title: str | None = None) -> Note:
        """Replace a note's text, and its title if one is given."""

        def rewrite(note: Note) -> Note:
            return note._replace(title=title or note.title, text=text)

        return self._edit("update", written, [text, title], rewrite)

    def append(self, written: int | str, text: str) -> Note:
        """Add `text` on a line of its own."""

        def lengthen(note: Note) -> Note:
            return note._replace(text=f"{note.text}\n{text}" if note.text else text)

        return self._edit("append", written, [text], lengthen)

    def delete(self, written: int | str) -> Note:
        """Remove a note. Its vectors, triples and pictures stay: `forget` removes those too."""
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

    def take_in(self, notes: Sequence[Note], next_id: int) -> None:
        """Add notes that come with their ids, which are unused here and below `next_id`. This is for the host."""
        with self.transaction():
            self._require_capacity(len(notes))
            for note in notes:
                self._replace(None, checked(note))
            self._set_counters({"next_id": next_id})

    def undo(self, changes: Sequence[Change]) -> None:
        """Reverse changes to different notes. A note that has changed again since stays as it is."""

        def reverse() -> list[Change]:
            latest = ((change, self._find(change.note.id)) for change in changes)
            return [self._replace(now, change.before) for change, now in latest if change.led_to(now)]

        self._write("undo", [change.note.id for change in changes], reverse)

    def vector(self, digest: str) -> bytes | None:
        """A saved embedding, so that a file's notes are embedded once."""
        row = self._execute("SELECT vector FROM vectors WHERE namespace = ? AND digest = ?", digest).fetchone()
        return None if row is None else bytes(row[0])

    def save_vectors(self, embedder: str, vectors: Iterable[tuple[str, bytes]]) -> None:
        with self.transaction():
            self._execute("INSERT OR IGNORE INTO embedders VALUES (?, ?)", embedder)
            self._insert_vectors(vectors)

    def receipt(self, writer: str) -> Receipt:
        """Its number is 0 where this writer has made no write here."""
        row = self._execute("SELECT number, record FROM receipts WHERE namespace = ? AND writer = ?", writer).fetchone()
        return Receipt(*row) if row else Receipt(0, b"")

    def save_receipt(self, writer: str, receipt: Receipt) -> None:
        with self.transaction():
            self._execute("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?)", writer, *receipt)

    def query(self, what: str, arguments: Sequence[object], fetch: Callable[[], Any]) -> Any:
        """A read, which the journal may answer in JSON values."""
        return self.journal.read(what, arguments, fetch) if self.journal else fetch()

    def change(self, what: str, arguments: Sequence[object], make: Callable[[], Any]) -> Any:
        """A write to the `TABLES`, made whole, which the journal may answer in JSON values."""
        atomically = self.transaction()(make)
        return self.journal.change(what, arguments, atomically) if self.journal else atomically()

    def take_id(self, kind: str) -> int:
        """1, then 2, and so on for each kind, and never one twice. Call it within a transaction."""
        self.add_to_counter(kind, 1)
        return self.last_id(kind)

    def last_id(self, kind: str) -> int:
        query = "SELECT coalesce(max(value), 0) FROM counters WHERE key = ? AND name = ?"
        return int(self.db.execute(query, (self._key, kind)).fetchone()[0])

    def add_to_counter(self, name: str, amount: int) -> None:
        statement = "INSERT INTO counters VALUES (?1, ?2, ?3) ON CONFLICT (key, name) DO UPDATE SET value = value + ?3"
        self.db.execute(statement, (self._key, name, amount))

    def rows(self, table: Table) -> list[Row]:
        return table.rows(self.db, self.namespace)

    def snapshot(self) -> Snapshot:
        """All that the namespace holds, as JSON values."""
        vectors = self._execute("SELECT digest, vector FROM vectors WHERE namespace = ? ORDER BY digest")
        counters = self.db.execute("SELECT name, value FROM counters WHERE key = ?", (self._key,))
        return {
            "clock": self.clock,
            "next_id": self.next_id,
            "notes": [list(note) for note in self],
            "vectors": {digest: base64.b64encode(vector).decode() for digest, vector in vectors},
            "tables": {table.name: self.rows(table) for table in TABLES},
            "counters": {name: value for name, value in counters if name not in ("clock", "next_id", "notes")},
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Replace all that the namespace holds, whoever wrote it."""
        notes = ((self.namespace, *note) for note in snapshot["notes"])
        counters = {"clock": snapshot["clock"], "next_id": snapshot["next_id"], "notes": len(snapshot["notes"])}
        with self.transaction():
            self.clear()
            self.db.executemany("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)", notes)
            self._insert_vectors((digest, base64.b64decode(vector)) for digest, vector in snapshot["vectors"].items())
            for table in TABLES:
                table.put_back(self.db, self.namespace, snapshot.get("tables", {}).get(table.name, ()))
            self.db.execute("DELETE FROM counters WHERE key = ?", (self._key,))
            self._set_counters(snapshot.get("counters", {}) | counters)
        self.generation += 1

    def clear(self) -> None:
        """Delete all that the namespace holds, as one change. Its ids stay used."""
        with self.transaction():
            for table in (*_CONTENT_TABLES, "vectors", "embedders"):
                self._execute(f"DELETE FROM {table} WHERE namespace = ?")
            self._set_counters({"notes": 0})
            self.add_to_counter("clock", 1)

    def use_file(self, on_file: bool) -> None:
        """Leave the file for an empty store in memory, or go back to it. A store with no file stays as it is."""
        if self.path and on_file != self._on_file:
            self._database.close()
            self._database, self._on_file = Database(self.path if on_file else None), on_file
            self._clock_read_at = -1
            self.generation += 1

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and no other writer in between."""
        db = self._database.for_writing()
        with nullcontext() if db.in_transaction else transaction(db):
            yield

    @contextmanager
    def at_one_moment(self) -> Iterator[None]:
        """For several reads with no change in between. Unlike `transaction`, it needs no right to write."""
        db = self.db
        db.execute("SAVEPOINT reading")
        try:
            yield
        finally:
            db.execute("RELEASE reading")

    def close(self) -> None:
        self._database.close()

    def _execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        """The statement's first parameter is the namespace."""
        return self.db.execute(statement, (self.namespace, *values))

    def _require_capacity(self, notes: int) -> None:
        if len(self) + notes > MAX_NOTES:
            raise ToolError(f"The store is full at {MAX_NOTES:,} notes. Delete one first.")

    def _insert_vectors(self, vectors: Iterable[tuple[str, bytes]]) -> None:
        rows = ((self.namespace, *vector) for vector in vectors)
        self.db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def _set_counters(self, values: Mapping[str, int]) -> None:
        rows = ((self._key, *counter) for counter in values.items())
        self.db.executemany("INSERT OR REPLACE INTO counters VALUES (?, ?, ?)", rows)

    def _rows(self, what: str, *values: int) -> list[Any]:
        return list(self.query(what, values, lambda: self._execute(_QUERIES[what], *values).fetchall()))

    def _select(self, what: str, *values: int) -> list[Note]:
        return list(map(Note._make, self._rows(what, *values)))

    def _find(self, number: int) -> Note | None:
        return next(iter(self._select("note", number)), None)

    def _counter(self, what: str) -> int:
        return int(self.query(what, (), lambda: self.db.execute(_COUNTERS[what], (self._key,)).fetchall())[0][0])

    def _write(self, what: str, arguments: Sequence[object], change: Callable[[], list[Change]]) -> list[Change]:
        atomically = self.transaction()(change)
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
            return [self._replace(note, edited and checked(edited))]

        return self._write(what, [number, *arguments], change)[0].note

    def _replace(self, before: Note | None, after: Note | None) -> Change:
        """One change, and one tick of the clock."""
        self.add_to_counter("clock", 1)
        if added := (after is not None) - (before is not None):
            self.add_to_counter("notes", added)
        change = Change(before, after and after._replace(modified=self.clock))
        if change.after:
            self._execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?)", *change.after)
        else:
            self._execute("DELETE FROM notes WHERE namespace = ? AND id = ?", change.note.id)
        return change
