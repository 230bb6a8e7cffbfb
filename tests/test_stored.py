"""Files that released versions wrote. They are never regenerated: a new format adds a migration and a new folder."""

import gzip
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bearsword
from bearsword import Scheduler, bandits, run_sweep
from bearsword.agents.llm.settings import ModelSettings
from bearsword.experiments import model_tapes
from bearsword.experiments.audit.command import audit
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.evaluation.export import export_csv
from bearsword.experiments.fitting.fit import FITTED
from bearsword.experiments.report.folder import read_folder
from bearsword.experiments.report.setup import read_setup
from bearsword.experiments.research_runs import ResearchRun
from bearsword.experiments.results.store import open_store
from bearsword.experiments.results.users import mean_rows
from bearsword.experiments.task_runs import Setup
from bearsword.experiments.training.player import load_player
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.records import Records
from bearsword.memory.structured.triples import Triples
from bearsword.support.errors import UserError
from bearsword.tasks.maze.scenario import MazeScenario
from tests.scheduling.live.shop import Shop


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("stored"), tmp_path / "stored")


def unpacked(path):
    path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
    return path.with_suffix("")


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


def test_results_with_returning_users_open_with_each_users_totals(stored):
    folder = stored / "results-1-users"
    with open_store(folder) as store:
        runs = [store.lines("users", group, 0) for group in load_plan(folder / "config.yaml").groups]
    totals = pd.DataFrame([row for run in runs for row in mean_rows([run])])
    assert totals["write_calls"].tolist() == [68, 44, 88, 8, 4, 9]
    pd.testing.assert_frame_equal(totals, pd.read_csv(folder / "users.csv")[totals.columns])
    assert len(read_folder(folder, read_setup(folder))) == 1


def test_a_note_store_of_format_4_opens_with_its_triples_and_records(stored):
    store = NoteStore(unpacked(stored / "notes-4.db.gz"), namespace="ann")
    assert store.get(1000).text == "I live in Leeds."
    for name, liked in ("Thủy", "phở"), ("Thúy", "tea"):
        assert [triple.object for triple in Triples(store).about(name)] == [liked]
        assert Records(store, {"guest": {"type": "object"}}).get("guest", name).value == {"likes": liked}


def test_a_research_run_of_format_3_replays_to_its_report(stored, monkeypatch):
    pytest.importorskip("turbohtml", reason="Its document is HTML, which needs the documents extra.")
    monkeypatch.chdir(stored / "research-3")
    (tape,) = Path("reports").glob("*/tape.jsonl")
    before = tape.read_bytes(), tape.with_name("report.md").read_bytes()
    tape.with_name("report.md").unlink()
    done = ResearchRun("bear", Path("docs"), Setup(ModelSettings(model="mock")), chapters=1).run()
    assert (tape.read_bytes(), done.report.read_bytes()) == before and not done.shortfalls


def test_an_audits_learner_serves_and_a_later_audit_may_replace_its_files(stored, tmp_path):
    with tarfile.open(stored / "audit-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    folder, logs = tmp_path / "audit", tmp_path / "logs.jsonl"
    before = pd.read_csv(folder / "summary.csv")
    assert "After 1,377 replies" in Scheduler(learner=folder / "learner.json").explain()
    logs.write_text('{"user": "ann", "prompt": "Hello", "response": "Good day."}\n', "utf-8")
    audit([logs], folder)
    assert sorted(path.name for path in folder.iterdir()) == ["report.html", "summary.csv"]
    assert set(before.columns) <= set(pd.read_csv(folder / "summary.csv").columns)


def test_a_default_that_learned_from_replies_saves_tokens_at_once(stored):
    learner = unpacked(stored / "default-3-replies.json.gz")
    scheduler = Scheduler(None, learner, one_search=True, clock=lambda: 1e9)
    assert "From 131 replies, it has learned" in scheduler.explain()
    recall, tokens = Shop(scheduler, seed=1).play(60)
    assert recall > 0.7 and tokens < 0.7


def test_a_schedulers_file_of_format_3_opens_whole_and_carries_on(stored):
    """A `Shop` took 12 turns in shadow mode, 128 at a share of 0.9, and 10 at a new recall target."""
    path = unpacked(stored / "scheduler-default-3.db.gz")
    first = bearsword.evaluate(path, period=0, final=True)
    assert (first.shadow.turns, first.savings.turns, first.savings.measured_turns) == (12, 113, 31)
    assert first.split_by == "user" and first.savings.tokens_saved == pytest.approx(5301, abs=1)
    with Scheduler(path, share=0, clock=lambda: 1e9) as scheduler:
        assert (scheduler.settings.share, scheduler.settings.recall) == (0.9, 0.9)
        assert "From 131 replies, it has learned" in scheduler.explain()
        assert Shop(scheduler, turn=150).play(60)[1] < 0.7
    assert bearsword.evaluate(path, final=True).replied_turns == 70
