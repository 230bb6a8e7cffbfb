"""The compiled loop is a copy of the Python one, and must give the same turns to the bit."""

import numpy as np
import pytest

from bearsword.arms import ARM_SHAPE
from bearsword.bandits.spec import LearnerSpec
from bearsword.envs.bernoulli import BernoulliEnv, Means
from bearsword.envs.memory_env import MemoryEnv
from bearsword.envs.suite import make_scenario
from bearsword.experiments.loop import STRETCH, compiled_run, python_run


def joined(stretches):
    turns, observations = zip(*stretches, strict=True)
    turns = np.concatenate(turns)
    return {name: turns[name] for name in turns.dtype.names} | {"observations": np.concatenate(observations)}


def assert_same_run(scenario, env, shape, spec, turns):
    compiled = joined(compiled_run(scenario, spec.wrapped(shape, 7), 7, turns, detailed=True))
    np.testing.assert_equal(compiled, joined(python_run(env, spec.build(shape, 7), 7, turns, detailed=True)))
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
    assert_same_run(scenario, MemoryEnv(scenario), ARM_SHAPE, LearnerSpec.of(kind, **keys), 3000)


def test_on_plain_arms_and_across_stretches():
    means = Means(means=(0.2, 0.5, 0.4))
    assert_same_run(means, BernoulliEnv(means), (3,), LearnerSpec.of("ucb1", hold=3), STRETCH + 100)
