"""Learning from the workers' events, which one of them does at a time, and fetching what was learned."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from isal import isal_zlib

from bearsword.scheduling.live import copies, logged
from bearsword.scheduling.live.policy import LivePolicy
from bearsword.scheduling.live.records import Call
from bearsword.scheduling.live.settings import SchedulerSetup, stored
from bearsword.scheduling.live.sql_store import CALL_COLUMNS
from bearsword.support.postgres.database import NOW, Database
from bearsword.support.postgres.session import Session
from bearsword.support.telemetry import fault_logger

BATCH = 20_000
_PATIENCE = 15.0  # After twice this, the server takes the lock from a worker that has frozen or been cut off.
_COLUMNS = ", ".join(CALL_COLUMNS)
_STATE = f"""SELECT calls, {NOW} - published, (SELECT min(number) FROM events) IS NOT NULL,
    (SELECT setup FROM scheduler) FROM learning"""
# Numbers are not in the order of their commits, so no worker could read on from the last that it saw. Taking the events
# away in the transaction that publishes them counts each just once.
_TAKEN = """WITH taken AS (
    DELETE FROM events WHERE number = ANY (ARRAY (SELECT number FROM events ORDER BY number LIMIT ?)) RETURNING *)"""
_TAKE = f"{_TAKEN} SELECT {_COLUMNS} FROM taken ORDER BY number"
_KEEP = f"""{_TAKEN} INSERT INTO calls (number, worker, {_COLUMNS})
    SELECT ? + row_number() OVER (ORDER BY number), worker, {_COLUMNS} FROM taken"""
_PUT = "INSERT INTO snapshots VALUES (?, ?) ON CONFLICT (side) DO UPDATE SET snapshot = excluded.snapshot"

_logger = fault_logger(__name__)


class State(NamedTuple):
    calls: int
    """How many have been learned from."""
    age: float
    """The seconds since the last of them were."""
    has_events: bool
    setup: str


class Model(NamedTuple):
    calls: int
    policies: list[LivePolicy]


def state_of(database: Database) -> State:
    with database.transaction(atomic=False) as session:
        return State(*session.run(_STATE).fetchone())


def learn(database: Database, least_age: float, *, wait: bool = False) -> tuple[int, Model | None]:
    """Take a batch of events, unless another worker is at it or has just been. Return their count and the new model.

    A user's class cannot be saved. So its events are only put in order, for every worker to repeat.
    """
    with database.transaction(durable=True, patience=_PATIENCE) as session:
        row = session.run(f"{_STATE} FOR UPDATE{'' if wait else ' SKIP LOCKED'}").fetchone()
        if not row or 0 <= (state := State(*row)).age < least_age:
            return 0, None
        setup = stored(SchedulerSetup, state.setup)
        model = None
        if setup.has_class:
            count = session.run(_KEEP, (BATCH, state.calls)).rowcount
        else:
            events, policies = session.run(_TAKE, (BATCH,)), _published(session, setup).policies
            count = repeat(policies, (Call(*row) for row in events))
            if count and (loaded := copies.tried(snapshots := copies.snapshots_of(policies), setup)):
                put_snapshots(session, snapshots)
                model = Model(state.calls + count, loaded)
        session.run(f"UPDATE learning SET calls = calls + ?, published = {NOW}", (count,))
    return count, model


def repeat(policies: Sequence[LivePolicy], calls: Iterable[Call]) -> int:
    """One call that fails must not stop all learning for good."""
    count = 0
    for call in calls:
        try:
            logged.repeat(policies, call)
        except Exception:
            _logger.exception("The learner failed on another worker's call, which is left out.")
        count += 1
    return count


def published(database: Database, setup: SchedulerSetup) -> Model:
    with database.transaction(atomic=False, patience=_PATIENCE) as session:
        return _published(session, setup)


def calls_after(database: Database, number: int) -> Iterator[list[tuple[int, int, Call]]]:
    """In batches, each call with its number and the worker that made it."""
    query = f"SELECT number, worker, {_COLUMNS} FROM calls WHERE number > ? ORDER BY number LIMIT 1000"
    while True:
        with database.transaction(atomic=False, patience=_PATIENCE) as session:
            rows = session.run(query, (number,)).fetchall()
        if not rows:
            return
        yield [(row[0], row[1], Call(*row[2:])) for row in rows]
        number = rows[-1][0]


def put_snapshots(session: Session, snapshots: Sequence[str]) -> None:
    for side, snapshot in enumerate(snapshots):
        session.run(_PUT, (side, packed(snapshot)))


def packed(snapshot: str) -> bytes:
    return isal_zlib.compress(snapshot.encode(), 1)


def _published(session: Session, setup: SchedulerSetup) -> Model:
    rows = session.run("SELECT calls, snapshot FROM learning, snapshots ORDER BY side").fetchall()
    return Model(rows[0][0], copies.resumed([isal_zlib.decompress(row[1]).decode() for row in rows], setup))
