"""A transaction that makes as few round trips as it can.

A statement is sent only when its result, or a later one's, is looked at, or at the commit. So a transaction that names
its reads beforehand takes two round trips: one to lock and read, and one to write and commit.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from threading import Lock
from typing import Any

import psycopg

from bearsword.support.errors import DatabaseError
from bearsword.support.postgres.connection import Connection, Statement
from bearsword.support.postgres.pool import Pool

# Each lasts one transaction, so that a pooler may share the connection. The server gives up on a slow statement before
# we would take that for an outage. A worker that is cut off loses its locks. A plan is kept from when a table may have
# been empty, so it must be the one for a large table.
_SETTINGS = """SELECT set_config('search_path', ?, true), set_config('statement_timeout', ?, true),
    set_config('idle_in_transaction_session_timeout', ?, true), set_config('jit', 'off', true),
    set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true)"""


class Result:
    """What we use of an SQLite cursor."""

    __slots__ = ("_send", "_statement")

    def __init__(self, send: Callable[[], None], statement: Statement) -> None:
        self._send, self._statement = send, statement

    def fetchall(self) -> list[Any]:
        if self._statement.rows is None:
            self._send()
        assert self._statement.rows is not None
        return self._statement.rows

    def fetchone(self) -> Any:
        return next(iter(self.fetchall()), None)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.fetchall())

    @property
    def rowcount(self) -> int:
        self.fetchall()
        return self._statement.changed


class Session:
    """Unless it is `atomic`, each round trip is a transaction of its own, and a last one to commit is spared."""

    def __init__(self, pool: Pool, schema: str, *, atomic: bool, urgent: bool, patience: float) -> None:
        self._pool, self._atomic, self._urgent, self._patience = pool, atomic, urgent, patience
        self._settings = f'"{schema}"', f"{800 * patience:.0f}", f"{max(2000 * patience, 5000):.0f}"
        self._connection: Connection | None = None
        self._queue: list[Statement] = []
        self._foreseen: dict[tuple[str, Sequence[Any]], Result] = {}
        self._lock, self._is_over = Lock(), False
        self.kept: dict[object, Any] = {}
        """For whatever its users want to last as long as it does."""
        self.durable = False
        """Whether the commit waits for the server's disk. If not, a crash of the server may undo it."""

    def run(self, sql: str, arguments: Sequence[Any] = ()) -> Result:
        if self._foreseen and (result := self._foreseen.get((sql, arguments))):
            return result
        self._queue.append(statement := Statement(sql, arguments))
        return Result(self.send, statement)

    def foresee(self, sql: str, arguments: Sequence[Any] = ()) -> None:
        """Send this with the next round trip. Whoever runs it later gets that result, whatever was written since."""
        self._foreseen[sql, arguments] = self.run(sql, arguments)

    def take_foreseen(self, sql: str, arguments: Sequence[Any]) -> Result | None:
        """Whoever runs it after this reads afresh."""
        return self._foreseen.pop((sql, arguments), None) if self._foreseen else None

    def add(self, statements: Iterable[Statement]) -> None:
        """Queue all of these or none, from any thread."""
        with self._lock:
            self._require_open()
            self._queue += statements

    def send(self, *, commit: bool = False) -> None:
        with self._lock:
            self._require_open()
            queued, self._queue, self._is_over = self._queue, [], commit
            if not queued and not (self._atomic and self._connection):
                return
            if not (self._atomic and self._connection):
                begin = [Statement("BEGIN ISOLATION LEVEL READ COMMITTED")] * self._atomic
                queued = [*begin, Statement(_SETTINGS, self._settings), *queued]
            if not self.durable and (commit or not self._atomic):
                queued.append(Statement("SELECT set_config('synchronous_commit', 'off', true)"))
            if commit and self._atomic:
                queued.append(Statement("COMMIT"))
            self._exchange(queued)
            if commit:
                self._let_go(is_sound=True)

    def close(self) -> None:
        """Undo what was not committed."""
        with self._lock:
            self._is_over = True
            try:
                if self._connection and self._atomic:
                    self._exchange([Statement("ROLLBACK")])
            except DatabaseError:
                return  # The connection is closed, which undoes as much.
            self._let_go(is_sound=True)

    def _exchange(self, statements: list[Statement]) -> None:
        try:
            self._connection = self._connection or self._pool.take(self._urgent, self._patience)
            self._connection.exchange(statements, self._patience)
        except BaseException as error:
            self._is_over = True
            self._let_go(is_sound=False)
            if isinstance(error, psycopg.Error):
                raise self._pool.failed(error) from None
            raise

    def _let_go(self, *, is_sound: bool) -> None:
        if self._connection:
            self._pool.give_back(self._connection, self._urgent, is_sound=is_sound)
            self._connection = None

    def _require_open(self) -> None:
        if self._is_over:
            raise DatabaseError("The transaction has already failed or ended.")
