"""Training built-in learners, and the `train` command."""

import json
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from bearsword import bandits
from bearsword.bandits.saved import SavedLearner
from bearsword.bandits.spec import LearnerSpec
from bearsword.cli.main import app
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.training.player import load_player
from bearsword.experiments.training.warm import train_learner
from bearsword.support import errors
from bearsword.support.errors import UserError


def scenarios(*entries):
    return load_plan(scenarios=entries, bandits="uniform").scenarios


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, ["train", "--out", "a.json", *words], catch_exceptions=False).output


def test_learning_carries_from_one_scenario_to_the_next(tmp_path):
    arms = scenarios({"means": [0.1, 0.9], "name": "one"}, {"means": [0.2, 0.8], "name": "two"})
    saved = train_learner(LearnerSpec.of("thompson"), arms, 500)
    assert (saved.training_turns, saved.trained_on) == (1000, ["one", "two"])
    assert sum(saved.parts[0].state["count"]) == 1000
    saved.write(tmp_path / "a.json")
    assert bandits.load(tmp_path / "a.json", arms=2, frozen=True).select() == 1
    further = train_learner(LearnerSpec.of(None, warm_start=tmp_path / "a.json"), arms[:1], 100)
    assert (further.training_turns, further.trained_on) == (1100, ["one", "two", "one"])


def test_only_a_range_of_the_users_own_is_saved():
    arms = scenarios({"means": [0.1, 0.9]})
    assert "low" not in train_learner(LearnerSpec.of("ucb1"), arms, 10).settings
    assert train_learner(LearnerSpec.of("ucb1", low=-2, high=2), arms, 10).settings["low"] == -2


def test_command_takes_a_learner_as_a_config_does(train, tmp_path):
    said = train("--learner", "{kind: thompson, hold: 5, arm_set: periods}", "--scenario", "suite", "--turns", "50")
    saved = SavedLearner.read(tmp_path / "a.json")
    assert (saved.hold, saved.arm_set, saved.training_turns, len(saved.trained_on)) == (5, "periods", 700, 14)
    assert '{warm_start: "a.json"}' in said


def test_a_config_may_name_the_file_to_be_trained(train, tmp_path):
    (tmp_path / "c.yaml").write_text("scenarios: [large, classic]\nbandits: [{warm_start: a.json}]")
    train("--learner", "thompson", "--config", "c.yaml", "--turns", "50")
    assert load_plan("c.yaml").bandits[0].spec.saved.trained_on == ["large", "classic"]


def test_a_file_is_replaced_only_on_request(train, tmp_path):
    train("--learner", "ucb1", "--turns", "10")
    with pytest.raises(UserError, match="--overwrite"):
        train("--learner", "thompson", "--turns", "10")
    assert SavedLearner.read(tmp_path / "a.json").kind == "ucb1"
    train("--learner", "thompson", "--turns", "10", "--overwrite")
    assert SavedLearner.read(tmp_path / "a.json").kind == "thompson"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--learner", "uniform"], "learns nothing"),
        (["--learner", "thomson"], "--learner.*Did you mean 'thompson'"),
        (["--learner", "{kind: thompson, hold: [1, 2]}"], "grid of 2"),
        (["--scenario", "clasic"], "--scenario.*Did you mean 'classic'"),
        (["--learner", "ucb1", "--scenario", "classic", "--scenario", "{means: [0.5]}"], "same arms"),
        (["--scenario", "classic", "--config", "c.yaml"], "not both"),
        (["--player", "--learner", "ucb1"], "takes --maze"),
        (["--player", "--maze", "{view: 4}"], "odd number"),
        (["--player", "--maze", "generated"], "keys with values"),
        (["--maze", "{size: 9}"], "goes with --player"),
        (["--out", "."], "is a folder"),
    ],
)
def test_mistakes_are_named(train, tmp_path, words, message):
    with pytest.raises(UserError, match=message):
        train(*words)
    assert not (tmp_path / "a.json").exists()


@pytest.mark.parametrize("words", [[], ["--player"]])
def test_a_missing_extra_names_its_install_command(train, monkeypatch, words):
    monkeypatch.setattr(errors, "find_spec", lambda module: None)
    with pytest.raises(UserError, match=r"pip install '\.\[rl\]'"):
        train(*words)


@pytest.mark.slow
def test_trained_files_are_used_without_torch(train, tmp_path):
    pytest.importorskip("stable_baselines3")
    train("--turns", "1")
    assert "of 1,000 episodes" in train("--player", "--maze", "{episode_turns: 5}", "--turns", "1", "--out", "p.json")
    script = (
        "import sys, bearsword; from bearsword.experiments.training.player import load_player;"
        "load_player('p.json');"
        "run, = bearsword.run_sweep(scenarios='classic', bandits={'warm_start': 'a.json'}, seeds=1, turns=9,"
        " scores=False).runs;"
        "print(run['status'], run['training_turns'], 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "ok 4096 False\n"


@pytest.mark.parametrize("layers", [[np.zeros((28, 7))], [np.zeros((345, 6))], [np.zeros((0, 7))], []])
def test_a_player_whose_layers_do_not_fit_is_refused(tmp_path, layers):
    fields = {"maze": {}, "training_turns": 0, "layers": [layer.tolist() for layer in layers]}
    (tmp_path / "p.json").write_text(json.dumps(fields))
    with pytest.raises(UserError, match="not a saved player"):
        load_player(tmp_path / "p.json")
