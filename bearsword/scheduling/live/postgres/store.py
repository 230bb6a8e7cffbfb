"""A store in PostgreSQL. Reading a conversation or one of its decisions locks that conversation, and no other."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from bearsword.scheduling.live.postgres.tables import TABLES
from bearsword.scheduling.live.postgres.unit import Unit
from bearsword.scheduling.live.records import WAITING, Call, ConversationState, Entry
from bearsword.scheduling.live.sql_store import (
    CALL_COLUMNS,
    CONVERSATIONS,
    DECISIONS,
    ENTRY,
    LATEST_OF,
    SqlStore,
    Table,
    new_tag,
)
from bearsword.support.bounded import Bounded
from bearsword.support.databases import insertion
from bearsword.support.postgres.database import Database
from bearsword.support.postgres.session import Result

# The lock has a statement of its own, since a statement sees only what was committed before it began.
_LOCK = "SELECT pg_advisory_xact_lock(hashtextextended(?, 0))"
_LOCK_ENTRY = "SELECT pg_advisory_xact_lock(hashtextextended(key, 0)) FROM decisions WHERE number = ?"
# Each read brings the setup, so that a change of it holds from every worker's next decision.
_WITH_SETUP = "SELECT setup, {}, found.* FROM scheduler LEFT JOIN ({}) AS found ON true"
_CONVERSATION = _WITH_SETUP.format("nextval('numbers')", LATEST_OF.format("?"))
_ITS_CONVERSATION = _WITH_SETUP.format(0, LATEST_OF.format("(SELECT key FROM decisions WHERE number = ?)"))
_WAITING = f"SELECT number, key FROM decisions WHERE status = {WAITING} AND time {{}} ? ORDER BY time OFFSET 0"
_OVERDUE = f"""SELECT number FROM (({_WAITING.format("<=")}) UNION ALL ({_WAITING.format(">=")})) AS overdue
    WHERE pg_try_advisory_xact_lock(hashtextextended(key, 0)) LIMIT ?"""
_AT_HAND = 2000
_LOCKS_AT_ONCE = 50  # The server has room for 64 for each connection.


class PostgresStore(SqlStore):
    def __init__(self, database: Database) -> None:
        TABLES.upgrade(database)
        self.database, self._run, self._local = database, self._in_unit, threading.local()
        with database.transaction(atomic=False) as session:
            self.token, self._salt = session.run("SELECT token, salt FROM scheduler").fetchone()
        self.on_setup: Callable[[str], None] = lambda _: None
        self._at_hand = Bounded[int, Entry | Result](_AT_HAND)
        self.after_fork()

    def after_fork(self) -> None:
        self.lock = threading.Lock()
        """Held by the thread that is within a transaction, and is not waiting for the server."""

    @property
    def unit(self) -> Unit:
        unit: Unit = self._local.unit
        return unit

    def begin(self) -> None:
        self._local.unit = Unit(self.database, self.lock)
        self.lock.acquire()

    def end(self, *, commit: bool) -> None:
        self.lock.release()
        self.unit.finish(commit=commit)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.begin()
        try:
            yield
        except BaseException:
            self.end(commit=False)
            raise
        self.end(commit=True)

    def make_durable(self) -> None:
        self.unit.session.durable = True

    def foresee(self, key: str) -> None:
        if session := self.database.shared_session():
            session.foresee(_LOCK, (key,))
            session.foresee(_CONVERSATION, (key,))

    def setup(self) -> str | None:
        """It stays locked against other changes, but not against readers."""
        setup: str | None = self._run("SELECT setup FROM scheduler FOR UPDATE").fetchone()[0]
        return setup

    def add_event(self, worker: int, call: Call) -> None:
        self.unit.has_logged = True
        self._run(insertion("events", ("worker", *CALL_COLUMNS)), (worker, *call))

    def conversation(self, key: str) -> ConversationState | None:
        if key not in (unit := self.unit).held.conversations:
            unit.run(_LOCK, (key,))
            unit.held.conversations[key] = self._conversation_in(unit.run(_CONVERSATION, (key,)))
        return unit.held.conversations[key]

    def add_conversation(self, conversation: ConversationState) -> None:
        conversation.number = conversation.first = self.unit.held.number
        self.unit.held.conversations[conversation.key] = conversation
        self._insert(CONVERSATIONS, conversation)

    def entry(self, number: int) -> Entry | None:
        if number not in (unit := self.unit).held.entries:
            unit.run(_LOCK_ENTRY, (number,))
            found, conversation = (
                unit.run(ENTRY, (number,)),
                self._conversation_in(unit.run(_ITS_CONVERSATION, (number,))),
            )
            unit.held.entries[number] = Entry(*row) if (row := found.fetchone()) else None
            if conversation:
                unit.held.conversations.setdefault(conversation.key, conversation)
        return unit.held.entries[number]

    def add_entry(self, entry: Entry) -> None:
        entry.number, entry.tag = self.unit.held.number, new_tag()
        self._insert(DECISIONS, entry)
        self._at_hand[entry.number] = entry

    def fetch_ahead(self, number: int) -> None:
        """Have an entry come with a shared transaction's next round trip."""
        if number not in self._at_hand and (session := self.database.shared_session()):
            self._at_hand[number] = session.run(ENTRY, (number,))

    def entry_at_hand(self, number: int) -> Entry | None:
        """As it was when this worker made or fetched it, with no round trip."""
        if not isinstance(kept := self._at_hand.get(number), Result):
            return kept
        self._at_hand.pop(number, None)
        return Entry(*row) if (row := kept.fetchone()) else None

    def may_have_dropped(self, number: int, held: Entry | None) -> bool:
        """A crash of the server may undo the last decisions, and then give their numbers to others."""
        return True

    def overdue(self, now: float, wait: float, limit: int) -> tuple[list[Entry], float]:
        """Those of conversations that nobody else has locked."""
        limit = min(limit, _LOCKS_AT_ONCE)
        numbers = [number for (number,) in self._run(_OVERDUE, (now - wait, now + wait, limit))]
        entries = [entry for entry in self.entries(numbers) if entry and entry.status == WAITING]
        return entries, 0.0 if len(numbers) == limit else math.inf

    def _conversation_in(self, result: Result) -> ConversationState | None:
        setup, number, *row = result.fetchone()
        self.unit.held.number = number or self.unit.held.number
        self.on_setup(setup)
        return None if row[0] is None else ConversationState(*row)

    def _insert(self, table: Table, record: object) -> None:
        self._run(insertion(table.name, table.columns), table.values(record))

    def _in_unit(self, sql: str, arguments: Sequence[Any] = ()) -> Result:
        return self.unit.run(sql, arguments)
