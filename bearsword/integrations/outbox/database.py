"""An outbox in SQLite. These methods are all that the rest knows of where it is kept."""

import json
import os
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import fields
from hashlib import blake2b
from operator import attrgetter
from pathlib import Path

from bearsword.integrations.outbox.locks import locks_at
from bearsword.integrations.outbox.records import Item, Party, SeenTurn, Stage
from bearsword.scheduling.live.checks import MAX_NAME
from bearsword.support.databases import LOCK_WAIT, Schema, SharedDatabase

DIGEST_BYTES = 12
RECENT_TURNS = 32
KEPT_PAIRS = 3600
"""The seconds for which a turn waits for its reply."""

_PAGE = 1024
# SQLite zeroes a deleted row, but not the copies that it leaves when it moves rows between pages. This pushes the
# columns after it onto overflow pages, which never move.
_PADDING = f"padding BLOB DEFAULT x'{'00' * _PAGE}'"
_TURN_COLUMNS = [field.name for field in fields(SeenTurn)][1:]
_ITEM_COLUMNS = [field.name for field in fields(Item)][:-1]
_turn_values, _item_values = attrgetter(*_TURN_COLUMNS), attrgetter(*_ITEM_COLUMNS)
_ITEMS = f"SELECT {', '.join(_ITEM_COLUMNS)}, number FROM items"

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


