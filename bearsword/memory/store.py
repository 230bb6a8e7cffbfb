"""Notes in SQLite, in memory or in a file."""

import base64
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random
from typing import Any

from bearsword.errors import UserError
from bearsword.memory.notes import FIRST_ID, MAX_NOTES, MAX_TEXT, MAX_TITLE, READ_ONLY_IDS, Note, note_id
from bearsword.tools import ToolError

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"BeSw")

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS notes (
    id INTEGER PRIMARY KEY, title TEXT NOT NULL, text TEXT NOT NULL, modified INTEGER NOT NULL,
    accesses INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS notes_by_time ON notes (modified);
CREATE TABLE IF NOT EXISTS vectors (digest TEXT PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS counters AS SELECT 0 AS clock, {FIRST_ID} AS next_id, 0 AS notes;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""

Snapshot = dict[str, Any]


class NoteStore:
    """Methods take ids in any form that `note_id` reads, and raise `ToolError` where a model could mend the call."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = None if path is None else Path(path)
        self._db = _connect(self.path)
        self._on_copy = False
        self._clock, self._clock_read_at = 0, -1
        self.generation = 0
        """Rises whenever the whole content is replaced, which tells an index to start again."""

    def __len__(self) -> int:
        return self._counter("notes")

    def __contains__(self, written: int | str) -> bool:
        try:
            self.get(written)
        except ToolError:
            return False
        return True

    def __iter__(self) -> Iterator[Note]:
        return iter(self._select("ORDER BY id"))

    @property
    def clock(self) -> int:
        """The number of changes so far."""
        if self.path or self._db.in_transaction:  # Another process may write, or this change be rolled back.
            return self._counter("clock")
        if self._clock_read_at != self._db.total_changes:  # Watchers ask ten times a turn.
            self._clock, self._clock_read_at = self._counter("clock"), self._db.total_changes
        return self._clock

    def ids(self) -> list[int]:
        return [row[0] for row in self._db.execute("SELECT id FROM notes ORDER BY id")]

    def get(self, written: int | str) -> Note:
        """A note, without counting an access."""
        number = note_id(written)
        for note in self._select("WHERE id = ?", number):
            return note
        raise ToolError(f"There is no note memory:{number}. List or search the notes to find an id.")

    def read(self, written: int | str) -> Note:
        """A note, counting an access."""
        note = self.get(written)
        self._db.execute("UPDATE notes SET accesses = accesses + 1 WHERE id = ?", (note.id,))
        return note._replace(accesses=note.accesses + 1)

    def recent(self, count: int) -> list[Note]:
        return self._select("ORDER BY modified DESC LIMIT ?", count)

    def changed_since(self, clock: int) -> list[Note]:
        return self._select("WHERE modified > ? ORDER BY modified", clock)

    def sample(self, count: int, rng: Random) -> list[Note]:
        ids = self.ids()
        return [self.get(number) for number in rng.sample(ids, min(count, len(ids)))]

    def new(self, title: str, text: str) -> Note:
        with self._change() as now:
            if len(self) >= MAX_NOTES:
                raise ToolError(f"The store is full at {MAX_NOTES:,} notes. Delete one first.")
            number = self._counter("next_id")
            if number in READ_ONLY_IDS:
                number = READ_ONLY_IDS.stop
            self._db.execute("UPDATE counters SET next_id = ?, notes = notes + 1", (number + 1,))
            return self._put(_checked(Note(number, title, text, now, 0)))

    def update(self, written: int | str, text: str, title: str | None = None) -> Note:
        with self._change() as now:
            note = self._writable(written)
            return self._put(_checked(note._replace(title=title or note.title, text=text, modified=now)))

    def append(self, written: int | str, text: str) -> Note:
        """Add `text` on a line of its own."""
        with self._change() as now:
            note = self._writable(written)
            joined = f"{note.text}\n{text}" if note.text else text
            return self._put(_checked(note._replace(text=joined, modified=now)))

    def delete(self, written: int | str) -> Note:
        with self._change():
            note = self._writable(written)
            self._db.execute("DELETE FROM notes WHERE id = ?", (note.id,))
            self._db.execute("UPDATE counters SET notes = notes - 1")
            return note

    def install(self, number: int, title: str, text: str) -> Note:
        """Set a read-only note. This is for the host: no tool calls it."""
        if number not in READ_ONLY_IDS:
            raise UserError(f"A read-only note has an id from 9000 to 9999, but got {number}.")
        existing = self._select("WHERE id = ?", number)
        if existing and (existing[0].title, existing[0].text) == (title, text):
            return existing[0]
        with self._change() as now:
            self._db.execute("UPDATE counters SET notes = notes + ?", (number not in self,))
            return self._put(Note(number, title, text, now, 0))

    def vector(self, digest: str) -> bytes | None:
        """A saved embedding, so that a file's notes are embedded once."""
        row = self._db.execute("SELECT vector FROM vectors WHERE digest = ?", (digest,)).fetchone()
        return None if row is None else bytes(row[0])

    def save_vectors(self, vectors: Iterable[tuple[str, bytes]]) -> None:
        with self._transaction():
            self._db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors)

    def snapshot(self) -> Snapshot:
        """The whole state, as JSON values."""
        vectors = self._db.execute("SELECT digest, vector FROM vectors ORDER BY digest")
        return {
            "clock": self.clock,
            "next_id": self._counter("next_id"),
            "notes": [list(note) for note in self],
            "vectors": {digest: base64.b64encode(vector).decode() for digest, vector in vectors},
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Replace the whole state."""
        vectors = ((digest, base64.b64decode(vector)) for digest, vector in snapshot["vectors"].items())
        counters = (snapshot["clock"], snapshot["next_id"], len(snapshot["notes"]))
        with self._transaction():
            self._db.execute("DELETE FROM notes")
            self._db.execute("DELETE FROM vectors")
            self._db.executemany("INSERT INTO notes VALUES (?, ?, ?, ?, ?)", snapshot["notes"])
            self._db.executemany("INSERT INTO vectors VALUES (?, ?)", vectors)
            self._db.execute("UPDATE counters SET clock = ?, next_id = ?, notes = ?", counters)
        self.generation += 1

    def rewind(self, snapshot: Mapping[str, Any]) -> None:
        """Go back to `snapshot` on a copy in memory, so that replaying a tape leaves the file alone."""
        if self.path and not self._on_copy:
            self._db.close()
            self._db, self._on_copy = _connect(None), True
        self.restore(snapshot)

    def catch_up(self) -> bool:
        """Return from the copy to the file. False, changing nothing, where the file has changes that the copy lacks."""
        if not self._on_copy:
            return True
        with closing(NoteStore(self.path)) as file:
            if file.clock > self.clock or (file.clock == self.clock and _contents(file) != _contents(self)):
                return False
        state = self.snapshot()
        self._db.close()
        self._db, self._on_copy = _connect(self.path), False
        self.restore(state)
        return True

    def close(self) -> None:
        self._db.close()

    def _select(self, clause: str, *values: int) -> list[Note]:
        return list(map(Note._make, self._db.execute(f"SELECT * FROM notes {clause}", values)))

    def _counter(self, name: str) -> int:
        return int(self._db.execute(f"SELECT {name} FROM counters").fetchone()[0])

    def _writable(self, written: int | str) -> Note:
        note = self.get(written)
        if note.read_only:
            raise ToolError(f"{note.name} is read-only. Write a new note instead.")
        return note

    def _put(self, note: Note) -> Note:
        self._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?)", note)
        return note

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    @contextmanager
    def _change(self) -> Iterator[int]:
        """One atomic change. Yields its logical time."""
        with self._transaction():
            self._db.execute("UPDATE counters SET clock = clock + 1")
            yield self.clock


def _contents(store: NoteStore) -> list[tuple[int, str, str]]:
    return [(note.id, note.title, note.text) for note in store]


def _checked(note: Note) -> Note:
    if len(note.title) > MAX_TITLE:
        raise ToolError(f"A title holds {MAX_TITLE} characters at most, but got {len(note.title):,}. Shorten it.")
    if len(note.text) > MAX_TEXT:
        raise ToolError(f"A note holds {MAX_TEXT:,} characters at most, but got {len(note.text):,}. Split it in two.")
    return note._replace(title=" ".join(note.title.split()))


def _connect(path: Path | None) -> sqlite3.Connection:
    try:
        # A run moves between threads from turn to turn, but is never on two at once.
        db = sqlite3.connect(path or ":memory:", isolation_level=None, check_same_thread=False, timeout=30)
        owner, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not tables:
            db.executescript(_SCHEMA)
    except sqlite3.Error as error:
        raise UserError(f"Cannot open {path} as a note store: {error}.") from None
    if tables and (owner, version) != (_APPLICATION_ID, FORMAT):
        db.close()
        found = f"has format {version}" if owner == _APPLICATION_ID else "is another program's database"
        raise UserError(f"{path} {found}. This version reads note stores of format {FORMAT}.")
    return db
