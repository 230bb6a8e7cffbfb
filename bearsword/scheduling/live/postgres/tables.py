"""A Scheduler's tables in PostgreSQL, in each version. Reading them, and filling them from a file."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import psycopg

from bearsword.bandits.registry import kind_named
from bearsword.scheduling.live.postgres.learning import packed
from bearsword.scheduling.live.records import SET_UP
from bearsword.scheduling.live.settings import SchedulerSetup
from bearsword.support.errors import UserError
from bearsword.support.postgres.address import Address
from bearsword.support.postgres.copying import Rows, carry_on, copy_table, streamed
from bearsword.support.postgres.database import Database, bulk_connection
from bearsword.support.postgres.schema import QUEUE, Tables
from bearsword.support.postgres.session import Session

_CALL = """worker bigint, kind smallint, side smallint, state bytea, observation bytea, more bytea, reward float8,
    cost float8, flag smallint"""
_UPDATED = "WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.02)"

# Those that a file also has keep its names. `events` are calls that have not been learned from. `calls` are those of a
# user's class, in the order that all repeat them in. The one row of `learning` is the lock of the worker that learns.
_TABLES = (
    "TABLE scheduler (one boolean PRIMARY KEY DEFAULT true, token text, salt bytea, pruned bigint, setup text)",
    "TABLE periods (number bigint PRIMARY KEY, ended float8, setup text)",
    "SEQUENCE numbers",
    f"""TABLE conversations (
        number bigint PRIMARY KEY, key text COLLATE "C", generation bigint, side smallint, share float8, started float8,
        first bigint, last float8, memory bytea, thread bytea, latest bigint, arm smallint, exchanges bigint,
        cleared smallint, notes bigint, turns bigint, reads bigint, writes bigint, ended smallint, end_reward float8,
        user_key text, shadow bytea, period bigint) {_UPDATED}""",
    "INDEX ON conversations (key, number)",
    f"""TABLE decisions (
        number bigint PRIMARY KEY, conversation bigint, key text COLLATE "C", previous bigint, side smallint,
        time float8, arm smallint, capped smallint, observation bytea, chances bytea, ticket bytea, cost float8,
        teaches smallint, status smallint, reward float8, recalled bytea, notes bigint, tokens float8, exchanges bigint,
        checked float8, shadow bytea, candidates bytea, replied smallint, tag text) {_UPDATED}""",
    "INDEX ON decisions (time) WHERE status = 0",
    'TABLE notes (decision bigint, note text COLLATE "C", conversation bigint, PRIMARY KEY (decision, note))',
    "INDEX ON notes (note, conversation, decision)",
    f"TABLE events (number bigserial PRIMARY KEY, {_CALL}) {QUEUE}",
    f"TABLE calls (number bigint PRIMARY KEY, {_CALL})",
    "TABLE learning (one boolean PRIMARY KEY DEFAULT true, calls bigint, published float8)",
    "TABLE snapshots (side smallint PRIMARY KEY, snapshot bytea)",
)


def _create(session: Session) -> None:
    for statement in _TABLES:
        session.run(f"CREATE {statement}")
    session.run("ALTER TABLE snapshots ALTER snapshot SET STORAGE EXTERNAL")  # They come compressed.
    identity = secrets.token_hex(4), secrets.token_bytes(16)
    session.run("INSERT INTO scheduler (token, salt, pruned) VALUES (?, ?, 0)", identity)
    session.run("INSERT INTO learning (calls, published) VALUES (0, 0)")


TABLES = Tables("Scheduler", (_create,))


def require_shareable(setup: SchedulerSetup) -> None:
    """The worker that learns could not tell which of such a learner's choices a reward was for."""
    for one in setup.learners:
        learns = not one.frozen and (one.is_class or kind_named(one.name).learned)
        if learns and (one.hold > 1 or one.arms not in (None, "joint", "factored")):
            raise UserError(
                f"{one} learns from one order of turns, which many hosts do not have."
                " Leave out hold and arm_set, freeze it, or keep it in a file."
            )


@contextmanager
def reading(address: Address) -> Iterator[tuple[Rows, float]]:
    """The tables as they stand at this moment, and the server's time. It needs only the right to read."""
    with closing(Database(address)) as database:
        if not TABLES.version_in(database):
            raise UserError(f"No Scheduler has used {address} yet.")
    with bulk_connection(address, writing=False) as db:
        yield partial(streamed, db), database.now()


def copy_in(rows: Rows, db: psycopg.Connection[Any]) -> int:
    """From a file, into tables that no Scheduler has used. Return the count of decisions."""
    ((*identity,),) = rows("SELECT token, salt, pruned, setup FROM scheduler")
    db.execute("UPDATE scheduler SET token = %s, salt = %s, pruned = %s, setup = %s", identity)
    counts = {table: copy_table(rows, db, table) for table in ("periods", "conversations", "decisions", "notes")}
    learned = 0
    for side, learned, snapshot in rows("SELECT side, call, snapshot FROM snapshots"):  # noqa: B007
        db.execute("INSERT INTO snapshots VALUES (%s, %s)", (side, packed(snapshot)))
    db.execute("UPDATE learning SET calls = %s", (learned,))
    copy_table(rows, db, "events", f"(SELECT *, 0 AS worker FROM calls WHERE number > {learned} AND kind <> {SET_UP})")
    ((last_call, last_decision),) = rows(
        "SELECT (SELECT max(number) FROM calls), coalesce((SELECT max(number) FROM decisions), pruned) FROM scheduler"
    )
    carry_on(db, "events_number_seq", last_call)
    carry_on(db, "numbers", last_decision)
    return counts["decisions"]
