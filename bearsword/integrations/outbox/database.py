"""An outbox's statements, for SQLite and PostgreSQL alike. These methods are all that the rest knows of either."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from hashlib import blake2b
from operator import attrgetter
from typing import Any

from bearsword.integrations.outbox.records import Item, Party, SeenTurn, Stage
from bearsword.scheduling.live.checks import MAX_NAME

DIGEST_BYTES = 12
RECENT_TURNS = 32
KEPT_PAIRS = 3600
"""The seconds for which a turn waits for its reply."""

_TURN_COLUMNS = tuple(field.name for field in fields(SeenTurn))[1:]
_ITEM_FIELDS = [field.name for field in fields(Item)][:-1]
_ITEM_COLUMNS = tuple(f'"{name}"' for name in _ITEM_FIELDS)  # To PostgreSQL, a bare `user` is a function.
_turn_values, _item_values = attrgetter(*_TURN_COLUMNS), attrgetter(*_ITEM_FIELDS)

TURNS = f"SELECT number, {', '.join(_TURN_COLUMNS)} FROM turns"
TURNS_BY = {
    column: f"{TURNS} WHERE {column} = ? ORDER BY number DESC LIMIT ?"
    for column in ("conversation", "thread", "number", "decision")
}
TAINTED = f"{TURNS} WHERE user_key = ?1 AND tainted = 1 AND NOT EXISTS (SELECT 1 FROM turns WHERE conversation = ?2)"
LATEST = "SELECT coalesce(max(number), 0) FROM turns WHERE user_key = ?"
ITEMS = f"SELECT {', '.join(_ITEM_COLUMNS)}, number FROM items WHERE user_key = ? ORDER BY number"
IDLE = f"""SELECT user_key, conversation FROM items WHERE stage = {Stage.WAITING:d} GROUP BY conversation, user_key
    HAVING min(abs(time - ?)) >= ?"""


class Outbox(ABC):
    """Records are read and written within `transaction`."""

    _run: Callable[..., Any]
    _salt: bytes
    is_remote = False
    """Whether each transaction takes round trips, which a turn should not wait for."""
    is_lasting = True
    """Whether it outlives its process."""

    @abstractmethod
    def transaction(
        self, user_key: bytes | None = None, *, writing: bool = True, durable: bool = True, urgent: bool = False
    ) -> AbstractContextManager[object]:
        """It keeps out others who name that user. One that is not `durable` may be undone by a crash of a server.

        One that is `urgent` does not queue behind the work in the background.
        """

    def arrival(
        self, party: Party, *, may_be_copy: bool, in_thread: bool, patience: float
    ) -> AbstractContextManager[Any]:
        """Around a turn's first transaction and the Scheduler's decision, so that a server can take both as one."""
        return nullcontext()

    def together(self) -> AbstractContextManager[Any]:
        """Around other transactions that a server may take as one, and that need not be durable."""
        return nullcontext()

    @abstractmethod
    def lock(self, user_key: bytes) -> AbstractContextManager[bool]:
        """Only the holder of this gives that user's items to the store. It yields False if another has it."""

    def keep_locks(self) -> None:  # noqa: B027
        """To be called every few seconds, to show that this worker is alive."""

    def claim_round(self, seconds: float) -> bool:
        """Whether this worker should look for items that nobody is seeing to. Each asks once in so many seconds."""
        return True

    @property
    def is_down(self) -> bool:
        """Whether an outage is known, and has been logged."""
        return False

    def scrub(self) -> bool:
        """Overwrite any copies of deleted text that can be. False if that must be tried again."""
        return True

    @abstractmethod
    def after_fork(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _insert(self, table: str, columns: tuple[str, ...], values: Sequence[Any]) -> int:
        """Return the row's number. A server tells only a turn's."""

    def digest(self, *texts: str) -> bytes:
        joined = "".join([f"{len(text)}:{text}" for text in texts]).encode(errors="surrogatepass")
        return blake2b(joined, digest_size=DIGEST_BYTES, salt=self._salt).digest()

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

    def tainted_turns(self, party: Party) -> list[SeenTurn]:
        """The user's, if this conversation is new."""
        return [SeenTurn(*row) for row in self._run(TAINTED, (party.user_key, party.conversation))]

    def latest_of_user(self, user_key: bytes) -> int:
        return int(self._run(LATEST, (user_key,)).fetchone()[0])

    def turn(self, number: int) -> SeenTurn | None:
        return next(iter(self._turns("number", number, 1)), None)

    def turn_decided_as(self, decision: str) -> SeenTurn | None:
        """The transaction then keeps out others who name its user."""
        return next(iter(self._turns("decision", decision, 1)), None)

    def add_turn(self, turn: SeenTurn) -> None:
        turn.number = self._insert("turns", _TURN_COLUMNS, _turn_values(turn))

    def update_turn(self, turn: SeenTurn, *names: str) -> None:
        """Unless its user has been forgotten since it was read."""
        statement = f"UPDATE turns SET {' = ?, '.join(names)} = ? WHERE number = ? AND tainted = ?"
        self._run(statement, (*(getattr(turn, name) for name in names), turn.number, turn.tainted))

    def end_turns(self, conversation: bytes) -> None:
        self._run("UPDATE turns SET ended = 1 WHERE conversation = ? AND ended = 0", (conversation,))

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
        row = self._run('SELECT "user" FROM names WHERE user_key = ?', (user_key,)).fetchone()
        name: str | None = row and row[0]
        return name

    def put_name(self, party: Party) -> None:
        statement = 'INSERT INTO names (user_key, "user") VALUES (?, ?) ON CONFLICT DO NOTHING'
        self._run(statement, (party.user_key, party.user))

    def forget(self, user_key: bytes) -> None:
        """The turns' digests stay, so that a prompt which still holds the messages does not save them again."""
        for table in ("items", "names"):
            self._run(f"DELETE FROM {table} WHERE user_key = ?", (user_key,))
        closed = "decision = NULL, reads = NULL, pairs = NULL, saved = 1, replied = 1, ended = 1, tainted = 1"
        self._run(f"UPDATE turns SET {closed} WHERE user_key = ?", (user_key,))

    def items(self, user_key: bytes) -> list[Item]:
        """Oldest first."""
        return [Item(*row) for row in self._run(ITEMS, (user_key,))]

    def add_item(self, item: Item) -> None:
        item.number = self._insert("items", _ITEM_COLUMNS, _item_values(item))

    def update_item(self, item: Item) -> None:
        statement = "UPDATE items SET stage = ?, appended = ?, attempts = ? WHERE number = ?"
        self._run(statement, (item.stage, item.appended, item.attempts, item.number))

    def count_attempt(self, items: Sequence[Item]) -> bool:
        """False if one is gone, or if another worker has made an attempt since it was read."""
        statement = "UPDATE items SET attempts = attempts + 1 WHERE number = ? AND attempts = ?"
        results = [self._run(statement, (item.number, item.attempts)) for item in items]
        for item in items:
            item.attempts += 1
        return all(result.rowcount for result in results)

    def delete_items(self, items: Iterable[Item]) -> None:
        for item in items:
            self._run("DELETE FROM items WHERE number = ?", (item.number,))

    def users_due(self) -> set[bytes]:
        return {key for (key,) in self._run(f"SELECT DISTINCT user_key FROM items WHERE stage > {Stage.WAITING:d}")}

    def backlog(self) -> list[tuple[int, int, float]]:
        """Each stage, with its count of items and the time of its oldest."""
        return list(self._run("SELECT stage, count(*), min(time) FROM items GROUP BY stage"))

    def idle_conversations(self, now: float, idle: float) -> list[tuple[bytes, bytes]]:
        """The user and the key of each that has waiting items, none of them from within `idle` seconds of now."""
        return list(self._run(IDLE, (now, idle)))

    def _turns(self, column: str, value: object, count: int) -> list[SeenTurn]:
        return [SeenTurn(*row) for row in self._run(TURNS_BY[column], (value, count))]
