"""Where a read lasts one turn: how deep to read, whether to append, and so the prior of each plan's reward."""

import math

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE, MAX_READS, Write
from bearsword.bandits.default.credit import GRADES, TURNS, mean_credit, relative_credit
from bearsword.bandits.default.plan_ucb import mean_reward
from bearsword.bandits.default.plans import FREQUENT, PASSING_READS, PLANS, WriteMode
from bearsword.bandits.default.reward_model import MODES, Prediction, shortfall_of, shortfall_variance, span
from bearsword.support.chance import weighted
from bearsword.support.kernels import Array, Record, inline, kernel

DEPTHS = MAX_READS + 1
GAIN, SPENT, READS = range(3)
_PLAN_COUNT = len(PASSING_READS)

FIELDS = {
    # For each write mode, running means of reading wherever that pays: its gain, its price, and its share of turns.
    "expected_gains": (np.float64, (MODES, 3)),
    "surcharges": (np.float64, (DEPTHS, 2)),  # The mean, and its count.
    "gated_turns": np.float64,
    "gross": (np.float64, (2,)),  # The mean reward before prices, and its count.
}


@inline
def add_to_mean(learner: Record, mean: Array, value: float, turns: float) -> None:
    mean[1] += turns
    mean[0] += (value - mean[0] * turns) / min(max(mean[1], 1.0), learner.hyper.window)


@inline
def _price(learner: Record, reads: int) -> float:
    return float(learner.costs[ARM_SHAPE[1] * reads] + learner.surcharges[reads, 0])


@inline
def _optimism(learner: Record) -> float:
    """Only reads can show that they gain more than they have so far. So at first their gains count for more."""
    return float(1.0 + learner.hyper.gain_optimism / math.sqrt(1.0 + learner.successes))


@inline
def _gain(learner: Record, prediction: Prediction, mode: int, reads: int) -> float:
    return span(learner) * (1.0 - shortfall_of(learner, mode, reads)) * (prediction.with_memory - prediction.without)


@inline
def _value(learner: Record, prediction: Prediction, mode: int, reads: int) -> float:
    return _optimism(learner) * _gain(learner, prediction, mode, reads) - _price(learner, reads)


@kernel
def _best_depth(learner: Record, prediction: Prediction, mode: int) -> int:
    best, top = 0, 0.0
    for reads in range(1, DEPTHS):
        value = _value(learner, prediction, mode, reads)
        if value > top:
            best, top = reads, value
    return best


@kernel
def draw_depth(learner: Record, prediction: Prediction, mode: int, probabilities: Array, keeps_recall: bool) -> int:
    """Inverse-gap weighting (Abe and Long, 1999; Foster and Rakhlin, 2020), on each depth's least plausible gap."""
    hyper, best = learner.hyper, _best_depth(learner, prediction, mode)
    stake = math.sqrt(max(abs(learner.gross[0]), _price(learner, MAX_READS), 1e-12) * span(learner))
    rate = hyper.igw_rate * math.sqrt(learner.gated_turns + 1.0) / stake
    top, rest = _value(learner, prediction, mode, best), 1.0
    for reads in range(DEPTHS):
        bonus = prediction.without_at_best - prediction.without
        if reads:
            deviation = math.sqrt(shortfall_variance(learner, MODES + reads - 1))
            bonus = hyper.depth_optimism * deviation * abs(prediction.with_memory - prediction.without)
        gap = max(top - _value(learner, prediction, mode, reads) - _optimism(learner) * span(learner) * bonus, 0.0)
        probabilities[reads] = 0.0 if reads == best or learner.frozen else 1.0 / (hyper.igw_floor + rate * gap)
        rest -= probabilities[reads]
    probabilities[best] = rest
    if keeps_recall and not _can_skip_read(learner, prediction):
        for reads in range(MAX_READS):
            probabilities[reads] = 0.0 if learner.frozen else min(probabilities[reads], hyper.recall_exploration)
        probabilities[MAX_READS] = 1.0 - probabilities[0] - probabilities[1] - probabilities[2]
    return weighted(learner.stream, probabilities, DEPTHS, 1.0)


