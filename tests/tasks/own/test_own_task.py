import sys
from pathlib import Path
from random import Random
from typing import ClassVar

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

from bearsword import bandits, run_sweep
from bearsword.bandits.registry import kind_named
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.report.page import write_report
from bearsword.support.errors import UserError

ROOT = Path(__file__).parents[3]
CAFE = "examples.cafe_task:Cafe"


class Marked:
    """A read pays on the turns that say so."""

    def __init__(self, seed, share=0.3):
        self.random, self.share = Random(seed), share

    def reset(self):
        self.left = 20
        return self.next()

    def next(self):
        self.needy = self.random.random() < self.share
        return f"{'Remind me of' if self.needy else 'I like'} the {self.random.choice(['red', 'blue', 'old'])} one"

    def step(self, reads, write):
        self.left -= 1
        reward = float(self.needy and reads > 0)
        return self.next() if self.left else None, reward


class Flagged(Marked):
    """The same, with the sign in a feature and not in the text."""

    def next(self):
        super().next()
        self.features = {"needy": self.needy}
        return "Hello"


class Steady:
    steps = 0

    def __init__(self, seed, **settings):
        Steady.settings = settings

    def reset(self):
        return ""

    def step(self, reads, write):
        Steady.steps += 1
        return "", 1


def sweep(folder, task, **keys):
    return run_sweep({"scenarios": task, "seeds": 2, "turns": 300, "scores": False} | keys, folder, workers=1)


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.slow
def test_the_example_gets_scores_files_and_a_report(tmp_path):
    rule = {"kind": "rule", "name": "rule"}
    scenario = {"name": "cafe", "task": CAFE, "op_cost": 0.05, "visits": 30}
    result = sweep(tmp_path, scenario, bandits=[rule, "uniform", "fixed"], seeds=8, scores=True, episodes_csv=True)
    score = {row["bandit"]: row["score"] for row in result.summary}
    assert 0.7 < score["rule"] < 1.15 and abs(score["uniform"]) < 0.2 and score["fixed"] < 0.3
    assert set(pd.read_csv(tmp_path / "episodes.csv")["turns"]) == {30}
    assert set(pd.read_csv(tmp_path / "runs.csv")["visits"]) == {30}
    assert "a summary 0.05" in write_report(tmp_path).read_text("utf-8")
    assert (
        load_plan(tmp_path / "config.yaml").groups[0].identity
        == load_plan(scenarios=scenario, bandits=rule, turns=300).groups[0].identity
    )


def test_every_learner_and_arm_set_plays_it(tmp_path):
    sets = {"kind": "thompson", "arm_set": ["factored", "rates", "periods", "rules"], "hold": 5}
    kinds = [kind for kind in bandits.KINDS if kind != "ppo" and not kind_named(kind).needs_search]
    result = sweep(tmp_path, Marked, bandits=[*kinds, sets, "examples.explore_first:ExploreFirst"], seeds=1, turns=50)
    assert [row["status"] for row in result.runs] == ["ok"] * (len(kinds) + 5)


@pytest.mark.parametrize("task", [Marked, Flagged])
def test_a_learner_that_sees_the_turn_beats_any_fixed_arm(tmp_path, task):
    result = sweep(tmp_path, {"task": task, "op_cost": 0.2}, bandits=["linucb", "ucb1"], turns=2000)
    final = {row["bandit"]: row["final_reward"] for row in result.summary}
    assert final["linucb"] > 0.21 and final["ucb1"] < 0.13  # At best 0.3 x 0.8, and 0.3 - 0.2 for a fixed arm.


def test_default_with_a_hold_beats_uniform(tmp_path):
    result = sweep(
        tmp_path, {"task": Marked, "op_cost": 0.1}, bandits=[{"kind": "default", "hold": 10}, "uniform"], turns=2000
    )
    assert result.summary[0]["bandit"] == "default(hold=10)" and result.pairs[0]["difference"] > 0.08


@pytest.mark.parametrize(
    ("prices", "arm", "reward"),
    [
        ({"op_cost": 0.1}, 11, 0.6),
        ({"op_cost": 0.1, "read_cost": 0.01}, 7, 0.88),
        ({"op_cost": 0.1, "append_cost": 0, "summary_cost": 0.5}, 2, 0.5),
        ({"op_cost": 0.1, "append_cost": 0, "summary_cost": 0.5}, 1, 1.0),
    ],
)
def test_the_host_charges_the_prices(tmp_path, prices, arm, reward):
    result = sweep(tmp_path, {"task": Steady, **prices}, bandits={"kind": "fixed", "arm": arm})
    assert result.runs[0]["mean_reward"] == pytest.approx(reward)


def test_without_scores_only_the_runs_are_played_and_only_once(tmp_path):
    Steady.steps = 0
    for seeds in (2, 2, 3):
        sweep(tmp_path, Steady, bandits="ucb1", seeds=seeds)
    assert Steady.steps == 3 * 300


def test_settings_keep_their_case_and_make_a_grid(tmp_path):
    result = sweep(
        tmp_path, {"task": Steady, "name": "s", "Mode": ["A", "B"], "turns": [[1, 2]], "context": 3}, bandits="fixed"
    )
    assert Steady.settings == {"Mode": "B", "turns": [1, 2], "context": 3}
    assert [row["scenario"] for row in result.summary] == ["s(Mode=A)", "s(Mode=B)"]
    assert (result.runs[0]["turns"], result.runs[0]["scenario_turns"]) == (300, [1, 2])
    assert len(load_plan(tmp_path / "config.yaml").groups) == 2


