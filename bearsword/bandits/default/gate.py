"""Where a read lasts one turn: how deep to read, by what the reward model expects."""

import math

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE, MAX_READS
from bearsword.bandits.default.plans import WriteMode
from bearsword.bandits.default.reward_model import MODES, Prediction, shortfall_of, shortfall_variance
from bearsword.bandits.default.scale import span
from bearsword.support.chance import weighted
from bearsword.support.kernels import Array, Record, inline, kernel

DEPTHS = MAX_READS + 1
GAIN, SPENT, READS = range(3)

FIELDS = {
    # For each write mode, running means of reading wherever that pays: its gain, its price, and its share of turns.
    "expected_gains": (np.float64, (MODES, 3)),
    "surcharges": (np.float64, (DEPTHS, 2)),  # The mean, and its count.
    "gated_turns": np.float64,
}


@inline
def _weight(count: float) -> float:
    """Of the latest value in a running mean. Early values fade faster than in a plain mean."""
    return 3.0 / (count + 2.0)


@inline
def add_surcharge(learner: Record, reads: int, surcharge: float) -> None:
    mean = learner.surcharges[reads]
    mean[1] += 1.0
    mean[0] += _weight(mean[1]) * (surcharge - mean[0])


@inline
def price(learner: Record, reads: int) -> float:
    return float(learner.costs[ARM_SHAPE[1] * reads] + learner.surcharges[reads, 0])


@inline
def optimism(learner: Record) -> float:
    """Only reads can show that they gain more than they have so far. So at first their gains count for more."""
    return float(1.0 + learner.hyper.gain_optimism / math.sqrt(1.0 + learner.successes))


@inline
def _gain(learner: Record, prediction: Prediction, mode: int, reads: int) -> float:
    return span(learner) * (1.0 - shortfall_of(learner, mode, reads)) * (prediction.with_memory - prediction.without)


@inline
def _value(learner: Record, prediction: Prediction, mode: int, reads: int) -> float:
    return optimism(learner) * _gain(learner, prediction, mode, reads) - price(learner, reads)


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
    stake = max(span(learner), price(learner, MAX_READS), 1e-30)
    rate = hyper.igw_rate * math.sqrt(learner.gated_turns + 1.0) / stake
    top, rest = _value(learner, prediction, mode, best), 1.0
    for reads in range(DEPTHS):
        bonus = prediction.without_at_best - prediction.without
        if reads:
            deviation = math.sqrt(shortfall_variance(learner, MODES + reads - 1))
            bonus = hyper.depth_optimism * deviation * abs(prediction.with_memory - prediction.without)
        gap = max(top - _value(learner, prediction, mode, reads) - optimism(learner) * span(learner) * bonus, 0.0)
        probabilities[reads] = 0.0 if reads == best or learner.frozen else 1.0 / (2 * DEPTHS + rate * gap)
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
    return bool(mean_gain > hyper.clear_gain * price(learner, 1) and most_gain < hyper.skipped_gain * mean_gain)


@kernel
def update_expected_gains(learner: Record, prediction: Prediction) -> None:
    learner.gated_turns += 1.0
    rate = _weight(learner.gated_turns)
    reads = _best_depth(learner, prediction, WriteMode.MESSAGES.value)
    for mode in range(MODES):
        pays, means = reads > 0 and _value(learner, prediction, mode, reads) > 0.0, learner.expected_gains[mode]
        means[GAIN] += rate * (pays * _gain(learner, prediction, mode, reads) - means[GAIN])
        means[SPENT] += rate * (pays * price(learner, reads) - means[SPENT])
        means[READS] += rate * (pays - means[READS])
