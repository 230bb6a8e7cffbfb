"""The SQLite database behind a note store: its tables, and how a file is known to be one."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bearsword.memory.notes import FIRST_ID
from bearsword.support.errors import UserError

FORMAT = 2
_APPLICATION_ID = int.from_bytes(b"BeSw")

UPGRADE = (
    "CREATE TABLE IF NOT EXISTS receipts (writer TEXT PRIMARY KEY, number INTEGER NOT NULL, record BLOB NOT NULL)",
    f"PRAGMA user_version = {FORMAT}",
)
"""Format 1 lacks only this table, so a file keeps that format until it needs a receipt."""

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
{";".join(UPGRADE)};
COMMIT;
"""


def connect(path: Path | None) -> sqlite3.Connection:
    """A missing or empty file becomes a store. Any other that is not one is refused, and left as it was."""
    try:
        if path and path.exists() and not (path.is_file() and (not path.stat().st_size or _is_store(path))):
            raise UserError(f"{path} is not a note store: it is another program's. Name another file.")
        # A run moves between threads from turn to turn, but is never on two at once.
        db = sqlite3.connect(path or ":memory:", isolation_level=None, check_same_thread=False, timeout=30)
        version = version_of(db)
        if not version:
            db.executescript(_SCHEMA)
    except (sqlite3.Error, OSError) as error:
        raise UserError(f"Cannot open {path} as a note store: {error}.") from None
    if version > FORMAT:
        db.close()
        raise UserError(f"{path} has format {version}. This version reads note stores up to format {FORMAT}.")
    return db


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _is_store(path: Path) -> bool:
    # An ordinary connection would fold a stranger's journal into their file. Python's `open` would, on closing, drop
    # the locks of this process's other connections.
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as db:
        db.execute("PRAGMA writable_schema = ON")  # Or a file that another process is lengthening counts as damaged.
        return bool(db.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID)
