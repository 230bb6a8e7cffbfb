"""An outbox in PostgreSQL, for workers on many hosts. A transaction locks one user, and no other waits for it."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from time import monotonic
from typing import Any

import psycopg

from bearsword.integrations.outbox.database import IDLE, ITEMS, LATEST, RECENT_TURNS, TAINTED, TURNS_BY, Outbox
from bearsword.integrations.outbox.records import Item, Party, SeenTurn
from bearsword.support.databases import insertion
from bearsword.support.errors import DatabaseError, UserError
from bearsword.support.postgres.copying import Rows, carry_on, copy_table
from bearsword.support.postgres.database import NOW, Database
from bearsword.support.postgres.schema import QUEUE, Tables
from bearsword.support.postgres.session import Result, Session

LEASE = 15.0
"""The seconds after which a user's items pass from a worker that has gone silent to another."""
ROUNDS_AT_ONCE = 4
"""However many workers there are, they make about as many rounds as this many would."""
FORCED_AT_ONCE = 500

_LOCK_OF = "SELECT pg_advisory_xact_lock(hashtextextended(encode({}, 'hex'), 0))"
_LOCK, _LOCK_DECIDED = _LOCK_OF.format("?"), f"{_LOCK_OF.format('user_key')} FROM turns WHERE decision = ?"
_NEXT_TURN = "SELECT nextval('turns_number_seq')"
# Unlike a lock of the server's, a lease needs no connection while the store is slow, and lasts through a restart.
_TAKE_LEASE = f"""INSERT INTO leases VALUES (?, ?, {NOW} + ?) ON CONFLICT (key) DO UPDATE
    SET holder = excluded.holder, until = excluded.until
    WHERE leases.until < {NOW} OR leases.holder = excluded.holder"""

# Users' words are `bytea`, since `text` holds no NUL, and only what the database's encoding has.
_TABLES = (
    "TABLE outbox (salt bytea NOT NULL)",
    """TABLE turns (
        number bigserial PRIMARY KEY, user_key bytea, conversation bytea, thread bytea, time float8, digest bytea,
        length bigint, summaries bytea, marks bytea, decision text, reads smallint, write smallint, saved smallint,
        replied smallint, ended smallint, tainted smallint, depth bigint, pairs bytea, side text)
        WITH (fillfactor = 90)""",
    "INDEX ON turns (user_key, number)",
    "INDEX ON turns (conversation, number)",
    "INDEX ON turns (thread, number) WHERE thread IS NOT NULL",
    "INDEX ON turns (decision, number) WHERE decision IS NOT NULL",
    "INDEX ON turns (time) WHERE pairs IS NOT NULL",
    'TABLE names (user_key bytea PRIMARY KEY, "user" bytea)',
    f"""TABLE items (
        number bigserial PRIMARY KEY, user_key bytea, conversation bytea, stage smallint, time float8, turn bigint,
        is_reply smallint, appended smallint, attempts bigint, "user" bytea, speaker bytea, question bytea, text bytea)
        {QUEUE}""",
    "INDEX ON items (user_key, number)",
    "INDEX ON items (stage, conversation, user_key, time)",
    f"TABLE leases (key bytea PRIMARY KEY, holder bytea, until float8) {QUEUE}",
)


def _create(session: Session) -> None:
    for statement in _TABLES:
        session.run(f"CREATE {statement}")
    session.run("INSERT INTO outbox VALUES (?)", (secrets.token_bytes(16),))


TABLES = Tables("outbox", (_create,))


