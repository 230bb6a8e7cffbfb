"""Best known is best: the search can reach every schedule that a config names, and no challenger beats it."""

import pytest

from bearsword.bandits.features import PLACES
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.scoring.schedule_space import Candidate, grid, neighbours
from bearsword.tasks.registry import make_scenario
from benchmarks.best_known import LIMIT, challenge, random_scenario, shipped_schedules


@pytest.fixture(scope="module")
def within_reach():
    start = grid(make_scenario("large"))
    return {*start, *(other for one in start for other in neighbours(one))}


def test_the_search_starts_within_a_step_of_every_schedule_of_an_arm_set(within_reach):
    assert set(shipped_schedules()) <= {one.schedule for one in within_reach}


def test_the_grid_renews_a_summary_just_before_it_leaves_the_context():
    assert Candidate("periods", 0, 1, 99) in grid(make_scenario("large", context=100))


def test_each_candidate_is_named_by_its_settings(within_reach):
    for one in sorted(within_reach, key=str)[::23]:
        state = LearnerSpec.of(one.kind, **one.settings).build((4, 3), 0, PLACES.names).state[0]
        assert one.kind == "fixed" or state["schedule"].tolist() == one.schedule


@pytest.mark.parametrize(
    "wanted",
    [
        Candidate("rule", 0, 0, "before-forgetting"),
        Candidate("rule", 13, 3, 5, "append"),
        Candidate("periods", 0, 1, 47),
        Candidate("periods", 5, 3, 11),
        Candidate("rates", 0.02, 3, 0.9, "append"),
    ],
    ids=str,
)
def test_a_few_steps_reach_schedules_that_are_off_the_grid(within_reach, wanted):
    reached = {one for one in within_reach if (one.kind, one.write_kind) == (wanted.kind, wanted.write_kind)}
    for _ in range(3):
        if wanted not in reached:
            reached |= {other for one in reached for other in neighbours(one)}
    assert wanted in reached


@pytest.mark.slow
def test_no_challenger_beats_best_known():
    score, *_ = challenge(make_scenario("classic"), turns=2000, drawn=120, samples=16)
    assert 0.9 < score < LIMIT


@pytest.mark.slow
@pytest.mark.parametrize("scenario", [make_scenario("large", summary_loss=0, context=11), random_scenario(0)])
def test_nor_on_other_scenarios(scenario):
    assert 0.9 < challenge(scenario)[0] < LIMIT
