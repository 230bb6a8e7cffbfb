"""`default` learning from replies in sweeps."""

import numpy as np
import pytest

from bearsword.bandits.spec import LearnerSpec
from bearsword.scheduling.loop import compiled_run, python_run
from bearsword.tasks.registry import make_scenario

pytestmark = pytest.mark.slow


def played(kind, seed, turns, run=compiled_run, **keys):
    scenario = make_scenario("returning", **{"half": "tune", "reward_rate": 0} | keys)
    learner = LearnerSpec.of(kind).wrapped(scenario.shape, seed, scenario.features, scenario.host)
    (stretch,) = run(scenario.play(turns=turns), learner if run is compiled_run else learner.plainest(), seed, turns)
    return scenario.run_cells(stretch.turns["info"].sum(0)), stretch.turns, learner.plainest()


def test_stock_phrases_in_logged_replies_cost_no_recall():
    for seed in range(7000, 7008):
        ours, theirs = (played(kind, seed, 5000, replies="data")[0] for kind in ("default", "each-turn"))
        assert ours["evidence"] > 0.95 * theirs["evidence"]


@pytest.mark.parametrize("keys", [{}, {"reward_rate": 1, "reward_delay": 3}])
def test_both_loops_pick_alike(keys):
    runs = [played("default", 0, 3000, run, repeat_other=0, **keys) for run in (compiled_run, python_run)]
    assert runs[0][2].saves and np.array_equal(runs[0][1]["info"], runs[1][1]["info"])
