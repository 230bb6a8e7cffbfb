"""A Scheduler's SQLite file: its tables, and how a file is known to be one."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic, sleep

from bearsword.support.databases import application_id
from bearsword.support.errors import UserError

FORMAT = 1
LOCK_WAIT = 30
_APPLICATION_ID = int.from_bytes(b"BeSc")

# The columns of `conversations`, `decisions` and `calls` are the fields of their records, in order.
_SCHEMA = (
    "TABLE scheduler (token TEXT, salt BLOB, settled INTEGER, pruned INTEGER, setup TEXT)",
    """TABLE conversations (
        number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT, generation INTEGER, side INTEGER, share REAL, started REAL,
        first INTEGER, last REAL, memory BLOB, thread BLOB, latest INTEGER, arm INTEGER, exchanges INTEGER,
        cleared INTEGER, notes INTEGER, turns INTEGER, reads INTEGER, writes INTEGER, ended INTEGER,
        end_reward REAL)""",
    "INDEX conversations_by_key ON conversations (key)",
    """TABLE decisions (
        number INTEGER PRIMARY KEY, conversation INTEGER, key TEXT, previous INTEGER, side INTEGER, time REAL,
        arm INTEGER, capped INTEGER, observation BLOB, chances BLOB, ticket BLOB, cost REAL, teaches INTEGER,
        status INTEGER, reward REAL, recalled BLOB, notes INTEGER, tokens REAL, exchanges INTEGER)""",
    "TABLE notes (decision INTEGER, note TEXT, conversation INTEGER, PRIMARY KEY (decision, note)) WITHOUT ROWID",
    "INDEX notes_by_id ON notes (note, conversation)",
    """TABLE calls (
        number INTEGER PRIMARY KEY, kind INTEGER, side INTEGER, state BLOB, observation BLOB, more BLOB, reward REAL,
        cost REAL)""",
    "TABLE snapshots (side INTEGER PRIMARY KEY, call INTEGER, snapshot TEXT)",
)


def is_unused(path: Path) -> bool:
    return not path.exists() or (path.is_file() and not path.stat().st_size)


def connect(path: Path) -> sqlite3.Connection:
    """A missing or empty file becomes a Scheduler's. Any other that is not one is refused, and left as it was."""
    with explained(path):
        if is_unused(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        else:
            _require_ours(path)
        db = _opened(path, "mode=rwc")
        if not _version(db):
            _create(db)
        _log_ahead(db)
        # A commit then survives the death of the process, and waits for the disk only at a checkpoint.
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000; PRAGMA secure_delete = FAST")
        return db


def connect_to_read(path: Path) -> sqlite3.Connection:
    if not path.exists():
        raise UserError(f"There is no file {path}.")
    _require_ours(path)
    # A reader needs two more files beside this one. `mode=ro` would leave them there.
    is_archived = not os.access(path.resolve().parent, os.W_OK) and not Path(f"{path.resolve()}-wal").exists()
    db = _opened(path, "immutable=1" if is_archived else "mode=rw")
    db.execute("PRAGMA query_only = ON")
    return db


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise unusable(path, error) from None


def unusable(path: Path, error: BaseException) -> UserError:
    return UserError(f"Cannot use {path} as a Scheduler's file: {error}.")


def _require_ours(path: Path) -> None:
    if application_id(path) != _APPLICATION_ID:
        raise UserError(f"{path} is not a Scheduler's file. Name another file.")


def _opened(path: Path, mode: str) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?{mode}"
    db = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False, timeout=LOCK_WAIT)
    if (version := _version(db)) > FORMAT:
        db.close()
        raise UserError(f"{path} has format {version}. This version reads a Scheduler's file up to format {FORMAT}.")
    return db


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _create(db: sqlite3.Connection) -> None:
    """Several processes may try at once, and one of them does it."""
    db.execute("PRAGMA page_size = 2048")  # Each call commits, and so writes a few whole pages.
    db.execute("BEGIN IMMEDIATE")
    if not _version(db):
        for statement in _SCHEMA:
            db.execute(f"CREATE {statement}")
        db.execute("INSERT INTO scheduler VALUES (?, ?, 0, 0, NULL)", (secrets.token_hex(4), secrets.token_bytes(16)))
        db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {FORMAT}")
    db.execute("COMMIT")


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
