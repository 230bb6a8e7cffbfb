"""The published learning results, on fewer seeds, and the references that they are scored against."""

from pathlib import Path

import numpy as np
import pytest

from bearsword import run_sweep
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments import sweep
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.training.warm import train_learner
from bearsword.support.yamlfile import load_yaml, read_yaml
from bearsword.tasks.maze.suite import SUITE
from bearsword.tasks.registry import SUITE_VERSION, make_scenario, tasks

CONFIGS = Path(__file__).parents[2] / "configs"
TUNED = {one["name"]: one for one in read_yaml(CONFIGS / "suite.yaml").data["bandits"] if isinstance(one, dict)}
APPENDING = {"kind": "rule", "write_kind": "append"}
# As the `references.csv` of configs/suite.yaml gives them.
BEST_KNOWN = {
    "classic": {"kind": "rule", "revisit": 4, "write": 0},
    **dict.fromkeys(("large", "unreliable", "poor-summaries", "branched"), APPENDING | {"revisit": 5, "write": 2}),
    "large-map": {"kind": "periods", "read": 3, "read_count": 2, "write": 17},
    "small-notes": {"kind": "rule", "revisit": 2, "write": 7},
    "distracting": {"kind": "rule", "revisit": 32, "read_count": 2, "write": 4},
    "no-need": {"kind": "fixed", "arm": 0},
    "shrinking": APPENDING | {"revisit": 24, "write": 2},
    "goal-only": APPENDING | {"revisit": 1, "write": 3},
    "irregular": APPENDING | {"write": 2},
    "nearly-free": APPENDING | {"kind": "periods", "read": 4, "write": 1},
    "tiny-context": APPENDING | {"kind": "periods", "read": 3, "write": 3},
}


def rewards(folder, **keys):
    return {(row["scenario"], row["bandit"]): row for row in run_sweep(out=folder, scores=False, **keys).summary}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """Each learner's mean reward in each scenario. A search for references would take a minute."""
    found = {}
    for name in SUITE:
        bandits = ["default", "uniform", BEST_KNOWN[name] | {"name": "best"}, TUNED["thompson"], TUNED["best rule"]]
        summary = run_sweep(out=tmp_path_factory.mktemp(name), scenarios=name, bandits=bandits, seeds=12, scores=False)
        for row in summary.summary:
            found.setdefault(row["bandit"], []).append(row["mean_reward"])
    return {bandit: np.array(values) for bandit, values in found.items()}


def scores_of(suite, bandit):
    return (suite[bandit] - suite["uniform"]) / (suite["best"] - suite["uniform"])


def test_default_learns_on_every_scenario_and_beats_tuned_thompson_and_the_best_rule(suite):
    for rival in ("thompson", "best rule"):
        assert (suite["best"] - suite["default"]).mean() < 0.7 * (suite["best"] - suite[rival]).mean()
    assert scores_of(suite, "default").min() > 0.6


def test_watching_beats_the_best_period_where_the_need_is_irregular(tmp_path):
    bandits = [BEST_KNOWN["irregular"] | {"name": "watching"}, TUNED["best period"]]
    (pair,) = run_sweep(out=tmp_path, scenarios="irregular", bandits=bandits, seeds=12, scores=False).pairs
    assert (pair["bandit"], pair["clear"]) == ("watching", True)


def test_a_warm_start_beats_a_cold_one_on_conversations_that_it_has_not_met(tmp_path):
    tuning = load_plan({"scenarios": {"base": "conversation", "half": "tune"}}).scenarios
    train_learner(LearnerSpec.of("default"), tuning, 6000).write(tmp_path / "warm.json")
    warm = {"warm_start": str(tmp_path / "warm.json")}
    bandits = [warm | {"name": "warm"}, warm | {"name": "frozen", "frozen": True}, "default"]
    scenario = {"name": "new", "base": "conversation", "half": "report"}
    found = rewards(tmp_path / "out", scenarios=scenario, bandits=bandits, seeds=8, turns=1000)
    assert (
        min(found["new", name]["mean_reward"] for name in ("warm", "frozen")) > found["new", "default"]["mean_reward"]
    )


def test_the_original_stays_uniform_until_its_reward_and_temperature_are_both_repaired(tmp_path):
    scenarios = {"name": "s", "reward": ["original", "progress"]}
    bandit = {"kind": "history-original", "temperature": [1, 0.01], "name": "b"}
    found = rewards(tmp_path, scenarios=scenarios, bandits=bandit, seeds=8)
    reads = {names: row["reads"] / row["turns"] for names, row in found.items()}
    assert reads.pop(("s(reward=progress)", "b(temperature=0.01)")) < 1.2
    assert list(reads.values()) == pytest.approx([1.5] * 3, abs=0.1)


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    return run_sweep(out=tmp_path_factory.mktemp("scored"), scenarios="classic", bandits="uniform", turns=2000)


def test_uniform_scores_0_and_best_known_scores_1_on_seeds_that_the_search_never_saw(scored, tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "find_references", None)  # They are cached by now.
    (best,) = [row for row in scored.references if row["best"]]
    bandits = ["uniform", load_yaml(best["schedule"], "").data]
    first, second = run_sweep(out=tmp_path, scenarios="classic", bandits=bandits, turns=2000, seeds=200).summary
    assert [first["score"], second["score"]] == pytest.approx([1, 0], abs=0.03)
    assert second["regret"] == pytest.approx((best["reward"] - second["mean_reward"]) * 2000)


def test_perfect_memory_lies_above_best_known_and_no_memory_below(scored):
    reward = {row["reference"]: row["reward"] for row in scored.references}
    assert reward["perfect-memory"] > max(reward["periods"], reward["rule"]) > reward["fixed"] >= reward["no-memory"]


def test_the_suite_is_the_one_that_its_version_names():
    stored = read_yaml(Path(__file__).parents[1] / f"stored/suite-{SUITE_VERSION}.yaml").data
    for name in SUITE:  # Keys that the maze has gained since must be switched off.
        stored[name] |= {"visits": 1, "keep_notes": False, "lessons": False}
    assert {name: task(**keys).resolved() for task in tasks() for name, keys in task.named.items()} == stored


def test_the_scenarios_of_suite_1_keep_their_settings():
    for name, keys in read_yaml(Path(__file__).parents[1] / "stored/suite-1.yaml").data.items():
        assert make_scenario(name).model_dump(include=set(keys)) == keys
