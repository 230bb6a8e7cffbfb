"""SQLite files of our own: telling whose a file is, bringing it up to date, and sharing it among processes."""

import os
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from time import monotonic, sleep
from typing import Any
from weakref import WeakSet

from bearsword.support.errors import UserError

LOCK_WAIT = 30

# `Path` turns two slashes into one. A drive of Windows has a single letter.
_URL = re.compile(r"\s*([a-z][a-z0-9+.-]+):/", re.IGNORECASE)


def application_id(path: Path) -> int | None:
    """None for anything but an SQLite file."""
    if not path.is_file():
        return None
    # An ordinary connection would fold a stranger's journal into their file. Python's `open` would, on closing, drop
    # the locks of this process's other connections.
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as db:
        try:
            db.execute("PRAGMA writable_schema = ON")  # Or a file that another process is lengthening seems damaged.
            return int(db.execute("PRAGMA application_id").fetchone()[0])
        except sqlite3.DatabaseError:
            return None


def refuse_url(path: str) -> None:
    """The error names only the scheme, since the rest of a URL may hold a password."""
    if url := _URL.match(path):
        raise UserError(f"Give the path of a file on this machine, such as memory.db, and not a {url[1]}:// URL.")


def local_path(path: str | os.PathLike[str]) -> Path:
    refuse_url(os.fspath(path))
    return Path(path).expanduser()


def is_unused(path: Path) -> bool:
    return not path.exists() or (path.is_file() and not path.stat().st_size)


def scratch_database() -> sqlite3.Connection:
    """It spills into a temporary file, which has no name that another program could open, and is gone once closed."""
    db = sqlite3.connect("")
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE")
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All or nothing, and no other writer in between."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@cache
def insertion(table: str, columns: tuple[str, ...]) -> str:
    """
    >>> insertion("notes", ("note", "decision"))
    'INSERT INTO notes (note, decision) VALUES (?, ?)'
    """
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def executing(*statements: str) -> Callable[[sqlite3.Connection], None]:
    """A migration in SQL alone. `executescript` would commit the transaction that it is part of."""

    def migrate(db: sqlite3.Connection) -> None:
        for statement in statements:
            db.execute(statement)

    return migrate


@dataclass(frozen=True)
class Schema:
    """One kind of file."""

    name: str
    """With its article, as in "a Scheduler's file"."""
    mark: bytes
    """The four bytes of its application id."""
    migrations: tuple[Callable[[sqlite3.Connection], None], ...]
    """Each makes the next version of the format out of the one before, starting from an empty file."""
    page_size: int = 4096
    pragmas: str = ""
    write_ahead: bool = True
    """Commits are quicker, and survive the death of their process but not a power cut. The file needs a local disk."""

    @property
    def version(self) -> int:
        return len(self.migrations)

    def recognises(self, path: Path) -> bool:
        return application_id(path) == int.from_bytes(self.mark)

    def is_old(self, db: sqlite3.Connection) -> bool:
        return _version(db) < self.version

    def connect(self, path: Path | None, *, upgrade: bool = True) -> sqlite3.Connection:
        """A missing or empty file becomes one of this kind. Any other that is not is refused, and left as it was."""
        with self.explained(path):
            if path and is_unused(path):
                path.parent.mkdir(parents=True, exist_ok=True)
            elif path:
                self._require_ours(path)
            db = self._opened(path, "mode=rwc")
            db.executescript(self.pragmas)
            if upgrade or not _version(db):
                self.upgrade(db)
            if self.write_ahead:
                _log_ahead(db)
                db.execute("PRAGMA synchronous = NORMAL")
            return db

    def upgrade(self, db: sqlite3.Connection) -> None:
        """All or nothing. Several processes may try at once, and one of them does it."""
        if self.is_old(db):
            db.execute(f"PRAGMA page_size = {self.page_size}")
            with transaction(db):
                for version in range(_version(db), self.version):
                    self.migrations[version](db)
                    db.execute(f"PRAGMA user_version = {version + 1}")
                db.execute(f"PRAGMA application_id = {int.from_bytes(self.mark)}")

    def upgraded_copy(self, db: sqlite3.Connection) -> sqlite3.Connection:
        """In memory, and only for reading."""
        db.backup(copy := self._opened(None, ""))
        self.upgrade(copy)
        copy.execute("PRAGMA query_only = ON")
        return copy

    def connect_to_read(self, path: Path) -> sqlite3.Connection:
        """The file stays in the version that it has."""
        if not path.exists():
            raise UserError(f"There is no file {path}.")
        self._require_ours(path)
        # A reader needs two more files beside this one. `mode=ro` would leave them there.
        is_archived = not os.access(path.resolve().parent, os.W_OK) and not Path(f"{path.resolve()}-wal").exists()
        db = self._opened(path, "immutable=1" if is_archived else "mode=rw")
        db.execute("PRAGMA query_only = ON")
        return db

    @contextmanager
    def explained(self, path: Path | None) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self.unusable(path, error) from None

    def unusable(self, path: Path | None, error: BaseException) -> UserError:
        return UserError(f"Cannot use {path or 'memory'} as {self.name}: {error}.")

    def _require_ours(self, path: Path) -> None:
        if not self.recognises(path):
            raise UserError(f"{path} is not {self.name}. Name another file.")

    def _opened(self, path: Path | None, mode: str) -> sqlite3.Connection:
        address = f"{path.absolute().as_uri()}?{mode}" if path else ":memory:"
        db = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False, timeout=LOCK_WAIT)
        if (version := _version(db)) > self.version:
            db.close()
            raise UserError(f"{path} has format {version}. This version reads {self.name} up to format {self.version}.")
        return db


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _log_ahead(db: sqlite3.Connection) -> None:
    """This is the one statement for which SQLite does not itself wait for another process's lock."""
    deadline = monotonic() + LOCK_WAIT
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" or monotonic() > deadline:
                raise
            sleep(0.01)


