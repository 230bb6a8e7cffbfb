"""The compiled loop is a copy of the Python one, and must give the same turns to the bit."""

import subprocess
import sys
from copy import deepcopy
from functools import partial

import numpy as np
import pytest

from bearsword import run_sweep
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.running import compiling
from bearsword.scheduling.loop import STRETCH, compiled_run, python_run
from bearsword.scheduling.play import RESET
from bearsword.tasks.bernoulli.scenario import Means
from bearsword.tasks.registry import make_scenario


def joined(stretches):
    turns, observations = zip(*stretches, strict=True)
    turns = np.concatenate(turns)
    return {name: turns[name] for name in turns.dtype.names} | {"observations": np.concatenate(observations)}


def assert_same_run(scenario, spec, turns):
    learner = partial(spec.wrapped, scenario.shape, 7, scenario.features)
    compiled = joined(compiled_run(scenario.play(), learner(), 7, turns, detailed=True))
    np.testing.assert_equal(
        compiled, joined(python_run(scenario.play(), learner().plainest(), 7, turns, detailed=True))
    )
    assert compiled["ended"].sum() > 2
    assert len(set(compiled["arm"])) > 1


@pytest.mark.parametrize(
    ("scenario", "kind", "keys"),
    [
        ("classic", "ucb1", {}),
        ("classic", "history-original", {}),
        ("large", "history-credit", {"arm_set": "factored", "hold": 3}),
        ("large", "thompson", {"arm_set": "rates", "hold": 7}),
        ("goal-only", "thompson", {"arm_set": "periods", "hold": 50}),
        ("irregular", "ucb1", {"arm_set": "rules", "hold": 20}),
        ("irregular", "default", {}),
        ("small-notes", "rule", {"read_count": 2}),
        ("distracting", "memcon", {}),
    ],
)
def test_in_a_maze(scenario, kind, keys):
    scenario = make_scenario(scenario, change_turn=1500, later_context=5)
    assert_same_run(scenario, LearnerSpec.of(kind, **keys), 3000)


@pytest.mark.parametrize("scenario", ["large", "conversation"])
@pytest.mark.parametrize(
    "bandit",
    [
        "default",
        "history-original",
        {"kind": "thompson", "arm_set": "rates", "hold": 7},
        {"kind": "rates", "read": 0.5},
    ],
)
def test_short_runs_played_together_are_those_played_alone(tmp_path, scenario, bandit):
    config = {"seeds": [3, 0, 2**31], "turns": 700, "scenarios": scenario, "bandits": bandit, "scores": False}
    run_sweep(config, tmp_path / "together")
    run_sweep(config, tmp_path / "alone", episodes_csv=True)
    for table in ("runs.csv", "curves.csv", "arms.csv"):
        assert (tmp_path / "together" / table).read_bytes() == (tmp_path / "alone" / table).read_bytes()


def test_a_copied_play_has_a_state_of_its_own():
    play, observation = make_scenario("classic").play(), np.zeros(64, np.float32)
    play.advance(RESET, observation)
    copy = deepcopy(play)
    copy.advance(0, observation)
    assert (play.seeding["turn"], copy.seeding["turn"]) == (0, 1)


def test_on_plain_arms_and_across_stretches():
    means = Means(means=(0.2, 0.5, 0.4))
    assert_same_run(means, LearnerSpec.of("ucb1", hold=3), STRETCH + 100)


def test_the_helper_process_can_compile_the_loops():
    subprocess.run([sys.executable, "-c", compiling._HELPER, '[["ucb1", false]]'], check=True)
    unknown = subprocess.run([sys.executable, "-c", compiling._HELPER, '[["unknown", false]]'], capture_output=True)
    assert b"KeyError" in unknown.stderr


def test_the_loop_that_learns_from_replies_is_compiled_ahead_too():
    plan = load_plan({"scenarios": ["classic", "returning"], "bandits": ["default", "ucb1"]})
    assert compiling._loops(plan.groups) == [("default", False), ("default", True), ("ucb1", False)]
