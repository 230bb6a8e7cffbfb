"""The SQLite database behind a note store: its tables, and how older formats become today's."""

import sqlite3
from pathlib import Path

from bearsword.memory.namespaces import DEFAULT_NAMESPACE, key_of
from bearsword.memory.structured import names
from bearsword.memory.structured.tables import TABLES
from bearsword.support.databases import Schema, executing, refuse_url
from bearsword.support.errors import UserError

_OWN_TABLES = {
    "notes": """
        namespace TEXT NOT NULL, id INTEGER NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL,
        modified INTEGER NOT NULL, accesses INTEGER NOT NULL, PRIMARY KEY (namespace, id)""",
    "vectors": "namespace TEXT NOT NULL, digest TEXT NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (namespace, digest)",
    "embedders": "namespace TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (namespace, name)",
    "receipts": """
        namespace TEXT NOT NULL, writer TEXT NOT NULL, number INTEGER NOT NULL, record BLOB NOT NULL,
        PRIMARY KEY (namespace, writer)""",
    "counters": "key BLOB NOT NULL, name TEXT NOT NULL, value INTEGER NOT NULL, PRIMARY KEY (key, name)",
}


def _to_format_3(db: sqlite3.Connection) -> None:
    """From an empty file, or from format 1 or 2. Those had no namespaces, so their rows go into the default one."""
    old = sorted(_OWN_TABLES.keys() & {name for (name,) in db.execute("SELECT name FROM sqlite_master")})
    for name in old:
        db.execute(f"ALTER TABLE {name} RENAME TO old_{name}")
    for name, columns in _OWN_TABLES.items():
        db.execute(f"CREATE TABLE {name} ({columns})")
    for name in old:
        if name == "counters":
            for counter in ("clock", "next_id", "notes"):
                copy = f"INSERT INTO counters SELECT ?, ?, {counter} FROM old_counters"
                db.execute(copy, (key_of(DEFAULT_NAMESPACE), counter))
        else:
            db.execute(f"INSERT INTO {name} SELECT ?, * FROM old_{name}", (DEFAULT_NAMESPACE,))
        db.execute(f"DROP TABLE old_{name}")
    db.execute("CREATE INDEX notes_by_time ON notes (namespace, modified)")


def _to_format_4(db: sqlite3.Connection) -> None:
    """A store of format 3 may lack the tables of structured memory, and their keys had no accents."""
    db.create_function("key_of", 1, names.key_of)
    executing(
        *(statement for table in TABLES for statement in table.statements),
        "UPDATE triples SET subject_key = key_of(subject), object_key = key_of(object)",
        "UPDATE records SET name_key = key_of(name)",
    )(db)


SCHEMA = Schema(
    "a note store",
    b"BeSw",
    (executing(), executing(), _to_format_3, _to_format_4),
    pragmas="PRAGMA secure_delete = ON",
    write_ahead=False,
)


class Database:
    """An old file is upgraded by its first write. Until then it is read through a copy, and so stays as it was."""

    def __init__(self, path: Path | None) -> None:
        for folder in path.parent.parts if path and not path.parent.exists() else ():
            refuse_url(f"{folder}/")  # It may have been joined to another path.
            if folder == "~":
                raise UserError("A note store needs the path of a file on this machine, with no ~ in it.")
        self._copy: sqlite3.Connection | None = None
        self._file = SCHEMA.connect(None if str(path) == ":memory:" else path, upgrade=False)
        with SCHEMA.explained(path):
            self._copy_if_old()

    def for_reading(self) -> sqlite3.Connection:
        if self._copy and not self._copy.in_transaction and self._copied_at != self._others_commits():
            self._copy_if_old()
        return self._copy or self._file

    def for_writing(self) -> sqlite3.Connection:
        if self._copy:
            SCHEMA.upgrade(self._file)
            self._drop_copy()
        return self._file

    def close(self) -> None:
        self._drop_copy()
        self._file.close()

    def _copy_if_old(self) -> None:
        self._drop_copy()
        if SCHEMA.is_old(self._file):
            self._copied_at, self._copy = self._others_commits(), SCHEMA.upgraded_copy(self._file)

    def _drop_copy(self) -> None:
        if self._copy:
            self._copy.close()
        self._copy = None

    def _others_commits(self) -> int:
        return int(self._file.execute("PRAGMA data_version").fetchone()[0])
