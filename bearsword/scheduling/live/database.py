"""The tables of a Scheduler's SQLite file, in each version of its format."""

import json
import secrets
import sqlite3

from bearsword.scheduling.live.records import OBSERVE, SET_UP
from bearsword.support.databases import Schema

# The columns of `conversations`, `decisions` and `calls` are the fields of their records. `sql_store` renames a few.
_TABLES = (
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


def _create(db: sqlite3.Connection) -> None:
    for statement in _TABLES:
        db.execute(f"CREATE {statement}")
    db.execute("INSERT INTO scheduler VALUES (?, ?, 0, 0, NULL)", (secrets.token_hex(4), secrets.token_bytes(16)))


def _to_format_2(db: sqlite3.Connection) -> None:
    """Format 1 stored a `default_reward` of 0 where none was set."""
    db.execute("ALTER TABLE calls ADD COLUMN flag INTEGER DEFAULT 0")
    db.execute("ALTER TABLE decisions ADD COLUMN shown BLOB")
    if stored := db.execute("SELECT setup FROM scheduler").fetchone()[0]:
        setup = json.loads(stored)
        setup["settings"]["default_reward"] = setup["settings"]["default_reward"] or None
        db.execute("UPDATE scheduler SET setup = ?", (json.dumps(setup),))


def _to_format_3(db: sqlite3.Connection) -> None:
    """Format 2 kept the ranks that were picked, which nothing read, and logged each pick, which changed no learner."""
    db.execute("ALTER TABLE decisions RENAME COLUMN shown TO candidates")
    db.execute("UPDATE decisions SET candidates = NULL WHERE candidates IS NOT NULL")
    db.execute("UPDATE calls SET kind = ? WHERE kind = ?", (SET_UP, OBSERVE))
    for column in ("checked REAL DEFAULT 0", "shadow BLOB", "replied INTEGER DEFAULT 0", "tag TEXT DEFAULT ''"):
        db.execute(f"ALTER TABLE decisions ADD COLUMN {column}")
    for column in ("user_key TEXT", "shadow BLOB", "period INTEGER DEFAULT 0"):
        db.execute(f"ALTER TABLE conversations ADD COLUMN {column}")
    db.execute("CREATE TABLE periods (number INTEGER PRIMARY KEY, ended REAL, setup TEXT)")


SCHEMA = Schema(
    "a Scheduler's file",
    b"BeSc",
    (_create, _to_format_2, _to_format_3),
    page_size=2048,  # Each call commits, and so writes a few whole pages.
    pragmas="PRAGMA wal_autocheckpoint = 8000; PRAGMA secure_delete = FAST",
)