@pytest.mark.slow
def test_workers_change_nothing_and_take_a_local_class(tmp_path):
    class Local(Marked):
        pass

    for workers in (1, 2):
        run_sweep(
            out=tmp_path / str(workers),
            scenarios=Local,
            bandits="ucb1",
            seeds=3,
            turns=99,
            scores=False,
            workers=workers,
        )
    assert (tmp_path / "1/runs.csv").read_bytes() == (tmp_path / "2/runs.csv").read_bytes()
    assert set(pd.read_csv(tmp_path / "2/runs.csv")["status"]) == {"ok"}


def test_one_file_holds_the_turns_of_several_tasks(tmp_path):
    class Declared(Flagged):
        features: ClassVar = {"needy": 0}

    scenarios = [{"name": "own", "task": Declared}, "classic", {"name": "a,\r\n", "means": [0.5] * 12}]
    sweep(tmp_path, scenarios, bandits={"kind": "fixed", "arm": 3}, turns_csv=True, turns=40)
    turns = pd.read_csv(tmp_path / "turns.csv").groupby("scenario")
    own, maze, plain = (turns.get_group(name) for name in ("own", "classic", "a,"))
    assert len(own) == len(maze) == len(plain) == 80
    assert own["reward"].tolist() == pytest.approx((own["needy"] - 0.02).tolist()) and own["x"].isna().all()
    assert maze["needy"].isna().all() and maze["x"].notna().all() and plain["since_read"].isna().all()


def test_an_edited_task_does_not_join_its_old_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    source = (ROOT / "examples/cafe_task.py").read_text()
    for edited in (source, source.replace("1 saves", "An append saves")):
        Path("my_cafe.py").write_text(edited)
        sweep("out", "my_cafe:Cafe", bandits="uniform")
    Path("my_cafe.py").write_text(source.replace("0.4", "0.5"))
    with pytest.raises(UserError, match="the task's code"):
        sweep("out", "my_cafe:Cafe", bandits="uniform")


def broken(**members):
    return type("Broken", (Marked,), members)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"task": broken(step=None)}, r"lacks the method step\(\)"),
        ({"task": broken(step=lambda self, arm: 0)}, r"step\(self, arm\) should be step\(self, reads, write\)"),
        ({"task": broken(reset=lambda self, seed: "")}, r"should be reset\(self\)"),
        ({"task": broken(__init__=lambda self: None)}, r"__init__\(\): too many"),
        ({"task": Marked, "shar": 1}, "Did you mean 'share'"),
        ({"task": Marked, "context": 0}, "context"),
        ({"task": broken(features={"unsaved": 1})}, "features"),
        ({"task": "maz"}, "Did you mean 'maze'"),
    ],
)
def test_a_class_that_does_not_fit_is_refused_before_any_work(tmp_path, entry, cause):
    with pytest.raises(UserError, match=cause):
        sweep(tmp_path / "out", entry)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"reset": lambda self: None}, "Broken.reset() must return"),
        ({"step": lambda self, reads, write: 1.0}, "Broken.step() must return"),
        ({"step": lambda self, reads, write: (1.0, "text")}, "Broken.step() must return"),
        ({"step": lambda self, reads, write: ("a", 1, False)}, "Broken.step() must return"),
        ({"step": lambda self, reads, write: ("a", float("nan"))}, "Broken.step() must be a finite number"),
        ({"step": lambda self, reads, write: ("a", "1")}, "Broken.step() must be a finite number"),
        ({"features": {"mood": "sad"}}, "Broken.features: the feature 'mood'"),
        ({"features": [1, 2]}, "Broken.features must be"),
        ({"wrote": "n1"}, "Broken.wrote must be"),
    ],
)
def test_a_wrong_value_fails_its_runs_and_names_the_method(tmp_path, members, cause):
    result = sweep(tmp_path, [broken(**members), {"means": [1]}], bandits="uniform", scores=True)
    assert [row["status"] for row in result.runs] == ["failed", "failed", "ok", "ok"]
    assert len(result.failures) == 3 and all(cause in failure.error for failure in result.failures)


def test_a_learner_that_needs_a_missing_feature_says_so():
    revisits = {"kind": "rule", "revisit": 2}
    with pytest.raises(UserError, match="rule needs the feature 'been_here'"):
        load_plan(scenarios=Marked, bandits=revisits)
    assert "'been_here'" in load_plan(scenarios=[Marked, "classic"], bandits=[revisits, "ucb1"]).notices()[0]


def test_a_warm_start_from_another_task_is_refused(tmp_path):
    bandits.save(bandits.make("linucb"), tmp_path / "maze.json")
    with pytest.raises(UserError, match="other features"):
        load_plan(scenarios=Marked, bandits={"warm_start": tmp_path / "maze.json"})


def test_the_environment_plays_as_the_sweep_does(tmp_path):
    env = gym.make("BearSword/Memory-v0", task=Flagged, op_cost=0.2)
    check_env(env.unwrapped, skip_render_check=True)
    learner = bandits.make("linucb", seed=1, features=env.unwrapped.feature_names)
    (observation, info), rewards = env.reset(seed=1), []
    assert info == {"text": "Hello"}
    for _ in range(300):
        arm = learner.select(observation)
        observation, reward, ended, _, _ = env.step(arm)
        learner.update(arm, reward)
        rewards.append(reward)
        observation = env.reset()[0] if ended else observation
    swept = sweep(tmp_path, {"task": Flagged, "op_cost": 0.2}, bandits="linucb").runs[1]
    assert np.mean(rewards) == pytest.approx(swept["mean_reward"])
    vector = gym.make_vec("BearSword/Memory-v0", 3, task=CAFE, max_episode_steps=1)
    vector.reset(seed=0)
    assert vector.step(np.array([0, 1, 3]))[3].all()