class SharedDatabase:
    """A connection that threads take turns at, and that outlives a fork. With no path, the database is in memory."""

    def __init__(self, schema: Schema, path: Path | None, identity: str) -> None:
        """`identity` selects a row that never changes, and that no other file has."""
        self.path, self._schema, self._identity_query = path and path.absolute(), schema, identity
        self._lock, self._closed = threading.Lock(), False
        with _forking:
            self._db: sqlite3.Connection | None = schema.connect(path)
            self._run = self._db.execute
            with schema.explained(path):
                self._identity = self._run(identity).fetchone()
            _open_databases.add(self)

    def begin(self, writing: bool) -> None:
        """Start a transaction. It keeps out other threads and, if it is for `writing`, other processes."""
        self._lock.acquire()
        try:
            if self._db is None:
                self._reconnect()
            self._run("BEGIN IMMEDIATE" if writing else "BEGIN")
        except BaseException as error:
            self.end(error)
            raise

    def commit(self) -> None:
        self._run("COMMIT")

    def end(self, failure: BaseException | None) -> None:
        """Undo what was not committed, and let others in. A failure of the database is raised in words for a user."""
        try:
            if self._db is not None:
                self._db.rollback()
        finally:
            self._lock.release()
        if isinstance(failure, sqlite3.Error):
            raise self._schema.unusable(self.path, failure) from failure

    @contextmanager
    def atomically(self, *, writing: bool = True) -> Iterator[None]:
        self.begin(writing)
        try:
            yield
            self.commit()
        except BaseException as error:
            self.end(error)
            raise
        self.end(None)

    def rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        return self._run(query)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._disconnect()

    def _value(self, query: str, *arguments: Any) -> Any:
        row = self._run(query, arguments).fetchone()
        return row and row[0]

    def _disconnect(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def _reconnect(self) -> None:
        if self._closed:
            raise UserError(f"{self.path or 'The database'}, which is {self._schema.name}, is closed.")
        self._db = self._schema.connect(self.path)
        self._run = self._db.execute
        if self._run(self._identity_query).fetchone() != self._identity:
            self._disconnect()
            raise UserError(f"{self.path} was replaced while it was open.")


# SQLite's locks do not pass to a child, so no file may be open across a fork. Each side opens its own after it.
_forking = threading.Lock()
_open_databases: WeakSet[SharedDatabase] = WeakSet()
_held: list[SharedDatabase] = []


def _before_fork() -> None:
    _forking.acquire()
    for database in _open_databases:
        database._lock.acquire()
        _held.append(database)
        if database.path:
            database._disconnect()


def _after_fork() -> None:
    while _held:
        _held.pop()._lock.release()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
