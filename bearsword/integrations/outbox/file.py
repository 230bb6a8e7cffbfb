"""An outbox in an SQLite file, or in memory."""

import os
import secrets
import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from bearsword.integrations.outbox.database import Outbox
from bearsword.integrations.outbox.locks import locks_at
from bearsword.support.databases import LOCK_WAIT, Schema, SharedDatabase, insertion

_PAGE = 1024
# SQLite zeroes a deleted row, but not the copies that it leaves when it moves rows between pages. This pushes the
# columns after it onto overflow pages, which never move.
_PADDING = f"padding BLOB DEFAULT x'{'00' * _PAGE}'"

_TABLES = (
    "TABLE outbox (salt BLOB)",
    """TABLE turns (
        number INTEGER PRIMARY KEY AUTOINCREMENT, user_key BLOB, conversation BLOB, thread BLOB, time REAL,
        digest BLOB, length INTEGER, summaries BLOB, marks BLOB, decision TEXT, reads INTEGER, write INTEGER,
        saved INTEGER, replied INTEGER, ended INTEGER, tainted INTEGER, depth INTEGER)""",
    "INDEX turns_by_user ON turns (user_key)",
    "INDEX turns_by_conversation ON turns (conversation)",
    "INDEX turns_by_thread ON turns (thread) WHERE thread IS NOT NULL",
    "INDEX turns_by_decision ON turns (decision) WHERE decision IS NOT NULL",
    f"TABLE names (user_key BLOB PRIMARY KEY, {_PADDING}, user TEXT)",
    f"""TABLE items (
        number INTEGER PRIMARY KEY AUTOINCREMENT, user_key BLOB, conversation BLOB, stage INTEGER, time REAL,
        turn INTEGER, is_reply INTEGER, appended INTEGER, attempts INTEGER, {_PADDING},
        user TEXT, speaker TEXT, question TEXT, text TEXT)""",
    "INDEX items_by_user ON items (user_key)",
    "INDEX items_by_stage ON items (stage, conversation, time, user_key)",
)


def _create(db: sqlite3.Connection) -> None:
    for statement in _TABLES:
        db.execute(f"CREATE {statement}")
    db.execute("INSERT INTO outbox VALUES (?)", (secrets.token_bytes(16),))


def _to_format_2(db: sqlite3.Connection) -> None:
    db.execute("ALTER TABLE turns ADD COLUMN pairs BLOB")
    db.execute("ALTER TABLE turns ADD COLUMN side TEXT")
    db.execute("CREATE INDEX turns_with_pairs ON turns (time) WHERE pairs IS NOT NULL")


SCHEMA = Schema(
    "an outbox", b"BeOb", (_create, _to_format_2), _PAGE, "PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 8000"
)


def outbox_path(scheduler_file: Path) -> Path:
    """
    >>> outbox_path(Path("memory.db")).name
    'memory.outbox.db'
    """
    return scheduler_file.resolve().with_suffix(f".outbox{scheduler_file.resolve().suffix}")


class FileOutbox(SharedDatabase, Outbox):
    def __init__(self, path: Path | None) -> None:
        if path and not path.exists():  # SQLite gives its own files beside this one the same mode.
            with SCHEMA.explained(path):
                _make_private(path)
        super().__init__(SCHEMA, path, "SELECT salt FROM outbox")
        self._salt, self.is_lasting = self._identity[0], path is not None
        with SCHEMA.explained(path):
            self._locks = locks_at(path and Path(f"{path}-locks"))

    def transaction(
        self, user_key: bytes | None = None, *, writing: bool = True, durable: bool = True, urgent: bool = False
    ) -> AbstractContextManager[None]:
        return self.atomically(writing=writing)

    def drop_text(self) -> None:
        for table in ("items", "names"):
            self._run(f"DELETE FROM {table}")

    def lock(self, user_key: bytes) -> AbstractContextManager[bool]:
        return self._locks.tried(user_key)

    def after_fork(self) -> None:
        self._locks.restart()
        if self.path is None:  # The parent has these too.
            self._run("DELETE FROM items")

    def scrub(self) -> bool:
        """Empty the write-ahead log, which still holds deleted text. False if another process was using it."""
        # Turns wait for this. A passive checkpoint beside them could lose their commits, before SQLite 3.51.3.
        with self._lock, SCHEMA.explained(self.path):
            if self._db is None:
                self._reconnect()
            self._run("PRAGMA busy_timeout = 200")
            try:
                return not self._value("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                self._run(f"PRAGMA busy_timeout = {1000 * LOCK_WAIT}")

    def _insert(self, table: str, columns: tuple[str, ...], values: Sequence[Any]) -> int:
        return self._run(insertion(table, columns), values).lastrowid or 0


def _make_private(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):  # Another worker may come first.
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
