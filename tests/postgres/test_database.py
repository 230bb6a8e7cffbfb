"""Connections, transactions and versions, on a real server."""

import logging
import os
import traceback
from concurrent.futures import ThreadPoolExecutor
from time import monotonic

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("psycopg")

from bearsword.support.errors import DatabaseError, UserError
from bearsword.support.postgres import pool
from bearsword.support.postgres.address import Address, located
from bearsword.support.postgres.database import Database
from bearsword.support.postgres.schema import Tables
from tests.integrations.conftest import offline  # noqa: F401
from tests.integrations.doubles import eventually
from tests.postgres.relay import Relay
from tests.postgres.server import PASSWORD, sql

THINGS = Tables("things", (lambda session: session.run("CREATE TABLE things (n bigint, x float8, b bytea, t text)"),))


@pytest.fixture
def relay(server):
    with Relay(server.port) as made:
        yield made


@pytest.fixture
def database(server, relay):
    THINGS.upgrade(made := Database(Address.of(server.url(port=relay.port))))
    yield made
    made.close()


def rows(database, query="SELECT * FROM things"):
    with database.transaction(atomic=False, patience=0.5) as session:
        return session.run(query).fetchall()


def test_values_come_back_as_they_went_in_two_round_trips(database, relay):
    things = [(-(2**63), 0.1 + 0.2, bytes(range(256)) * 9000, "'; --? 熊"), (True, float("inf"), b"", ""), (None,) * 4]
    before = relay.round_trips
    with database.transaction() as session:
        session.foresee("SELECT count(*) FROM things")
        assert session.run("SELECT 7").fetchone() == (7,)
        for thing in things:
            session.run("INSERT INTO things VALUES (?, ?, ?, ?)", thing)
        assert session.run("SELECT count(*) FROM things").fetchone() == (0,)
    assert relay.round_trips - before == 2 and rows(database) == things


def test_a_transaction_that_fails_changes_nothing_and_quotes_no_row(database):
    with pytest.raises(ZeroDivisionError), database.transaction() as session:
        raise ZeroDivisionError(session.run("INSERT INTO things (n) VALUES (1)").rowcount)
    with pytest.raises(DatabaseError, match="unique constraint") as refusal, database.transaction() as session:
        session.run("CREATE UNIQUE INDEX ON things (t)")
        for _ in range(2):
            session.run("INSERT INTO things (t) VALUES (?)", ("my diagnosis",))
    assert "diagnosis" not in str(refusal.value) and not database.is_down and rows(database) == []


def test_a_cut_costs_one_wait_and_it_recovers_by_itself(database, relay, monkeypatch, caplog):
    monkeypatch.setattr(pool, "RETRY", 0.01)
    relay.is_cut = True
    with pytest.raises(DatabaseError, match="did not answer in time"):
        rows(database)
    began = monotonic()
    for _ in range(20):
        with pytest.raises(DatabaseError):
            rows(database)
    assert monotonic() - began < 5 and database.is_down
    relay.is_cut = False
    assert eventually(lambda: not database.is_down) and rows(database) == []
    assert [record.levelno for record in caplog.records][:1] == [logging.ERROR] and PASSWORD not in caplog.text


def test_a_slow_statement_is_no_outage(database):
    with pytest.raises(DatabaseError, match="statement timeout"):
        rows(database, "SELECT pg_sleep(30)")
    assert not database.is_down


def test_a_connection_that_the_server_has_closed_is_not_used(database, url):
    ((process,),) = rows(database, "SELECT pg_backend_pid()")
    sql(url, "SELECT pg_terminate_backend(%s, 10000)", process)
    assert rows(database, "SELECT pg_backend_pid()") != [(process,)]


def test_threads_share_a_few_connections(database):
    with ThreadPoolExecutor(12) as threads:
        seen = threads.map(lambda _: rows(database, "SELECT pg_backend_pid(), pg_sleep(0.005)")[0][0], range(40))
        assert 1 < len(set(seen)) <= database.address.connections


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_of_a_fork_leaves_its_parents_connection_alone(database):
    ours = rows(database, "SELECT pg_backend_pid()")
    if not (child := os.fork()):
        try:
            os._exit(rows(database, "SELECT pg_backend_pid()") == ours)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0 and rows(database, "SELECT pg_backend_pid()") == ours


def test_one_of_many_workers_upgrades_and_a_later_format_is_refused(url):
    later = Tables("things", (*THINGS.migrations, lambda session: session.run("INSERT INTO things (n) VALUES (2)")))
    database = Database(Address.of(url))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: later.upgrade(database), range(4)))
    with pytest.raises(UserError, match="format 2 of the things"):
        THINGS.upgrade(database)
    assert rows(database, "SELECT n FROM things") == [(2,)]
    database.close()


@pytest.mark.parametrize(
    "written",
    [
        "postgresql://ann:hunter2@{host}/postgres",
        "postgresql://ann:x@hunter2@{host}/postgres",
        "postgresql://ann:x/hunter2@{host}/postgres",
        "postgresql://ann:hunter2%zz@{host}/postgres",
        "postgresql://ann:hunter2%ff@{host}/postgres",
        "postgresql://ann:hunter2 x@{host}/postgres",
        "postgresql://ann:hunter2",
        "postgresql://{host}/postgres?user=ann&password=hunter2",
        "postgresql://{host}/postgres&password=hunter2",
        "postgresql://{host}/postgres?user=ann&password=x&hunter2",
        "postgresql://ann:hunter2@{host}/postgres?schema=a;b",
        "postgresql+psycopg://ann:hunter2@{host}/postgres",
        "host=127.0.0.1 password=hunter2",
    ],
)
@pytest.mark.usefixtures("offline")
def test_no_error_shows_a_password(written, server, caplog):
    caplog.set_level(logging.DEBUG, "psycopg")
    with pytest.raises(UserError) as refusal:
        Database(located(written.format(host=f"127.0.0.1:{server.port}")))
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value)) + caplog.text


@given(st.text("@/:?&=#%[], ab1", max_size=6), st.text("@/:?&=#%[], ab1", max_size=6))
def test_no_address_shows_a_password_whatever_is_in_it(before, after):
    try:
        address = Address.of(f"postgresql://ann:{before}hunter2{after}@db/app")
    except UserError as error:
        address = error
    assert "hunter2" not in f"{address} {address!r}"
