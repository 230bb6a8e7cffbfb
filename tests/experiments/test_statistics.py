"""Intervals cover, findings are seldom false, and the verdicts follow. benchmarks/error_rates.py is the full check."""

import math

import numpy as np
import pytest
from scipy import stats

from bearsword.experiments.scoring.statistics import (
    LEVEL,
    detectable_difference,
    interval,
    p_value,
    pair_count,
    seeds_needed,
)
from bearsword.experiments.scoring.verdicts import Sample, across_scenarios, conclusion, judge
from benchmarks.error_rates import coverage, equal_entries, false_findings, finds_something, normal_pool, real_pools


def judged(*rewards, resolution=0.0):
    """Each entry's rewards are a list, or a dict by seed. The entries are named by their places."""
    samples = [Sample(one if isinstance(one, dict) else dict(enumerate(one)), resolution) for one in rewards]
    return judge([({"scenario": "s", "agent": "a", "bandit": f"b{n}"}, one) for n, one in enumerate(samples)])


def said(*rewards):
    return conclusion(judged(*rewards)[1], lambda key: key[1])


@pytest.fixture(scope="module")
def pools():
    """Short runs are the hard case: without memory they are skewed, and under the goal reward most pay nothing."""
    bandits = ["uniform", {"kind": "fixed", "arm": 0}]
    return real_pools(60, 300, ["classic", "goal-only"], bandits) | {"normal": normal_pool()}


@pytest.mark.parametrize("seeds", [3, 8, 64])
@pytest.mark.parametrize("name", ["normal", "classic", "goal-only"])
def test_intervals_cover_and_findings_are_seldom_false(pools, name, seeds):
    assert min(coverage(pools[name], seeds, 4000)) >= 0.93
    for entries, trials in ((2, 10_000), (10, 1000), (200, 500)):
        assert false_findings(pools[name], seeds, entries, trials, [0, 1]) <= 0.05


@pytest.mark.parametrize("entries", [2, 6, 50])
def test_the_simulation_finds_what_a_sweep_would(entries):
    rewards = equal_entries(normal_pool(), 8, entries, 20, [0], np.random.default_rng(0))
    rewards[..., 0] += np.linspace(0, 5, 20)
    found = [any(pair["clear"] for pair in judged(*rewards[:, trial].T)[1]) for trial in range(20)]
    assert found == finds_something(rewards, 0.0).tolist()
    assert set(found) == {True, False}


def test_symmetric_values_get_students_figures():
    values = np.array([0.0, 1.0, 2.5, 4.0, 5.0])
    student = stats.ttest_1samp(values, 0)
    assert interval(values)[1:] == pytest.approx(tuple(student.confidence_interval()))
    assert p_value(values) == pytest.approx(student.pvalue)


@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_the_test_agrees_with_the_interval_and_is_never_bolder_than_students(seeds):
    values = np.random.default_rng(0).exponential(size=(seeds, 2000)) - 0.4
    _, low, high = interval(values, 0.1)
    assert ((p_value(values, 0.1) < LEVEL) == ((low > 0) | (high < 0))).all()
    assert (p_value(values, 0.1) >= stats.ttest_1samp(values, 0).pvalue).all()


def test_one_more_win_on_each_of_three_seeds_is_not_proof():
    (pair,) = judged([0.5] * 3, [0.0] * 3, resolution=0.5)[1]
    assert pair["verdict"] == "can't tell"
    assert pair["difference_low"] < 0


@pytest.mark.parametrize(("seeds", "entries"), [(3, 2), (6, 4), (16, 2), (16, 200), (64, 20)])
def test_a_detectable_difference_is_found_four_times_in_five(seeds, entries):
    difference = detectable_difference(2.0, seeds, entries, 0.2)
    drawn = np.random.default_rng(0).normal(difference, 2.0, (seeds, 5000))
    assert np.mean(p_value(drawn, 0.2) * pair_count(entries) < LEVEL) == pytest.approx(0.8, abs=0.03)
    assert seeds_needed(difference, 2.0, entries, 0.2) == seeds


def test_comparing_with_a_chosen_winner_is_corrected_for_every_pair():
    _, pairs = judged([9.0, 9.1, 9.2, 9.3], *[[0.0] * 4] * 49)
    assert len(pairs) == 49
    assert pairs[0]["p_holm"] == pytest.approx(pairs[0]["p"] * 50 * 49 / 2)


def test_a_group_with_no_finished_run_has_no_rank_and_no_pair():
    summary, pairs = judged([], [-2.0, -2.1], [-1.0, -1.1])
    assert [(row["bandit"], row["rank"]) for row in summary] == [("b2", 1), ("b1", 2), ("b0", None)]
    assert [(pair["bandit"], pair["other_bandit"]) for pair in pairs] == [("b2", "b1")]


def test_only_a_first_that_beats_everyone_on_shared_seeds_is_clearly_first():
    high, low = [2.0, 2.1, 2.2, 2.3], [0.0] * 4
    assert said(high, low) == "b0 is clearly first."
    assert said([*low, 99.0], high).endswith("on shared seeds it is clearly behind b1.")
    assert said(high, low, {7: 0.0, 8: 0.1}).startswith("Can't tell b0 from b2. A test needs two seeds")
    assert said(high, high).endswith("too near 0 for more seeds to show it.")


def test_cant_tell_says_what_it_would_take():
    rewards = [1.5, -0.5, 1.5, -0.5], [0.0] * 4
    (pair,) = judged(*rewards)[1]
    assert pair["seeds_needed"] == seeds_needed(0.5, math.sqrt(4 / 3)) > 4
    assert said(*rewards).endswith(f"If the 0.5 seen is real, about {pair['seeds_needed']} seeds would show it.")


def test_repeating_a_scenario_does_not_narrow_the_overall_interval():
    one = Sample({0: 0.1, 1: 0.5, 2: 0.6, 3: 0.9}, 0.0)
    assert across_scenarios([one] * 10).interval() == pytest.approx(one.interval())
    assert across_scenarios([one, Sample({1: 1.5, 3: 0.1}, 0.0)]).by_seed == {1: 1.0, 3: 0.5}