@inline
def _can_skip_read(learner: Record, prediction: Prediction) -> bool:
    """Whether rewards clearly depend on reads, and this turn is all but sure to go the same way without one.

    The difference of the two predictions would not do: rewards that are only noise make it small on some turns.
    """
    hyper, mean_gain = learner.hyper, learner.expected_gains[WriteMode.MESSAGES.value, GAIN]
    most_gain = span(learner) * min(prediction.with_memory, 1.0 - prediction.without)
    return bool(mean_gain > hyper.clear_gain * _price(learner, 1) and most_gain < hyper.skipped_gain * mean_gain)


@kernel
def update_expected_gains(learner: Record, prediction: Prediction) -> None:
    learner.gated_turns += 1.0
    fade = learner.hyper.early_fade  # The first turns' predictions were poor.
    rate = max(fade / (learner.gated_turns + fade - 1.0), 1.0 / learner.hyper.window)
    reads = _best_depth(learner, prediction, WriteMode.MESSAGES.value)
    for mode in range(MODES):
        pays, means = reads > 0 and _value(learner, prediction, mode, reads) > 0.0, learner.expected_gains[mode]
        means[GAIN] += rate * (pays * _gain(learner, prediction, mode, reads) - means[GAIN])
        means[SPENT] += rate * (pays * _price(learner, reads) - means[SPENT])
        means[READS] += rate * (pays - means[READS])


@inline
def append_probability(learner: Record, grade: int) -> float:
    """Credit comes late, so it tells only how a grade compares with the rest. The reads tell what all are worth."""
    value = relative_credit(learner, grade) * learner.expected_gains[WriteMode.MESSAGES.value, GAIN]
    ratio, hyper = value / max(learner.costs[Write.APPEND.value], 1e-12), learner.hyper
    return float(
        1.0 * (ratio >= hyper.frozen_append) if learner.frozen else min(max(ratio * ratio, hyper.least_append), 1.0)
    )


@kernel
def picking(learner: Record) -> tuple[float, float]:
    """The share of turns that picking appends, and the share of all appends' credit that it keeps."""
    turns = picked = total = kept = 1e-9
    for grade in range(GRADES):
        count, probability = learner.grade_credit[grade, TURNS], append_probability(learner, grade)
        credit = relative_credit(learner, grade)
        turns, picked = turns + count, picked + count * probability
        total, kept = total + count * credit, kept + count * probability * credit
    return picked / turns, kept / total * (mean_credit(learner) > 0.0)


@kernel
def set_prior(learner: Record) -> None:
    """The turns' own rewards may not show all that memory does. The less they show, the wider each plan's prior."""
    (picked, kept), gains, deviations = picking(learner), learner.expected_gains, learner.scratch.mode_deviations
    appends, summaries = learner.costs[Write.APPEND.value], learner.costs[Write.SUMMARY.value]
    writing = (0.0, appends, appends * picked, summaries * learner.exchange_share, summaries / FREQUENT)
    shown = max(gains[WriteMode.MESSAGES.value, GAIN], gains[WriteMode.SUMMARIES.value, GAIN])
    level, factors = abs(learner.gross[0] + learner.range_excess[0]), learner.hyper.unexplained
    unexplained = max(factors[0] * level - factors[1] * shown, factors[2] * shown, 1e-9)
    for row in range(_PLAN_COUNT):
        plan = PLANS[0, row]
        means, reads, period = gains[plan.write_mode], plan.schedule.reads, plan.schedule.read_level
        share = kept if plan.write_mode == WriteMode.PICKED else 1.0
        if plan.gated:
            reading = max(share * _optimism(learner) * means[GAIN] - means[SPENT], 0.0)
        else:
            share = (1.0 if reads == MAX_READS else learner.hyper.shallow_share) / period if period else 0.0
            reading = share * means[GAIN] - (_price(learner, reads) / period if period else 0.0)
        learner.prior_mean[row] = mean_reward(learner) + reading - writing[plan.write_mode]
        deviations[row] = share * shown * math.sqrt(shortfall_variance(learner, plan.write_mode))
    for row in range(_PLAN_COUNT):
        for column in range(_PLAN_COUNT):
            same_mode = PLANS[0, row].write_mode == PLANS[0, column].write_mode
            own = same_mode * deviations[row] * deviations[column] + unexplained**2 * (same_mode + (row == column)) / 2
            learner.prior_covariance[row, column] = span(learner) ** 2 + own
