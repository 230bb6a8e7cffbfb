"""Where a read lasts one turn: how deep to read, whether to append, and so what each plan should be worth."""

import math

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE, MAX_READS, Write
from bearsword.bandits.default.credit import GRADES, TURNS, mean_credit, worth_of
from bearsword.bandits.default.need import STORES, Outlook, shortfall_doubt, shortfall_of, span
from bearsword.bandits.default.plans import FREQUENT, PASSING_READS, PLANS, Store
from bearsword.bandits.default.trials import mean_reward
from bearsword.support.chance import weighted
from bearsword.support.kernels import Array, Record, inline, kernel

DEPTHS = MAX_READS + 1
GAIN, SPENT, READS = range(3)

FIELDS = {
    # Means over recent turns, had each store been read wherever that paid: the gain before prices, its price, and the
    # share of turns with a read.
    "prospects": (np.float64, (STORES, 3)),
    "surcharges": (np.float64, (DEPTHS, 2)),  # The mean, and its count.
    "gated_turns": np.float64,
    "gross": (np.float64, (2,)),  # The mean reward before prices, and its count.
}

_RECENT = 1000.0
_CAUTION = 60.0  # How fast exploring fades.
_HOPE = 3.0
_DARING = 1.25  # In deviations of a depth's shortfall.
_LEAST_APPENDS = 0.03
_FROZEN_APPENDS = 0.7  # The ratio of worth to price at which the chance of an append passes a half.
_SHALLOW = 0.7  # The share of a deep read's gain that a single one is first thought to bring.
# Where recall is to be kept:
_CLEAR_GAIN = 2.0  # The least mean gain of reads, in prices of a read, at which any is spared.
_SPARED_GAIN = 0.25  # The most that a spared read could gain, as a share of that mean.
_UNSPARED = 0.03  # The highest chance of each shallower depth on any other turn.
_PLAN_COUNT = len(PASSING_READS)


@inline
def add_to_recent(mean: Array, value: float, turns: float) -> None:
    mean[1] += turns
    mean[0] += (value - mean[0] * turns) / min(max(mean[1], 1.0), _RECENT)


@inline
def read_price(learner: Record, reads: int) -> float:
    return float(learner.costs[ARM_SHAPE[1] * reads] + learner.surcharges[reads, 0])


@inline
def hope(learner: Record) -> float:
    """Only reads can show that they gain more than they have so far. So at first their gains count for more."""
    return 1.0 + _HOPE / math.sqrt(1.0 + learner.successes)


@inline
def gain_of(learner: Record, outlook: Outlook, store: int, reads: int) -> float:
    return span(learner) * (1.0 - shortfall_of(learner, store, reads)) * (outlook.served - outlook.unserved)


@inline
def _value_of(learner: Record, outlook: Outlook, store: int, reads: int) -> float:
    return hope(learner) * gain_of(learner, outlook, store, reads) - read_price(learner, reads)


@kernel
def best_reads(learner: Record, outlook: Outlook, store: int) -> int:
    best, top = 0, 0.0
    for reads in range(1, DEPTHS):
        value = _value_of(learner, outlook, store, reads)
        if value > top:
            best, top = reads, value
    return best


@kernel
def draw_reads(learner: Record, outlook: Outlook, store: int, chances: Array, keeps_recall: bool) -> int:
    """Each other depth is tried in inverse proportion to the least that it might lose (after Abe and Long, 1999)."""
    best = best_reads(learner, outlook, store)
    stake = math.sqrt(max(abs(learner.gross[0]), read_price(learner, MAX_READS), 1e-12) * span(learner))
    caution = _CAUTION * math.sqrt(learner.gated_turns + 1.0) / stake
    top, rest = _value_of(learner, outlook, store, best), 1.0
    for reads in range(DEPTHS):
        doubt = outlook.unserved_at_best - outlook.unserved
        if reads:
            deviation = math.sqrt(shortfall_doubt(learner, STORES + reads - 1))
            doubt = _DARING * deviation * abs(outlook.served - outlook.unserved)
        gap = max(top - _value_of(learner, outlook, store, reads) - hope(learner) * span(learner) * doubt, 0.0)
        chances[reads] = 0.0 if reads == best or learner.frozen else 1.0 / (2 * DEPTHS + caution * gap)
        rest -= chances[reads]
    chances[best] = rest
    if keeps_recall and not _can_spare_read(learner, outlook):
        for reads in range(MAX_READS):
            chances[reads] = 0.0 if learner.frozen else min(chances[reads], _UNSPARED)
        chances[MAX_READS] = 1.0 - chances[0] - chances[1] - chances[2]
    return weighted(learner.stream, chances, DEPTHS, 1.0)