class Outbox(SharedDatabase):
    """Records are read and written within `transaction`."""

    def __init__(self, path: Path | None) -> None:
        if path and not path.exists():  # SQLite gives its own files beside this one the same mode.
            with SCHEMA.explained(path):
                _make_private(path)
        super().__init__(SCHEMA, path, "SELECT salt FROM outbox")
        with SCHEMA.explained(path):
            self._locks = locks_at(path and Path(f"{path}-locks"))

    @contextmanager
    def transaction(self, writing: bool = True) -> Iterator[None]:
        self.begin(writing)
        try:
            yield
            self.commit()
        except BaseException as error:
            self.end(error)
            raise
        self.end(None)

    def lock(self, user_key: bytes) -> AbstractContextManager[bool]:
        """Only the holder of this gives that user's items to the store. It yields False if another has it."""
        return self._locks.tried(user_key)

    def after_fork(self) -> None:
        self._locks.restart()
        if self.path is None:  # The parent has these too.
            self._run("DELETE FROM items")

    def scrub(self) -> bool:
        """Empty the write-ahead log, which still holds deleted text. False if another process was using it."""
        with self._lock, SCHEMA.explained(self.path):
            if self._db is None:
                self._reconnect()
            self._run("PRAGMA busy_timeout = 200")
            try:
                return not self._value("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                self._run(f"PRAGMA busy_timeout = {1000 * LOCK_WAIT}")

    def digest(self, *texts: str) -> bytes:
        joined = "".join(f"{len(text)}:{text}" for text in texts).encode(errors="surrogatepass")
        return blake2b(joined, digest_size=DIGEST_BYTES, salt=self._identity[0]).digest()

    def party(self, user: str, conversation: str | None) -> Party:
        name = json.dumps([user, conversation])  # Two users may well both have a conversation 1.
        short_name = name if len(name) <= MAX_NAME else self.digest(name).hex()
        thread = None if conversation is None else self.digest(conversation)
        return Party(user, short_name, self.digest(user), self.digest(name), thread)

    def recent_turns(self, conversation: bytes, count: int = RECENT_TURNS) -> list[SeenTurn]:
        """Newest first."""
        return self._turns("conversation", conversation, count)

    def thread_turns(self, thread: bytes) -> list[SeenTurn]:
        return self._turns("thread", thread, RECENT_TURNS)

    def tainted_turns(self, user_key: bytes) -> list[SeenTurn]:
        return [SeenTurn(*row) for row in self._run("SELECT * FROM turns WHERE user_key = ? AND tainted", (user_key,))]

    def latest_of_user(self, user_key: bytes) -> int:
        return int(self._value("SELECT coalesce(max(number), 0) FROM turns WHERE user_key = ?", user_key))

    def turn(self, number: int) -> SeenTurn | None:
        return next(iter(self._turns("number", number, 1)), None)

    def turn_decided_as(self, decision: str) -> SeenTurn | None:
        return next(iter(self._turns("decision", decision, 1)), None)

    def add_turn(self, turn: SeenTurn) -> None:
        statement = f"INSERT INTO turns VALUES (NULL{', ?' * len(_TURN_COLUMNS)})"
        turn.number = self._run(statement, _turn_values(turn)).lastrowid or 0

    def update_turn(self, turn: SeenTurn, *names: str) -> None:
        statement = f"UPDATE turns SET {' = ?, '.join(names)} = ? WHERE number = ?"
        self._run(statement, (*(getattr(turn, name) for name in names), turn.number))

    def end_turns(self, conversation: bytes) -> None:
        self._run("UPDATE turns SET ended = 1 WHERE conversation = ? AND NOT ended", (conversation,))

    def prune_turns(self, now: float, age: float) -> None:
        """A few of the oldest at a time."""
        self._run("UPDATE turns SET pairs = NULL WHERE pairs IS NOT NULL AND time < ?", (now - KEPT_PAIRS,))
        oldest = "SELECT number FROM turns ORDER BY number LIMIT 500"
        old = f"FROM turns WHERE number IN ({oldest}) AND abs(time - ?) > ?"
        users = self._run(f"SELECT DISTINCT user_key {old}", (now, age)).fetchall()
        self._run(f"DELETE {old}", (now, age))
        for user in users:
            self._run(
                "DELETE FROM names WHERE user_key = ?1 AND NOT EXISTS (SELECT 1 FROM turns WHERE user_key = ?1)", user
            )

    def name_of(self, user_key: bytes) -> str | None:
        name: str | None = self._value("SELECT user FROM names WHERE user_key = ?", user_key)
        return name

    def put_name(self, party: Party) -> None:
        self._run("INSERT OR IGNORE INTO names (user_key, user) VALUES (?, ?)", (party.user_key, party.user))

    def forget(self, user_key: bytes) -> None:
        """The turns' digests stay, so that a prompt which still holds the messages does not save them again."""
        for table in ("items", "names"):
            self._run(f"DELETE FROM {table} WHERE user_key = ?", (user_key,))
        closed = "decision = NULL, reads = NULL, pairs = NULL, saved = 1, replied = 1, ended = 1, tainted = 1"
        self._run(f"UPDATE turns SET {closed} WHERE user_key = ?", (user_key,))

    def items(self, user_key: bytes) -> list[Item]:
        """Oldest first."""
        return [Item(*row) for row in self._run(f"{_ITEMS} WHERE user_key = ? ORDER BY number", (user_key,))]

    def add_item(self, item: Item) -> None:
        statement = f"INSERT INTO items ({', '.join(_ITEM_COLUMNS)}) VALUES (?{', ?' * (len(_ITEM_COLUMNS) - 1)})"
        item.number = self._run(statement, _item_values(item)).lastrowid or 0

    def update_item(self, item: Item) -> bool:
        """False if it is gone."""
        statement = "UPDATE items SET stage = ?, appended = ?, attempts = ? WHERE number = ?"
        return bool(self._run(statement, (item.stage, item.appended, item.attempts, item.number)).rowcount)

    def delete_items(self, items: Iterable[Item]) -> int:
        return sum(self._run("DELETE FROM items WHERE number = ?", (item.number,)).rowcount for item in items)

    def users_due(self) -> set[bytes]:
        return {key for (key,) in self._run("SELECT user_key FROM items WHERE stage > ?", (Stage.WAITING,))}

    def idle_conversations(self, now: float, idle: float) -> list[tuple[bytes, bytes]]:
        """The user and the key of each that has waiting items, none of them from within `idle` seconds of now."""
        query = "SELECT user_key, conversation FROM items WHERE stage = ? GROUP BY conversation"
        return self._run(f"{query} HAVING min(abs(time - ?)) >= ?", (Stage.WAITING, now, idle)).fetchall()

    def _turns(self, column: str, value: object, count: int) -> list[SeenTurn]:
        query = f"SELECT * FROM turns WHERE {column} = ? ORDER BY number DESC LIMIT ?"
        return [SeenTurn(*row) for row in self._run(query, (value, count))]


def _make_private(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):  # Another worker may come first.
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
