"""What a team's members share across threads and processes: one SQLite file, and a lock for each member at work."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Condition
from typing import Any

from filelock import FileLock, Timeout

from bearsword.agents.llm.budget import LimitError
from bearsword.support.databases import Schema, executing, transaction
from bearsword.support.errors import UserError
from bearsword.support.files import FileKind

STATE = "team.db"
POLL_SECONDS = 0.1
"""How soon a member that waits sees what another process has done."""
JOIN_SECONDS = 1.0

_CREATE = executing(
    "CREATE TABLE team AS SELECT lower(hex(randomblob(16))) AS id",
    """CREATE TABLE jobs (
        id INTEGER PRIMARY KEY, text TEXT NOT NULL, addressee TEXT NOT NULL, holder TEXT NOT NULL DEFAULT '',
        state TEXT NOT NULL DEFAULT 'open', result TEXT NOT NULL DEFAULT '', key TEXT NOT NULL UNIQUE,
        holders INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX jobs_by_state ON jobs (state, addressee)",
    "CREATE TABLE spent AS SELECT 0 AS calls, 0 AS tokens, 0.0 AS cost, 0 AS unsettled",
    "CREATE TABLE held (member TEXT NOT NULL, calls, tokens, cost)",
)
SCHEMA = Schema("a team's state", b"BeTm", (_CREATE,))
STATE_FILE = FileKind(SCHEMA.name, SCHEMA.recognises)


class State:
    def __init__(self, folder: Path) -> None:
        self.path = folder / STATE
        self.stopped = ""
        """Why this process's members may go no further, once they may not."""
        self._locks = folder / ".locks"
        self._changed = Condition()
        self._open = ExitStack()
        self._here: set[str] = set()
        self._locks.mkdir(parents=True, exist_ok=True)
        self._db = SCHEMA.connect(self.path)
        self._open.callback(self._db.close)
        with SCHEMA.explained(self.path):
            self.team_id: str = self.rows("SELECT id FROM team")[0][0]

    def close(self) -> None:
        self._open.close()

    def rows(self, statement: str, *values: object) -> list[Any]:
        with self._changed:
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self, *, sync: bool = True) -> Iterator[None]:
        """Without `sync`, it survives a kill, but a power cut only once a later one has been made."""
        with self._changed:
            self._db.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
            before = self._db.total_changes
            with transaction(self._db):
                yield
            if self._db.total_changes != before:
                self._changed.notify_all()

    def polls(self) -> Iterator[None]:
        """Yields at once, and then whenever something may have changed."""
        while not self.stopped:
            seen = self._db.total_changes
            yield
            with self._changed:
                if seen == self._db.total_changes and not self.stopped:
                    self._changed.wait(POLL_SECONDS)
        raise LimitError(self.stopped)

    def stop(self, reason: str) -> None:
        with self._changed:
            self.stopped = self.stopped or reason
            self._changed.notify_all()

    def join(self, member: str) -> None:
        """Hold the member's lock until `close`. The system frees it however the process ends."""
        try:
            self._open.enter_context(FileLock(self._locks / member, timeout=JOIN_SECONDS))
        except Timeout:
            raise UserError(f"{member} is already at work in {self.path.parent}. Let that run finish.") from None
        self._here.add(member)

    def is_at_work(self, member: str) -> bool:
        """Ask within a transaction, so that nobody mistakes this look at the lock for the member's hold on it."""
        if member in self._here:
            return True
        try:
            with FileLock(self._locks / member, timeout=0):
                return False
        except Timeout:
            return True
