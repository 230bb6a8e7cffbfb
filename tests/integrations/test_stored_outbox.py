"""Outboxes beside their Schedulers, as each format was written. They are never regenerated."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.scheduling.live.log import open_log
from bearsword.support.errors import UserError
from tests.postgres.server import programs

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / "outbox-1", tmp_path / "copy")


def test_it_opens_whole_and_its_messages_are_written(folder, shelf, clock):
    """Its Scheduler has format 2. The store had refused two notes, and a third message was still waiting."""
    with Scheduler(folder / "memory.db", clock=clock) as scheduler, ScheduledMemory(shelf, scheduler) as memory:
        assert memory.reward(memory.latest(user="ann", conversation="monday"), 1)
    assert shelf.texts() == ["I live in Leeds.", "(Asked: “What else?”) I like tea.", "(Asked: “What else?”) A Skoda."]


def test_a_later_format_is_refused_and_left_as_it_was(folder, shelf):
    with closing(sqlite3.connect(path := folder / "memory.outbox.db")) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with Scheduler(folder / "memory.db") as scheduler, pytest.raises(UserError, match="format 99"):
        ScheduledMemory(shelf, scheduler)
    assert path.read_bytes() == before


@pytest.fixture
def files(tmp_path):
    return shutil.copytree(STORED / "outbox-2", tmp_path / "copy") / "memory.db"


@pytest.fixture
def dump(server):
    """`pg_dump` wrote it, from PostgreSQL 15."""
    database = (url := server.url("bearsword")).partition("&schema")[0]
    script = ["--command=DROP SCHEMA IF EXISTS bearsword CASCADE", f"--file={STORED / 'postgres-1.sql'}"]
    subprocess.run([programs() / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", *script, database], check=True)
    return url


@pytest.mark.parametrize("sample", ["files", pytest.param("dump", marks=pytest.mark.slow)])
def test_a_deployment_opens_whole_and_carries_on(sample, request, shelf):
    """Ann was shown a note and awaits her reply. The store had refused her message, and two others were waiting."""
    place = request.getfixturevalue(sample)
    with Scheduler(place, clock=lambda: 1001.0) as scheduler, ScheduledMemory(shelf, scheduler) as memory:
        assert scheduler.settings.recall == 0.9
        memory.replied(id := memory.latest(user="ann", conversation="friday"), "Ingrid keeps bees, so a smoker.")
        assert memory.reward(id, 1)
        memory.turn([{"role": "user", "content": "Good morning."}], user="ben", conversation="sunday")
    assert [shelf.texts(user) for user in ("ann", "eve", "ben")] == [
        ["What should I give my sister?"],
        ["I drive a Skoda."],
        ["I live in Leeds.", "Good morning."],
    ]
    with open_log(place, now=1001) as log:
        assert (log.learner, log.baseline, len(log.periods)) == ("default", "flush", 2)
        decisions = list(log.decisions())
    assert [one.side for one in decisions] == ["learner"] * 2 + ["baseline"] * 3
    assert [(one.id, one.reward) for one in decisions if one.replied] == [(id, 1)]
