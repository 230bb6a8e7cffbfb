"""The statistics, on plain arrays and on simulated logs whose truth is known."""

import math
from dataclasses import replace

import numpy as np
import pytest
from estimators.bandits import ips, snips
from scipy.integrate import quad
from scipy.stats import nct, norm, t

from bearsword.experiments.evaluation.findings import findings_of
from bearsword.experiments.evaluation.groups import Groups
from bearsword.experiments.evaluation.sequences import errors_wide, estimate, more_needed
from benchmarks.evaluation import coverage, holds, simulated
from benchmarks.simulated_logs import DAY, WORLDS, SimulatedLog, World


def found(world, seed=0, **options):
    log = SimulatedLog(world, seed)
    return log, findings_of(log.on(world.days), **options)


@pytest.mark.parametrize("size", [15, 80])
def test_the_boundary_is_where_the_mixture_of_likelihoods_reaches_twenty(size):
    edge = errors_wide(size)
    mixture, _ = quad(lambda shift: nct.pdf(edge, size, shift) * norm.pdf(shift, scale=math.sqrt(size / 10)), -1, 10)
    assert mixture / t.pdf(edge, size) == pytest.approx(20, rel=1e-3)


def test_looking_after_every_conversation_fools_a_plain_interval_but_not_ours():
    sizes = np.arange(15, 2001)
    errors = abs(np.random.default_rng(0).normal(size=(1000, 2000)).cumsum(axis=1)[:, 14:]) / np.sqrt(sizes)
    assert (errors > 1.96).any(axis=1).mean() > 0.3
    assert 0.01 < (errors > [errors_wide(size) for size in sizes]).any(axis=1).mean() < 0.05


def test_the_forecast_gives_a_verdict_four_times_in_five():
    size = 100 + more_needed(0.2, error=0.1, size=100, size_of_each=0.25) * 0.25
    means = np.random.default_rng(0).normal(0.2, size**-0.5, 4000)
    assert np.mean([estimate(mean, size**-0.5, size).sign for mean in means]) == pytest.approx(0.8, abs=0.02)
    assert more_needed(0.0, 0.1, 100, 0.25) is more_needed(0.2, 0.1, 100, 0.0) is None


def test_a_rising_share_on_a_rising_trend_is_no_win():
    generator, shares = np.random.default_rng(0), np.repeat([0.0, 0.1, 0.9, 1.0], 1000)
    to_learner, rewards = generator.random(4000) < shares, generator.normal(shares)
    assert rewards[to_learner].mean() - rewards[~to_learner].mean() > 0.7
    assert Groups(to_learner, shares, 1.0).compare(rewards, np.ones(4000)).verdict == "unclear"


def test_repeating_each_turn_adds_no_evidence():
    generator = np.random.default_rng(0)
    groups, totals = Groups(generator.random(400) < 0.5, np.full(400, 0.5), 0.5), generator.random(400)
    assert groups.compare(50 * totals, np.full(400, 50)).difference == pytest.approx(
        groups.compare(totals, np.ones(400)).difference
    )


def test_a_spotless_record_leaves_room_for_failures_not_yet_seen():
    groups = Groups(np.arange(200) < 100, np.full(200, 0.5), 0.5)
    assert groups.compare(np.ones(200), np.ones(200)).difference.low < -0.03


def test_a_small_side_that_has_met_no_rare_reward_is_not_called_worse():
    to_learner = np.arange(4040) < 40
    rewards = (np.arange(4040) % 50 == 49) * 1.0
    assert Groups(to_learner, np.full(4040, 0.01), 0.01).compare(rewards, np.ones(4040)).verdict == "unclear"


@pytest.mark.parametrize("seed", range(5))
def test_swapping_the_sides_or_the_units_changes_nothing_else(seed):
    generator = np.random.default_rng(seed)
    shares, units = generator.choice([0.2, 0.5], 500), generator.integers(1, 30, 500)
    to_learner, totals = generator.random(500) < shares, generator.exponential(units)
    one = Groups(to_learner, shares, 0.2).compare(totals, units)
    other = Groups(~to_learner, 1 - shares, 0.8).compare(-1000 * totals, units)
    assert other.difference == pytest.approx([1000 * end for end in one.difference])
    assert other.more_needed == one.more_needed


def test_rewards_on_their_way_do_not_favour_the_cheaper_side():
    world = World(days=2, daily=3000, exploring=1.0, delay=DAY, wait=DAY)
    log, findings = found(world)
    assert findings.waiting_turns > 20_000
    assert holds(findings.reward.difference, log.truth(findings)["reward"])
    _, hasty = found(world, final=True)
    assert hasty.learner.rewarded_turns < 0.7 * hasty.learner.turns
    assert findings.learner.rewarded_turns == findings.learner.turns


