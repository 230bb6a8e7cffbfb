"""We change only files that we made: every way to write a file, against everything that could be in its place."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bearsword import bandits, run_sweep
from bearsword.agents.llm.agent import Agent
from bearsword.cli.main import app
from bearsword.experiments.results.files import KINDS
from bearsword.support.errors import UserError
from bearsword.support.files import FileKind, replacing

STORED = Path(__file__).parent / "stored"
SWEEP = "{seeds: 1, turns: 12, scenarios: classic, scores: false, "
INPUTS = {
    "sweep.yaml": SWEEP + "bandits: uniform, turns_csv: true, episodes_csv: true}",
    "model.yaml": SWEEP + "bandits: workflow:main, agent: {model: mock}}",
    "limited.yaml": SWEEP + "bandits: [{kind: fixed, arm: 0}], agent: {model: mock}, limits: {calls: 100}}",
    "flow.yaml": "version: 1\nsteps:\n- tool: memory_new\n",
    "docs/bears.txt": "A brown bear can run at fifty kilometres an hour.",
}
RESEARCH = "research Bears --docs docs --chapters 1 --out new"

# Each command, and the files that it may write. `done` holds a finished sweep.
WRITERS = {
    "run sweep.yaml --out new --workers 1": [f"new/{name}" for name in KINDS],
    "run sweep.yaml --out done --workers 1": ["done/summary.csv", "done/turns.csv", "done/errors.log"],
    "run model.yaml --out new --workers 1": ["new/tapes/*.jsonl", "new/workflows/*.yaml"],
    "run limited.yaml --out new --workers 1": ["new/tapes/*.jsonl", "new/partial/summary.csv"],
    "report done": ["done/report.html"],
    "workflow run flow.yaml --learned a --tape b --notes c": ["a", "b", "c"],
    "tape export tape.jsonl --out a": ["a"],
    "tape show tape.jsonl --html a": ["a"],
    "tape fork tape.jsonl --turn 2 --turns 3 --out a": ["a"],
    "train --learner ucb1 --turns 10 --overwrite --out a": ["a"],
    RESEARCH: ["new/report.md", "new/drafts.txt", "new/unfinished.md", "new/tape.jsonl"],
    "bandits.save a": ["a"],
}


def a_database(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE runs (miles REAL)")


STRANGERS = {
    "text": lambda path: path.write_text(INPUTS["flow.yaml"].replace("version: 1\n", "")),
    "database": a_database,
    "folder": lambda path: (path.mkdir(), (path / "mine").write_text("mine")),
    "link": lambda path: path.symlink_to(Path("docs/bears.txt").resolve()),
    "broken link": lambda path: path.symlink_to(Path("nowhere").resolve()),
}


def do(command):
    words = command.split()
    if words[0] == "bandits.save":
        return bandits.save(bandits.make("uniform", 2, 0), words[1])
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    if result.exit_code == 2:  # Typer's own refusal, as of a folder in a file's place.
        raise UserError(result.output)
    assert result.exit_code == 0, result.output


def everything():
    return {
        path: path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in Path().rglob("*")
    }


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    (folder / "docs").mkdir()
    for name, text in INPUTS.items():
        (folder / name).write_text(text)
    shutil.copy(STORED / "tape-1.jsonl", folder / "tape.jsonl")
    run_sweep(folder / "sweep.yaml", folder / "done", workers=1)
    return folder


@pytest.fixture(autouse=True)
def folder(template, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(template, tmp_path / "here"))


def assert_refused(command, monkeypatch, match=None):
    before = everything()
    with monkeypatch.context() as patch, pytest.raises(UserError, match=match):
        patch.setattr(Agent, "perform", lambda *_: pytest.fail("A model was put to work before the refusal."))
        do(command)
    assert everything() == before


@pytest.mark.parametrize(
    "command", [pytest.param(each, marks=[pytest.mark.slow] * ("report" in each)) for each in WRITERS]
)
def test_a_command_replaces_its_own_files_and_refuses_any_other(command, template, monkeypatch):
    do(command), do(command)
    paths = [next(Path().glob(name)) if "*" in name else Path(name) for name in WRITERS[command]]
    for made in set(Path().iterdir()) - {Path(each.name) for each in template.iterdir()}:
        shutil.rmtree(made) if made.is_dir() else made.unlink()
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        for place in STRANGERS.values():
            place(path)
            assert_refused(command, monkeypatch, match=path.name)
            shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize(
    "command",
    [
        "workflow run flow.yaml --learned {}",
        "tape export tape.jsonl --out {}",
        "tape show tape.jsonl --html {}",
        "tape fork tape.jsonl --turn 2 --out {}",
        "train --learner ucb1 --turns 10 --overwrite --out {}",
        "bandits.save {}",
        "init {}",
    ],
)
def test_our_file_of_another_kind_is_refused_too(command, monkeypatch):
    shutil.copy(STORED / "notes-1.db", "notes.db")
    for name in ("notes.db", "tape.jsonl", "done/results.db", "done/runs.csv", "done/config.yaml", "flow.yaml"):
        assert_refused(command.format(name), monkeypatch)
    assert_refused(command.format("flow.yaml/a"), monkeypatch)


@pytest.mark.parametrize(
    ("first", "command"),
    [
        ("workflow run flow.yaml --learned a", "workflow run a --learned ./docs/../a"),
        ("init other.yaml", "workflow run flow.yaml --learned a --notes a"),
        ("init other.yaml", "workflow run flow.yaml --learned a --tape a"),
        ("init other.yaml", "workflow run flow.yaml --notes a --tape a"),
        ("train --learner ucb1 --turns 10 --out a", 'train --learner {"warm_start":"a"} --overwrite --out a'),
    ],
)
def test_a_command_never_writes_over_its_input(first, command, monkeypatch):
    do(first)
    assert_refused(command, monkeypatch)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("workflow run flow.yaml --learned a", "a"),
        ("tape export tape.jsonl --out a", "a"),
        (RESEARCH, "new/drafts.txt"),
        ("run done/config.yaml --out done --workers 1", "done/config.yaml"),
    ],
)
def test_what_a_user_added_to_our_file_is_not_lost(command, name, monkeypatch):
    do(command)
    Path(name).write_bytes(Path(name).read_bytes() + b"# mine\n")
    assert_refused(command, monkeypatch)


def test_a_rerun_clears_away_only_its_own_leftovers():
    shutil.copytree("done", "new/partial")
    do("run limited.yaml --out new --workers 1")
    assert not Path("new/partial").exists()
    shutil.copytree("done", "new/partial")
    mine = [Path("new", name) for name in (".thesis.draft", ".thesis.1-2.draft", "partial/mine.txt", "partial/.draft")]
    killed = Path("new/.runs.csv.1-2.draft")
    for path in (*mine, killed):
        path.write_text("mine")
    do("run limited.yaml --out new --workers 1")
    assert all(path.exists() for path in mine) and not killed.exists()
    assert sorted(Path("new/partial").iterdir()) == sorted(mine[2:])


@pytest.mark.slow
def test_a_report_leaves_a_picture_that_is_only_named_like_its_own(monkeypatch):
    mine = Path("done/figures/07-mine-reward.png")
    mine.parent.mkdir()
    mine.write_text("mine")
    do("report done")
    assert mine.read_text() == "mine"
    next(path for path in mine.parent.iterdir() if path != mine).write_text("mine too")
    assert_refused("report done", monkeypatch)


def test_every_file_of_a_released_results_folder_is_known():
    assert all(KINDS[path.name].recognises(path) for path in (STORED / "results-1").iterdir())


def test_a_name_in_a_config_is_not_taken_for_a_comment():
    for _ in range(2):
        run_sweep("sweep.yaml", "new", scenarios=[{"name": "a #1"}], workers=1)
    assert "a #1" in Path("new/config.yaml").read_text()


def test_an_empty_file_is_filled_and_stays_private():
    Path("a").touch(mode=0o600)
    with replacing(Path("a"), FileKind("anything", lambda path: False)) as file:
        file.write("text")
    assert (Path("a").read_text(), Path("a").stat().st_mode & 0o777) == ("text", 0o600)


def test_a_pipe_is_not_replaced():
    os.mkfifo("a")
    with pytest.raises(UserError, match="not a plain file"):
        do("tape export tape.jsonl --out a")
