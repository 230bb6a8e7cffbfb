"""Every command that reads a stored format, on a whole working folder from each release.

Each archive holds what its release wrote with the default scenarios, bandits and settings, over a few turns. The
model of `results/paid` was a server on loopback. The archives are never regenerated: a new release adds one.
"""

import csv
import re
import tarfile
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

import bearsword
from bearsword.agents.llm.tape_format import tapes_in
from bearsword.cli.main import app
from bearsword.experiments.config.reader import load_plan
from bearsword.support.errors import UserError

STORED = Path(__file__).with_name("stored")
LATEST = pytest.mark.parametrize("release", ["0.2.0"], indirect=True)


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request, tmp_path, monkeypatch):
    with tarfile.open(STORED / f"release-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOOPBACK_KEY", "unused")
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("A stored run called its model again."))
    return request.param


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join((result.stdout + result.stderr).split())


def rows_of(folder):
    with Path(folder, "runs.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(pattern):
    return {path: path.read_bytes() for path in Path().glob(pattern) if path.is_file()}


def tape_of(folder, bandit):
    (tape,) = Path(folder, "tapes").glob(f"classic-*-{bandit}-seed0-*.jsonl")
    return tape


@pytest.mark.parametrize("folder", ["results/mock", "results/paid", "results/workflows"])
def test_every_tape_replays_to_its_row(release, folder):
    runs = sum(row["agent"] != "scripted" for row in rows_of(folder))
    assert f"Tapes replayed: {runs}. Rows found in runs.csv, and identical: {runs}." in run("tape", "replay", folder)


@LATEST
@pytest.mark.parametrize("cut_off", [False, True])
def test_a_tape_of_an_earlier_default_goes_on_and_its_forks_replay(release, cut_off):
    tape = Path("old.jsonl")
    (source,) = Path("results/mock/tapes").glob("large-mock-default-seed0-*.jsonl")
    lines = source.read_bytes().splitlines(keepends=True)
    ends = [number for number, line in enumerate(lines) if line.startswith(b'{"type":"turn"')]
    tape.write_bytes(b"".join(lines[: ends[6] if cut_off else None]))
    assert (",stopped," if cut_off else ",ok,8,") in run("tape", "replay", tape)
    assert ",ok,12," in run("tape", "fork", tape, "--turn", 7, "--turns", 12)
    assert ",ok,12," in run("tape", "replay", *Path("forks").iterdir())
    tape.write_bytes(tape.read_bytes().replace(b'"simulation":1', b'"simulation":1,"default":2', 1))
    with pytest.raises(UserError, match="differs at line"):
        run("tape", "replay", tape)


def test_a_replay_still_finds_a_number_that_differs(release):
    table = Path("results/mock/runs.csv")
    table.write_bytes(table.read_bytes().replace(b",ok,8,", b",ok,8,9"))
    with pytest.raises(UserError, match="differ in mean_reward"):
        run("tape", "replay", tape_of("results/mock", "default"))


def test_tapes_are_shown_forked_and_fitted(release):
    tape = tape_of("results/mock", "default")
    assert "Turn 8" in run("tape", "show", tape)
    assert "Wrote tape.html" in run("tape", "show", tape, "--html", "tape.html")
    assert ",ok,8," in run("tape", "fork", tape, "--turn", 5)
    for fork in list(Path("results").glob("*/tapes/forks/*.jsonl")):
        assert ",ok," in run("tape", "replay", fork)
    before = Path("export.jsonl").read_bytes()
    run("tape", "export", tape_of("results/mock", "ucb1"), "--out", "export.jsonl")
    assert Path("export.jsonl").read_bytes().count(b"\n") == before.count(b"\n") > 8
    assert "mock in classic" in run("fit", "results/mock")


def test_a_paid_fork_is_not_paid_for_again(release):
    before, address = contents("results/paid/tapes/**/*"), re.search(r"http\S+", Path("paid.yaml").read_text())[0]
    settings = ["--setting", f"api_base={address}", "--setting", "retries=0", "--max-calls", 1]
    said = run("tape", "fork", tape_of("results/paid", "default"), "--turn", 3, "--bandit", "ucb1", *settings)
    assert ",ok,4," in said and contents("results/paid/tapes/**/*") == before


@pytest.mark.slow
def test_finished_paid_runs_outlast_the_upgrade(release):
    def paid():
        columns = ("scenario", "bandit", "status", "mean_reward", "calls", "cost")
        return [[row[name] for name in columns] for row in rows_of("results/paid") if row["agent"] != "scripted"]

    before, tapes = paid(), contents("results/paid/tapes/*")
    command = ["run", "results/paid/config.yaml", "--out", "results/paid", "--workers", 1]
    assert re.search(r"total 0 0 0", said := run(*command, "--dry-run")) and "would" not in said
    run(*command)
    assert paid() == before and contents("results/paid/tapes/*") == tapes
    assert len(tapes_in(Path("results/paid"))) == len(before)


@pytest.mark.parametrize("folder", ["results/scripted", "results/mock"])
def test_free_runs_of_earlier_code_are_never_mixed_with_new_ones(release, folder):
    before = contents(f"{folder}/**/*")
    with pytest.raises(UserError, match="there has been a change in"):
        run("run", f"{folder}/config.yaml", "--out", folder)
    assert contents(f"{folder}/**/*") == before


def test_every_config_gives_the_runs_that_it_gave(release):
    for folder in Path("results").iterdir():
        plan = load_plan(folder / "config.yaml")
        names = {(row["scenario"], row["agent"], row["bandit"]) for row in rows_of(folder)}
        assert {group.names for group in plan.groups} == names and not plan.remarks
    assert len(load_plan("sweep.yaml").groups) == 16
    with Path("results/scripted/references.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            assert load_plan(scenarios=row["scenario"], bandits=[yaml.safe_load(row["schedule"])]).groups


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["results/scripted", "results/paid"])
def test_the_report_has_every_entry(release, folder):
    run("report", folder)
    page = Path(folder, "report.html").read_text("utf-8")
    assert all(row["scenario"] in page and row["bandit"] in page for row in rows_of(folder))


@pytest.mark.slow
def test_a_folder_serves_as_a_pilot_and_a_learner_trains_on(release):
    assert "taped turns" in run("run", "paid.yaml", "--pilot", "results/paid", "--out", "new")
    assert "for 400 turns" in run("train", "--learner", "{warm_start: learner.json}", "--turns", 100, "--out", "b.json")


def test_a_workflow_and_a_research_run_replay(release):
    before = contents("tapes/*") | contents("reports/*/*.jsonl")
    assert "replayed from the tape" in run("workflow", "run", "workflow:keywords", "--notes", "notes.db", "--quiet")
    assert "17 model calls" in run("research", "When do bears sleep?", "--docs", "docs", "--chapters", 1, "--quiet")
    assert contents("tapes/*") | contents("reports/*/*.jsonl") == before
    assert "no mistakes" in run("workflow", "check", "learned.yaml")
    assert "holds 3 notes" in run("notes", "list", "notes.db")


@LATEST
def test_the_formats_that_came_later_open(release):
    assert "Wrote 20 decisions" in run("evaluate", "scheduler.db", "--csv", "decisions.csv")
    assert "3 notes" in run("notes", "import", "new.db", "notes.jsonl")
    assert "identical: 1" in run("tape", "replay", "results/pilot")
    assert bearsword.explain("learner.json").startswith("It ")
    before = load_plan("fitted.yaml").scenarios
    Path("edited.yaml").write_text(Path("fitted.yaml").read_text() + "bandits: [flush]\n")
    run("fit", "results/pilot", "--out", "fitted.yaml")
    for name in "edited.yaml", "fitted.yaml":
        assert load_plan(name).scenarios[0].scenario == before[0].scenario