def test_a_side_that_finishes_later_is_waited_for():
    world = World(days=4, daily=1500, twins=True, at_end=True, longer=2.0, turn_gap=DAY / 8, wait=DAY / 4)
    findings = found(world)[1]
    assert (findings.per, findings.reward.verdict) == ("conversation", "unclear")
    assert findings.learner.conversations > 1000
    assert found(world, final=True)[1].reward.verdict == "worse"


def test_conversations_that_never_stop_hold_the_rest_back_for_a_week():
    history = SimulatedLog(World(at_end=True), 0).on(30)
    history.conversations["ended"][::10], history.conversations["last"][::10] = False, history.now
    history.conversations["end_reward"][::10] = np.nan
    findings = findings_of(history)
    assert findings.learner.conversations + findings.baseline.conversations == pytest.approx(23 * 60, rel=0.1)


def test_prices_alone_give_no_verdict():
    findings = found(World(reported=0.0))[1]
    assert (findings.cost.verdict, findings.net.verdict, findings.read_rules) == ("better", "unclear", {})


def test_read_rules_agree_with_vw_estimators():
    history = SimulatedLog(World(shares=(1.0,), improving=True), 0).on(30)
    rules, turns = findings_of(history, final=True).read_rules, history.turns
    assert len(rules) == 5
    for name, rule in rules.items():
        theirs, plain = snips.Estimator(), ips.Estimator()
        columns = turns["arm"] // 3, turns["read_chances"], turns["reward"], history.rule_reads[name]
        for made, chances, reward, wanted in zip(*(column.tolist() for column in columns), strict=True):
            for estimator in theirs, plain:
                estimator.add_example(p_log=chances[made], r=reward, p_pred=float(made == wanted))
        assert rule.reward == pytest.approx(theirs.get(), rel=1e-12)
        assert holds(rule.reward_change, plain.get() - turns["reward"].mean())


def test_read_rules_find_the_true_order():
    log, findings = found(World(daily=400, shares=(1.0,), exploring=0.5))
    for name, rule in findings.read_rules.items():
        assert holds(rule.net_change, log.rule_truth(findings, name))
    assert [findings.read_rules[name].verdict for name in ("never", "when question_mark")] == ["worse", "better"]


@pytest.mark.parametrize(
    ("world", "why"),
    [
        (World(exploring=0.0), "drawn none of its reads at random"),
        (World(at_end=True), "whole conversations"),
        (World(echo=0.2, exploring=0.5), "later turns"),
        (World(days=1, daily=20), "30 of the learner's conversations"),
    ],
)
def test_a_log_that_supports_no_rule_says_why(world, why):
    findings = found(world)[1]
    assert why in findings.no_read_rules
    assert not findings.read_rules


def test_a_rule_that_was_seldom_or_never_tried_is_declined():
    rules = found(World(exploring=0.01))[1].read_rules
    assert "and 100 is needed" in rules["always 1"].declined
    assert rules["always 1"].net_change is rules["when question_mark"].declined is None
    assert "on 100% of turns" in found(World(exploring=0.002))[1].read_rules["always 2"].declined


def test_turns_whose_reads_were_not_drawn_are_set_aside():
    history = SimulatedLog(World(shares=(1.0,)), 0).on(30)
    later = history.only(history.conversations["started"] > 10 * DAY)
    early = history.conversations["started"][history.turns["conversation"]] <= 10 * DAY
    history.turns["arm"][early], history.turns["read_chances"][early] = 10, (0, 0, 0, 1)
    assert findings_of(history).drawn_turns == findings_of(later).learner.turns
    assert findings_of(history).read_rules == findings_of(later).read_rules != {}


def test_a_few_turns_with_no_chance_widen_the_interval_by_all_that_they_could_hide():
    history = SimulatedLog(World(shares=(1.0,)), 0).on(30)
    turns = history.turns.copy()
    turns["read_chances"][np.flatnonzero(turns["arm"] > 2)[: len(turns) // 200]] = 0, 0.1, 0.1, 0.8
    known, partly = (
        findings_of(each).read_rules["never"].net_change for each in (history, replace(history, turns=turns))
    )
    assert (partly.high - partly.low) - (known.high - known.low) == pytest.approx(2 / 200, abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize("name", list(WORLDS)[4::2])
def test_intervals_hold_at_every_look(name):
    covered, _ = coverage(simulated(WORLDS[name], logs=30, every=6))
    assert {"reward", "cost", "net"} <= covered.keys()
    assert min(covered.values()) >= 0.93
