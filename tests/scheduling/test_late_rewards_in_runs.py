"""Runs in which few turns get a reward, and late."""

import gymnasium
import numpy as np
import pytest

from bearsword.bandits.own import InformedUserLearner, UserLearner
from bearsword.bandits.spec import LearnerSpec
from bearsword.scheduling.loop import compiled_run, compiled_runs, python_run
from bearsword.support.errors import UserError
from bearsword.tasks.registry import make_scenario

TURNS = 600


class Decider:
    def __init__(self):
        self.turn, self.told = 0, []

    def decide(self, turn):
        self.turn += 1
        return 9 + self.turn % 2, [self.turn]

    def learn(self, record, outcome):
        self.told.append((int(record[0]), self.turn, outcome.reward))
        assert all(writer and writer[0] < record[0] for writer in outcome.recalled)


class Selector(Decider):
    def select(self, context):
        context[0] = self.turn + 1
        return self.decide(None)[0]

    def update(self, arm, reward):
        self.told.append((self.turn - 4, self.turn, reward))


@pytest.mark.parametrize("own", [Decider, Selector])
def test_a_learner_is_told_some_rewards_late_and_the_results_count_every_turn(own):
    def played(**keys):
        scenario, user = make_scenario("returning", **keys), own()
        learner = UserLearner(user, 12) if own is Selector else InformedUserLearner(user, 12, scenario.host)
        (stretch,) = python_run(scenario.play(), learner, 0, TURNS)
        return stretch.turns["reward"], user.told

    (usual, every), (rewards, told) = played(), played(reward_rate=0.25, reward_delay=4)
    assert (rewards == usual).all() and len(every) == TURNS and 120 < len(told) < 180
    assert all(now == turn + 4 and reward == rewards[turn - 1] for turn, now, reward in told)
    assert played(reward_rate=0)[1] == []


@pytest.mark.parametrize(("rate", "delay"), [(1, 0), (0.3, 0), (1, 1), (0.5, 17)])
@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("default", {}),
        ("ucb1", {}),
        ("thompson", {"arm_set": "rates", "hold": 7}),
        pytest.param("default", {"hold": 2}, marks=pytest.mark.slow),
        pytest.param("linucb", {}, marks=pytest.mark.slow),
        pytest.param("exp3", {}, marks=pytest.mark.slow),
        pytest.param("memcon", {}, marks=pytest.mark.slow),
        pytest.param("history-original", {}, marks=pytest.mark.slow),
        pytest.param("history-credit", {"arm_set": "factored", "hold": 3}, marks=pytest.mark.slow),
    ],
)
def test_the_compiled_loop_equals_the_python_one(kind, keys, rate, delay):
    scenario = make_scenario("returning", reward_rate=rate, reward_delay=delay)

    def learner():
        return LearnerSpec.of(kind, **keys).wrapped(scenario.shape, 7, scenario.features, scenario.host)

    (compiled,) = compiled_run(scenario.play(), learner(), 7, 1500, detailed=True)
    (python,) = python_run(scenario.play(), learner().plainest(), 7, 1500, detailed=True)
    for name in compiled.turns.dtype.names:
        np.testing.assert_equal(compiled.turns[name], python.turns[name], name)
    together, _ = compiled_runs(scenario.play(), learner(), np.array([3, 7]), 1500)
    np.testing.assert_equal(together[1]["reward"], compiled.turns["reward"])


def test_an_environment_refuses_them():
    with pytest.raises(UserError, match="reward_delay has no effect"):
        gymnasium.make("BearSword/Memory-v0", scenario="returning", reward_delay=2)
