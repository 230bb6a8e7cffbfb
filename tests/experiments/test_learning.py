"""The published learning results, on fewer seeds, and the references that they are scored against."""

from pathlib import Path

import numpy as np
import pytest

from bearsword import run_sweep
from bearsword.bandits.spec import LearnerSpec
from bearsword.envs.suite import SUITE, make_scenario
from bearsword.experiments import sweep
from bearsword.experiments.config import load_plan
from bearsword.experiments.training.warm import train_learner
from bearsword.yamlfile import load_yaml, read_yaml

CONFIGS = Path(__file__).parents[2] / "configs"
TUNED = {one["name"]: one for one in read_yaml(CONFIGS / "suite.yaml").data["bandits"][1:]}
# As the `references.csv` of configs/suite.yaml gives them.
BEST_KNOWN = {
    "classic": {"kind": "periods", "read": 4, "write": 0},
    "large": {"kind": "rule", "read_count": 2},
    "large-map": {"kind": "rule", "read_count": 2, "write": 12},
    "small-notes": {"kind": "periods", "read": 2, "read_count": 2, "write": 6},
    "unreliable": {"kind": "rule", "read_count": 2},
    "distracting": {"kind": "rule"},
    "no-need": {"kind": "fixed", "arm": 0},
    "shrinking": {"kind": "rule", "read_count": 2},
    "goal-only": {"kind": "rule", "write": 6},
    "irregular": {"kind": "rule", "read_count": 2, "write": 4},
}


def rewards(folder, **keys):
    return {(row["scenario"], row["bandit"]): row for row in run_sweep(out=folder, scores=False, **keys).summary}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """Each learner's mean reward in each scenario. A search for references would take a minute."""
    found = {}
    for name in SUITE:
        bandits = ["default", "uniform", BEST_KNOWN[name] | {"name": "best"}, TUNED["thompson"], TUNED["best period"]]
        summary = run_sweep(out=tmp_path_factory.mktemp(name), scenarios=name, bandits=bandits, seeds=12, scores=False)
        for row in summary.summary:
            found.setdefault(row["bandit"], []).append(row["mean_reward"])
    return {bandit: np.array(values) for bandit, values in found.items()}


def test_default_learns_every_scenario_with_half_the_regret_of_tuned_thompson(suite):
    scores = {name: (suite[name] - suite["uniform"]) / (suite["best"] - suite["uniform"]) for name in suite}
    assert scores["default"].min() > 0.75
    assert (suite["best"] - suite["default"]).mean() < 0.5 * (suite["best"] - suite["thompson"]).mean()
    assert scores["best period"].min() < 0.6


def test_default_beats_the_best_period_where_the_need_is_irregular(tmp_path):
    period = {"kind": "periods", "read": 1, "write": 4}
    (pair,) = run_sweep(out=tmp_path, scenarios="irregular", bandits=["default", period], seeds=12, scores=False).pairs
    assert (pair["bandit"], pair["clear"]) == ("default", True)


def test_a_warm_start_beats_a_cold_one_its_frozen_copy_and_the_best_period(tmp_path):
    others = load_plan(CONFIGS / "other-scenarios.yaml").scenarios
    train_learner(LearnerSpec.of("default"), others, 20_000).write(tmp_path / "warm.json")
    warm = {"warm_start": str(tmp_path / "warm.json")}
    bandits = [warm | {"name": "warm"}, warm | {"name": "frozen", "frozen": True}, "default", TUNED["best period"]]
    runs = run_sweep(out=tmp_path / "out", scenarios="suite", bandits=bandits, seeds=48, turns=2000, scores=False).runs
    totals = {}
    for row in runs:
        totals[row["bandit"]] = totals.get(row["bandit"], 0) + row["mean_reward"]
    assert max(totals, key=totals.get) == "warm"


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
    stored = read_yaml(Path(__file__).parents[1] / "stored/suite-1.yaml").data
    assert {name: make_scenario(name).model_dump(exclude_none=True) for name in SUITE} == stored
