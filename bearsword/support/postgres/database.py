"""A database as one process uses it, from any thread and on both sides of a fork."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import Any
from weakref import WeakSet

import psycopg

from bearsword.support.errors import UserError
from bearsword.support.postgres.address import Address
from bearsword.support.postgres.connection import connect
from bearsword.support.postgres.pool import Pool, unusable
from bearsword.support.postgres.session import Session

PATIENCE = 3.0
"""The seconds that a round trip may take."""
NOW = "extract(epoch FROM clock_timestamp())::float8"

_shared: ContextVar[tuple["Database", Session] | None] = ContextVar("bearsword session", default=None)


class Database:
    def __init__(self, address: Address) -> None:
        self.address, self._pool, self._origin = address, Pool(address), 0.0
        try:
            self.set_clock()
        except BaseException:
            self._pool.close()
            raise
        self._pool.probes = True
        _databases.add(self)

    @property
    def is_down(self) -> bool:
        return self._pool.outage is not None

    def now(self) -> float:
        """The server's time, so that hosts agree on it however their own clocks are set."""
        return self._origin + monotonic()

    def set_clock(self) -> None:
        """The server read its clock between two readings of ours. Ours is moved only as far as that demands."""
        with self.transaction(atomic=False) as session:
            before, now = monotonic(), session.run(f"SELECT {NOW}").fetchone()[0]
            self._origin = min(max(self._origin, now - monotonic()), now - before)

    def session(self, *, atomic: bool = True, urgent: bool = False, patience: float | None = None) -> Session:
        return Session(self._pool, self.address.schema, atomic=atomic, urgent=urgent, patience=patience or PATIENCE)

    def shared_session(self) -> Session | None:
        """That of the `transaction` which this code runs within."""
        shared = _shared.get()
        return shared[1] if shared and shared[0] is self else None

    @contextmanager
    def transaction(
        self, *, atomic: bool = True, urgent: bool = False, durable: bool = False, patience: float | None = None
    ) -> Iterator[Session]:
        """Within another, it is part of that one."""
        if session := self.shared_session():
            session.durable |= durable
            yield session
            return
        token = _shared.set((self, session := self.session(atomic=atomic, urgent=urgent, patience=patience)))
        try:
            session.durable = durable
            yield session
            session.send(commit=True)
        finally:
            _shared.reset(token)
            session.close()

    def close(self) -> None:
        self._pool.close()


@contextmanager
def bulk_connection(address: Address, *, writing: bool) -> Iterator[psycopg.Connection[Any]]:
    """One transaction with no deadline, to stream rows in or out. A reader sees the database as it was at the start."""
    try:
        with connect(address) as db, db.transaction():
            if not writing:
                db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            db.execute("SELECT set_config('search_path', %s, true)", (f'"{address.schema}"',))
            yield db
    except psycopg.Error as error:
        failure: UserError = unusable(address, error.diag.message_primary or error)
    else:
        return
    raise failure from None


_databases: WeakSet[Database] = WeakSet()


def _after_fork() -> None:
    """psycopg closes a connection only in the process that opened it, so the parent's can simply be dropped."""
    for database in _databases:
        database._pool = Pool(database.address)
        database._pool.probes = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
