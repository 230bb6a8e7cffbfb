"""The SQLite database behind a note store: its tables, how older formats become today's, and how a file is known."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bearsword.memory.namespaces import DEFAULT_NAMESPACE, key_of
from bearsword.memory.structured.tables import renew_keys
from bearsword.memory.tables import TABLES
from bearsword.support.errors import UserError

FORMAT = 4
_APPLICATION_ID = int.from_bytes(b"BeSw")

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


class Database:
    """An old file is upgraded by its first write. Until then it is read through a copy, and so stays as it was."""

    def __init__(self, path: Path | None) -> None:
        """A missing or empty file becomes a store. Any other that is not one is refused, and left as it was."""
        self._copy: sqlite3.Connection | None = None
        try:
            if path and path.exists() and not (path.is_file() and (not path.stat().st_size or _is_store(path))):
                raise UserError(f"{path} is not a note store: it is another program's. Name another file.")
            # A URL or an unexpanded ~ is a mistake, and no folder that anyone wants.
            if path and not any(part == "~" or part.endswith(":") for part in path.parent.parts):
                path.parent.mkdir(parents=True, exist_ok=True)
            self._file = _open(path)
            if (version := version_of(self._file)) > FORMAT:
                self.close()
                raise UserError(f"{path} has format {version}. This version reads note stores up to format {FORMAT}.")
            if version:
                self._copy_if_old()
            else:
                _upgrade(self._file)
        except (sqlite3.Error, OSError) as error:
            raise UserError(f"Cannot open {path} as a note store: {error}.") from None

    def for_reading(self) -> sqlite3.Connection:
        if self._copy and not self._copy.in_transaction and self._copied_at != self._others_commits():
            self._copy_if_old()
        return self._copy or self._file

    def for_writing(self) -> sqlite3.Connection:
        if self._copy:
            _upgrade(self._file)
            self._drop_copy()
        return self._file

    def close(self) -> None:
        self._drop_copy()
        self._file.close()

    def _copy_if_old(self) -> None:
        self._drop_copy()
        if version_of(self._file) < FORMAT or not _tables_in(self._file).issuperset(table.name for table in TABLES):
            self._copied_at, self._copy = self._others_commits(), _open(None)
            self._file.backup(self._copy)
            _upgrade(self._copy)
            self._copy.execute("PRAGMA query_only = ON")

    def _drop_copy(self) -> None:
        if self._copy:
            self._copy.close()
        self._copy = None

    def _others_commits(self) -> int:
        return int(self._file.execute("PRAGMA data_version").fetchone()[0])


def _open(path: Path | None) -> sqlite3.Connection:
    # A run moves between threads from turn to turn, but is never on two at once.
    db = sqlite3.connect(path or ":memory:", isolation_level=None, check_same_thread=False, timeout=30)
    db.execute("PRAGMA secure_delete = ON")
    return db


def _upgrade(db: sqlite3.Connection) -> None:
    """All or nothing. Formats 1 and 2 had no namespaces, so what they hold goes into the default one."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        version = version_of(db)  # Another process may have come first.
        if version < 3:
            old = sorted(_tables_in(db) & _OWN_TABLES.keys())
            for name in old:
                db.execute(f"ALTER TABLE {name} RENAME TO old_{name}")
            for name, columns in _OWN_TABLES.items():
                db.execute(f"CREATE TABLE {name} ({columns})")
            for name in old:
                _carry_over(db, name)
            db.execute("CREATE INDEX notes_by_time ON notes (namespace, modified)")
            db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        for table in TABLES:
            for statement in table.statements:
                db.execute(statement)
        if version == 3:
            renew_keys(db)
        if version < FORMAT:
            db.execute(f"PRAGMA user_version = {FORMAT}")


def _carry_over(db: sqlite3.Connection, table: str) -> None:
    if table == "counters":
        for name in ("clock", "next_id", "notes"):
            copy = f"INSERT INTO counters SELECT ?, ?, {name} FROM old_counters"
            db.execute(copy, (key_of(DEFAULT_NAMESPACE), name))
    else:
        db.execute(f"INSERT INTO {table} SELECT ?, * FROM old_{table}", (DEFAULT_NAMESPACE,))
    db.execute(f"DROP TABLE old_{table}")


def _tables_in(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _is_store(path: Path) -> bool:
    # An ordinary connection would fold a stranger's journal into their file. Python's `open` would, on closing, drop
    # the locks of this process's other connections.
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as db:
        db.execute("PRAGMA writable_schema = ON")  # Or a file that another process is lengthening counts as damaged.
        return bool(db.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID)
