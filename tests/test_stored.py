"""Files that released versions wrote. They are never regenerated: a new format adds a migration and a new folder."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bearsword import bandits, run_sweep
from bearsword.experiments import model_tapes
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.evaluation.export import export_csv
from bearsword.experiments.fitting.fit import FITTED
from bearsword.experiments.report.folder import read_folder
from bearsword.experiments.report.setup import read_setup
from bearsword.experiments.results.store import open_store
from bearsword.experiments.training.player import load_player
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError
from bearsword.tasks.maze.scenario import MazeScenario


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("stored"), tmp_path / "stored")


def test_a_results_folder_opens(stored):
    plan = load_plan(stored / "results-1/config.yaml")
    with open_store(stored / "results-1") as store:
        assert [store.finished(group, []) for group in plan.groups] == [{0}] * 6
    assert len(read_folder(stored / "results-1", read_setup(stored / "results-1"))) == 2


def test_a_folder_from_an_earlier_simulation_is_never_mixed_with_this_one(stored):
    before = (stored / "results-1/runs.csv").read_bytes()
    with pytest.raises(UserError, match="there has been a change in"):
        run_sweep(stored / "results-1/config.yaml", stored / "results-1", seeds=2)
    assert (stored / "results-1/runs.csv").read_bytes() == before


def test_the_same_config_gives_the_same_results_within_a_version_of_the_simulation(stored, tmp_path):
    """A change that breaks this needs a new version of the simulation, or of bearsword if it is in a learner."""
    pinned = stored / f"simulation-{MazeScenario.version}"
    now = run_sweep(pinned / "config.yaml", tmp_path / "again", bandits=["uniform", "ucb1", "discovery"])
    now, then = pd.read_csv(now.folder / "runs.csv"), pd.read_csv(pinned / "runs.csv").replace("default", "discovery")
    pd.testing.assert_frame_equal(now[then.columns], then)


def test_a_tape_replays(stored):
    row = model_tapes.replay(stored / "tape-1.jsonl")
    assert (row["status"], row["turns"], row["forced_reads"], row["completed_writes"]) == ("ok", 3, 3, 3)


def test_a_note_store_opens(stored):
    note = NoteStore(stored / "notes-1.db").get(1000)
    assert (note.title, note.text) == ("熊", "The bear is at (2, 3).\nkeyword: bear")


def test_a_saved_learner_opens(stored):
    assert bandits.load(stored / "learner-1.json", arms=3, frozen=True).select() == 1


def test_a_schedulers_file_is_not_mistaken_for_a_saved_learner(stored):
    with pytest.raises(UserError, match=r"is a database.*Scheduler\.save"):
        bandits.load(stored / "scheduler-1.db")


def test_a_fitted_config_opens_and_is_known_as_ours(stored):
    assert load_plan(stored / "fitted-1.yaml").scenarios[0].scenario.with_evidence == 0.8676
    assert FITTED.recognises(stored / "fitted-1.yaml")


def test_a_schedulers_log_is_exported_as_it_was(stored):
    before = pd.read_csv(stored / "decisions-1.csv")
    export_csv(stored / "scheduler-1.db", stored / "decisions-1.csv", now=1001)
    pd.testing.assert_frame_equal(pd.read_csv(stored / "decisions-1.csv")[before.columns], before)


def test_a_released_player_gives_the_chances_that_it_gave(stored):
    chances = load_player(stored / "player-1.json").probabilities(np.array([1, 4, 7, 0]), np.array([2, 4, 8, 0]))
    assert chances == pytest.approx([0.2304, 0.1378, 0.3207, 0.1001, 0.0556, 0.007, 0.1485], abs=1e-4)