@inline
def _can_spare_read(learner: Record, outlook: Outlook) -> bool:
    """Whether rewards clearly depend on reads, and this turn is all but sure to go the same way without one.

    The difference of the two predictions would not do: rewards that are only noise make it small on some turns.
    """
    mean_gain = learner.prospects[Store.MESSAGES.value, GAIN]
    most_gain = span(learner) * min(outlook.served, 1.0 - outlook.unserved)
    return bool(mean_gain > _CLEAR_GAIN * read_price(learner, 1) and most_gain < _SPARED_GAIN * mean_gain)


@kernel
def count_prospects(learner: Record, outlook: Outlook) -> None:
    learner.gated_turns += 1.0
    # The first turns' guesses were wild, so they fade faster than in a plain mean.
    rate = max(3.0 / (learner.gated_turns + 2.0), 1.0 / _RECENT)
    reads = best_reads(learner, outlook, Store.MESSAGES.value)
    for store in range(STORES):
        pays, prospect = reads > 0 and _value_of(learner, outlook, store, reads) > 0.0, learner.prospects[store]
        prospect[GAIN] += rate * (pays * gain_of(learner, outlook, store, reads) - prospect[GAIN])
        prospect[SPENT] += rate * (pays * read_price(learner, reads) - prospect[SPENT])
        prospect[READS] += rate * (pays - prospect[READS])


@inline
def append_chance(learner: Record, grade: int) -> float:
    """Credit comes late, so it tells only how a grade compares with the rest. The reads tell what all are worth."""
    worth = worth_of(learner, grade) * learner.prospects[Store.MESSAGES.value, GAIN]
    ratio = worth / max(learner.costs[Write.APPEND.value], 1e-12)
    return 1.0 * (ratio >= _FROZEN_APPENDS) if learner.frozen else float(min(max(ratio * ratio, _LEAST_APPENDS), 1.0))


@kernel
def picking(learner: Record) -> tuple[float, float]:
    """The share of turns that picking appends, and the share of all appends' worth that it keeps."""
    turns = picked = worth = kept = 1e-9
    for grade in range(GRADES):
        count, chance = learner.grade_credit[grade, TURNS], append_chance(learner, grade)
        turns, picked = turns + count, picked + count * chance
        worth, kept = worth + count * worth_of(learner, grade), kept + count * chance * worth_of(learner, grade)
    return picked / turns, kept / worth * (mean_credit(learner) > 0.0)


@kernel
def guess_from_prospects(learner: Record) -> None:
    """The turns' own rewards may not show all that memory does. The less they show, the more doubt each plan gets."""
    picked, kept = picking(learner)
    appends, summaries = learner.costs[Write.APPEND.value], learner.costs[Write.SUMMARY.value]
    writing = (0.0, appends, appends * picked, summaries * learner.exchange_share, summaries / FREQUENT)
    shown = max(learner.prospects[Store.MESSAGES.value, GAIN], learner.prospects[Store.SUMMARIES.value, GAIN])
    unshown = max(0.6 * abs(learner.gross[0] + learner.beyond_unit[0]) - 2.0 * shown, 0.05 * shown, 1e-9)
    for row in range(_PLAN_COUNT):
        plan = PLANS[0, row]
        prospect, reads, period = learner.prospects[plan.store], plan.schedule.reads, plan.schedule.read_level
        share = kept if plan.store == Store.PICKED else 1.0
        if plan.gated:
            reading = max(share * hope(learner) * prospect[GAIN] - prospect[SPENT], 0.0)
        else:
            share = (1.0 if reads == MAX_READS else _SHALLOW) / period if period else 0.0
            reading = share * prospect[GAIN] - (read_price(learner, reads) / period if period else 0.0)
        learner.guess[row] = mean_reward(learner) + reading - writing[plan.store]
        learner.room[row] = share * shown * math.sqrt(shortfall_doubt(learner, plan.store))
    for row in range(_PLAN_COUNT):
        for column in range(_PLAN_COUNT):
            same_store = PLANS[0, row].store == PLANS[0, column].store
            unknown = same_store * learner.room[row] * learner.room[column]
            unknown += unshown**2 * (same_store + (row == column)) / 2
            learner.guess_doubt[row, column] = span(learner) ** 2 + unknown
