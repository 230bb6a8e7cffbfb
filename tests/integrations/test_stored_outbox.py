"""An outbox of format 1 beside a Scheduler's file of format 2, which are never regenerated.

The store had refused two notes, and a third message was still waiting.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.support.errors import UserError


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "stored/outbox-1", tmp_path / "copy")


def test_it_opens_whole_and_its_messages_are_written(folder, shelf, clock):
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