class PostgresOutbox(Outbox):
    is_remote = True

    def __init__(self, database: Database) -> None:
        self._database, self._run, self._closed = database, self._in_session, False
        TABLES.upgrade(database)
        with self.transaction(writing=False):
            self._salt = self._run("SELECT salt FROM outbox").fetchone()[0]
        self.after_fork()

    def after_fork(self) -> None:
        self._holder, self._held, self._renewed = secrets.token_bytes(8), set[bytes](), monotonic()

    @contextmanager
    def transaction(
        self, user_key: bytes | None = None, *, writing: bool = True, durable: bool = True, urgent: bool = False
    ) -> Iterator[None]:
        if self._closed:
            raise UserError(f"The outbox in {self._database.address} is closed.")
        with self._database.transaction(atomic=writing, durable=writing and durable, urgent=urgent) as session:
            if user_key:
                session.run(_LOCK, (user_key,))
            yield

    @contextmanager
    def arrival(self, party: Party, *, may_be_copy: bool, in_thread: bool, patience: float) -> Iterator[None]:
        """It asks now for all that the turn may come to read."""
        with self._database.transaction(urgent=True, patience=patience) as session:
            session.foresee(_LOCK, (party.user_key,))
            session.foresee(_NEXT_TURN)
            session.foresee(TURNS_BY["conversation"], (party.conversation, RECENT_TURNS))
            session.foresee(LATEST, (party.user_key,))
            session.foresee(ITEMS, (party.user_key,))
            if may_be_copy:
                session.foresee(TAINTED, (party.user_key, party.conversation))
            if in_thread:
                session.foresee(TURNS_BY["thread"], (party.thread, RECENT_TURNS))
            yield

    def together(self) -> AbstractContextManager[Any]:
        return self._database.transaction()

    @contextmanager
    def lock(self, user_key: bytes) -> Iterator[bool]:
        if not self._take_lease(user_key, LEASE):
            yield False
            return
        self._held.add(user_key)
        try:
            yield True
        finally:
            self._held.discard(user_key)
            with suppress(DatabaseError), self._database.transaction(atomic=False):  # Or it runs out.
                self._run("DELETE FROM leases WHERE key = ? AND holder = ?", (user_key, self._holder))

    def keep_locks(self) -> None:
        if monotonic() - self._renewed > LEASE / 5:
            renewal = f"UPDATE leases SET until = {NOW} + ? WHERE key = ? AND holder = ?"
            with self._database.transaction(atomic=False):
                for key in sorted(self._held):
                    self._run(renewal, (LEASE, key, self._holder))
            self._renewed = monotonic()

    def claim_round(self, seconds: float) -> bool:
        return self._take_lease(b"round", seconds / ROUNDS_AT_ONCE)

    @property
    def is_down(self) -> bool:
        return self._database.is_down

    def close(self) -> None:
        """The connections are the Scheduler's."""
        self._closed = True

    def prune_turns(self, now: float, age: float) -> None:
        super().prune_turns(now, age)
        abandoned = f"SELECT key FROM leases WHERE until < {NOW} - ? FOR UPDATE SKIP LOCKED"
        self._run(f"DELETE FROM leases WHERE key IN ({abandoned})", (LEASE,))

    def turn_decided_as(self, decision: str) -> SeenTurn | None:
        self._run(_LOCK_DECIDED, (decision,))
        return super().turn_decided_as(decision)

    def name_of(self, user_key: bytes) -> str | None:
        name: Any = super().name_of(user_key)
        return None if name is None else bytes(name).decode()

    def items(self, user_key: bytes) -> list[Item]:
        items: list[Any] = super().items(user_key)
        for item in items:
            item.user, item.text, item.question = item.user.decode(), item.text.decode(), item.question.decode()
            item.speaker = None if item.speaker is None else item.speaker.decode()
        return items

    def idle_conversations(self, now: float, idle: float) -> list[tuple[bytes, bytes]]:
        """The longest idle of them, so that a worker which closes does not take on all that the others have."""
        return list(self._run(f"{IDLE} ORDER BY max(time) LIMIT ?", (now, idle, FORCED_AT_ONCE)))

    def _insert(self, table: str, columns: tuple[str, ...], values: Sequence[Any]) -> int:
        if table != "turns":
            self._run(insertion(table, columns), values)
            return 0
        number: int = self._run(_NEXT_TURN).fetchone()[0]
        self._run(insertion(table, ("number", *columns)), (number, *values))
        return number

    def _take_lease(self, key: bytes, seconds: float) -> bool:
        with self._database.transaction(atomic=False):
            return bool(self._run(_TAKE_LEASE, (key, self._holder, seconds)).rowcount)

    def _in_session(self, sql: str, arguments: Sequence[Any] = ()) -> Result:
        session = self._database.shared_session()
        assert session is not None
        return session.run(sql, arguments)


def copy_in(rows: Rows, db: psycopg.Connection[Any]) -> int:
    """From a file, into tables that nothing has used. Return the count of items."""
    db.execute("UPDATE outbox SET salt = %s", *rows("SELECT salt FROM outbox"))
    counts = {table: copy_table(rows, db, table) for table in ("turns", "names", "items")}
    for table in ("turns", "items"):
        ((last,),) = rows(f"SELECT max(number) FROM {table}")
        carry_on(db, f"{table}_number_seq", last)
    return counts["items"]
