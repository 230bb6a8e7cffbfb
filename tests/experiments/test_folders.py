"""A results folder only ever grows, and never mixes results that differ in how they were made."""

import sys

import pytest

from bearsword import run_sweep
from bearsword.experiments import sweep
from bearsword.experiments.results.store import open_store
from bearsword.support.errors import UserError
from bearsword.tasks.bernoulli.scenario import Means
from bearsword.tasks.maze.scenario import MazeScenario

SWEEP = {"seeds": 3, "turns": 300, "scenarios": ["classic"], "bandits": ["ucb1"], "scores": False}
LEARNER = """
from {name}_helper import ARM

class Own:
    def __init__(self, arm_count, seed):
        self.seed = seed

    def select(self, context=None):
        return {arm}

    def update(self, arm, reward):
        pass
"""


@pytest.fixture
def played(monkeypatch):
    """The bandit and seed of each run that is played."""
    runs, run_job = [], sweep.run_job
    monkeypatch.setattr(
        sweep, "run_job", lambda job: runs.extend((job.group.names[2], seed) for seed in job.seeds) or run_job(job)
    )
    return runs


@pytest.fixture
def own_learner(tmp_path, monkeypatch):
    """Writes a learner into the working folder, and returns its name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python's own cache misses two edits in one second.
    name = f"own_{tmp_path.name}"

    def write(arm="ARM", helper=3):
        (tmp_path / f"{name}.py").write_text(LEARNER.format(name=name, arm=arm))
        (tmp_path / f"{name}_helper.py").write_text(f"ARM = {helper}\n")
        return f"{name}:Own"

    return write


def test_adding_seeds_or_learners_runs_only_what_is_new(tmp_path, played):
    larger = SWEEP | {"seeds": 4, "bandits": ["uniform", "ucb1"]}
    run_sweep(SWEEP, tmp_path / "grown")
    played.clear()
    run_sweep(larger, tmp_path / "grown")
    run_sweep(larger, tmp_path / "grown")
    assert sorted(played) == [("ucb1", 3), *(("uniform", seed) for seed in range(4))]
    run_sweep(larger, tmp_path / "whole")
    assert (tmp_path / "grown/runs.csv").read_bytes() == (tmp_path / "whole/runs.csv").read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"turns": 301}, "change in turns"),
        ({"scenarios": {"name": "classic", "slip": 0.2}}, "scenario's settings"),
        ({"bandits": {"name": "ucb1", "kind": "ucb1", "c": 1}}, "learner's settings"),
        ({"bandits": "uniform"}, "would drop"),
        ({"seeds": 2}, "seed 2"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_lost(tmp_path, change, cause):
    run_sweep(SWEEP, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(UserError, match=cause):
        run_sweep(SWEEP | change, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_another_version_of_the_simulation_is_refused(tmp_path, monkeypatch):
    run_sweep(SWEEP, tmp_path)
    monkeypatch.setattr(Means, "version", 99)
    monkeypatch.setattr(MazeScenario, "version", 99)
    with pytest.raises(UserError, match="version of the simulation"):
        run_sweep(SWEEP, tmp_path)


def test_a_second_sweep_on_the_folder_is_refused(tmp_path):
    with open_store(tmp_path), pytest.raises(UserError, match="Another sweep"):
        run_sweep(SWEEP, tmp_path)


@pytest.mark.parametrize("name", ["runs.csv", "summary.csv", "config.yaml"])
def test_a_file_that_no_sweep_wrote_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(UserError, match=f"Will not write .*{name}"):
        run_sweep(SWEEP, tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_tables_without_their_database_are_left_alone(tmp_path):
    run_sweep(SWEEP, tmp_path)
    (tmp_path / "results.db").unlink()
    with pytest.raises(UserError, match="no sweep there wrote"):
        run_sweep(SWEEP, tmp_path, seeds=1)


@pytest.mark.parametrize("edit", [{"arm": "ARM + 1"}, {"helper": 4}])
def test_an_edited_learner_is_refused_there_and_runs_as_edited_elsewhere(own_learner, edit):
    assert run_sweep(SWEEP, "first", bandits=own_learner(), workers=1).runs[0]["writes"] == 0
    with pytest.raises(UserError, match="learner's code"):
        run_sweep(SWEEP, "first", bandits=own_learner(**edit), workers=1)
    assert run_sweep(SWEEP, "second", bandits=own_learner(**edit), workers=1).runs[0]["writes"] == 300


@pytest.mark.parametrize(
    ("arm", "cause"),
    [
        ("1 // (self.seed - 1) * 0", "ZeroDivisionError"),
        ("12 * (self.seed == 1)", "returned a bad arm"),
        ("0.5 if self.seed == 1 else 0", "returned a bad arm"),
    ],
)
def test_a_failing_learner_fails_only_its_own_runs(tmp_path, own_learner, arm, cause):
    result = run_sweep(SWEEP, "out", bandits=[own_learner(arm), "ucb1"], workers=1)
    assert [row["status"] for row in result.runs] == ["ok", "failed", "ok", "ok", "ok", "ok"]
    assert cause in result.runs[1]["error"]
    assert "Traceback" in (tmp_path / "out/errors.log").read_text()
    (summary,) = [row for row in result.summary if row["failed"]]
    assert summary["mean_reward"] == pytest.approx((result.runs[0]["mean_reward"] + result.runs[2]["mean_reward"]) / 2)
