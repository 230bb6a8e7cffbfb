"""Forgetting for good: afterwards no byte of the file holds the text, or a vector that was made of it.

`NoteStore.delete` only takes a note out of sight. This is for people, and no model's tool calls it. It goes on no tape.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from bearsword.memory.embedders import BUILT_IN
from bearsword.memory.names import NOTE, Name, name_of
from bearsword.memory.notes import FIRST_ID, Note
from bearsword.memory.search import embedded_texts
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.tables import TABLES
from bearsword.memory.vectors import digest_of, spelled_for
from bearsword.support.errors import UserError


def forget(store: NoteStore, names: Iterable[int | str] | int | str) -> Counter[str]:
    """Forget notes, triples and records, such as `memory:1002` and `triple:7`, with all that came from those notes.

    Returns how many rows each table lost. A note that was deleted earlier may be named, as it has left traces.
    """
    wanted, lost = list(map(name_of, [names] if isinstance(names, int | str) else names)), Counter[str]()
    with leaving_no_trace(store):
        for name in wanted:
            deleted = _delete(store, name.table, "id", [name.id])
            if not deleted and not _has_existed(store, name):
                raise UserError(f"There is no {name} in the namespace {store.namespace!r}. Nothing was forgotten.")
            lost[name.table] += deleted
        notes = [name.id for name in wanted if name.kind == NOTE]
        for table in TABLES:
            if table.note_column:  # All at once, since with no index on that column each statement scans the table.
                lost[table.name] += _delete(store, table.name, table.note_column, notes)
        store.add_to_counter("notes", -lost["notes"])
    return +lost


def forget_namespace(store: NoteStore) -> Counter[str]:
    """Forget all that a namespace holds, and its name. Its ids stay used. Returns how many rows each table lost."""
    with leaving_no_trace(store):
        lost = store.counts()
        store.clear()
        store.db.execute("DELETE FROM receipts WHERE namespace = ?", (store.namespace,))
    return lost


@contextmanager
def leaving_no_trace(store: NoteStore) -> Iterator[None]:
    """One transaction, after which nothing is left of any text that the namespace no longer holds."""
    if store.db.in_transaction:
        raise UserError("Forgetting rewrites the whole file, so it cannot be part of a transaction.")
    with store.transaction():
        yield
        _drop_unused_vectors(store)
        store.db.execute("UPDATE receipts SET record = x'' WHERE namespace = ?", (store.namespace,))
        store.add_to_counter("clock", 1)
        store.add_to_counter("forgettings", 1)
    try:
        # Deleting zeroes a row, but not the copies that earlier writes left in the unused parts of pages.
        store.db.execute("VACUUM")
        is_busy = store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.OperationalError as error:
        raise _not_wiped(store, str(error)) from None
    if is_busy:
        raise _not_wiped(store, "another program is reading it")


def _not_wiped(store: NoteStore, cause: str) -> UserError:
    return UserError(f"The change is made, but {store.path} may still hold the old text: {cause}. Do this again.")


def _delete(store: NoteStore, table: str, column: str, numbers: list[int]) -> int:
    statement = f"DELETE FROM {table} WHERE namespace = ? AND {column} IN (SELECT value FROM json_each(?))"
    return store.db.execute(statement, (store.namespace, str(numbers))).rowcount


def _has_existed(store: NoteStore, name: Name) -> bool:
    return FIRST_ID <= name.id < store.next_id if name.kind == NOTE else 0 < name.id <= store.last_id(name.kind)


def _drop_unused_vectors(store: NoteStore) -> None:
    """A vector does not say which note it was made for, so those that stay are found from the texts that stay."""

    def column(query: str) -> list[str]:
        return [value for (value,) in store.db.execute(f"{query} WHERE namespace = ?", (store.namespace,))]

    unused = set(column("SELECT digest FROM vectors"))
    if not unused:
        return
    notes = store.db.execute("SELECT id, title, text, 0, 0 FROM notes WHERE namespace = ?", (store.namespace,))
    texts = {text for row in notes for text in embedded_texts(Note._make(row))}
    texts.update(*(column(f"SELECT {table.embedded} FROM {table.name}") for table in TABLES if table.embedded))
    for embedder in {*BUILT_IN, *column("SELECT name FROM embedders")}:
        unused.difference_update(digest_of(embedder, spelled_for(embedder, text)) for text in texts)
    rows = ((store.namespace, digest) for digest in unused)
    store.db.executemany("DELETE FROM vectors WHERE namespace = ? AND digest = ?", rows)
