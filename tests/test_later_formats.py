"""A file from a later bearsword is refused by its version, and is left as it was."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bearsword import Scheduler, bandits, run_sweep
from bearsword.agents.llm.settings import ModelSettings
from bearsword.experiments import model_tapes
from bearsword.experiments.research_runs import ResearchRun
from bearsword.experiments.task_runs import Setup
from bearsword.memory.store import NoteStore
from bearsword.memory.transfer.reading import read_memories
from bearsword.support.errors import UserError
from bearsword.teams.member import Member
from bearsword.teams.team import Team
from bearsword.workflows.files import read_workflow

MOCK = ModelSettings(model="mock")


def research(tape):
    ResearchRun("bear", Path("research-1/docs"), Setup(MOCK), out=tape.parents[1], chapters=1, agents=2)


@pytest.fixture(autouse=True)
def among_the_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("stored"), tmp_path / "stored"))


def assert_refused(path, read):
    before = path.read_bytes()
    with pytest.raises(UserError, match="format 99"):
        read(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "key", "read"),
    [
        ("tape-1.jsonl", "format", model_tapes.replay),
        ("notes-export-1.jsonl", "version", read_memories),
        ("learner-2.json", "version", bandits.load),
        ("research-2/tapes/lead.jsonl", "research_format", research),
    ],
)
def test_a_json_file(name, key, read):
    path = Path(name)
    path.write_text(re.sub(rf'"{key}": ?\d+', f'"{key}":99,"added":1', path.read_text("utf-8"), count=1), "utf-8")
    assert_refused(path, read)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("notes-3.db", NoteStore),
        ("scheduler-1.db", Scheduler),
        ("results-1/results.db", lambda path: run_sweep(path.with_name("config.yaml"), path.parent)),
        ("team-1/team.db", lambda path: Team(path.parent, [Member("a", MOCK, "Work.")]).run()),
    ],
)
def test_a_database(name, read):
    with closing(sqlite3.connect(name)) as database:
        database.execute("PRAGMA user_version = 99")
    assert_refused(Path(name), read)


def test_a_workflow():
    Path("later.yaml").write_text("version: 99\nsteps: [{added: 1}]")
    assert_refused(Path("later.yaml"), read_workflow)
