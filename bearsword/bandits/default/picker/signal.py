"""Whether replies show which notes matter. A model may repeat whatever it is shown, or nothing. Three tests must pass.

- *Contrast:* of the top ten, the half that the model of use thought likelier, length aside, is used at least twice as
  often as the rest. It costs nothing, since those notes are shown anyway.
- *Decoys:* the best third of the candidates is used more often than two from the worst third. That catches a model that
  repeats notes by where they stand in the prompt. Decoys cost tokens, so they are rare until the first test passes.
- *Relevance:* the model of use says that a better match is used more, at one length and age. That catches stock
  phrases, which an assistant repeats whatever the turn is about.
"""

import math

import numpy as np

from bearsword.bandits.candidates import Use
from bearsword.bandits.default.picker.use_model import RANK, SCORE
from bearsword.support.kernels import Record, inline, kernel

UNLIKELY, LIKELY = range(2)
SHOWN, USED = range(2)
TURNS, BEST_USE, DECOY_USE, SQUARES = range(4)
DECOYS = 2
_SPLIT_WINDOW = 500  # In notes.
_PATIENCE = 100, 500  # The replies to wait for a first use, and for the tests to settle.

LEARNED = {
    "replies": np.float64,
    "saves": np.float64,  # 1 while the tests hold.
    "use_counts": (np.float64, (2, 2)),
    "usual_logit": (np.float64, (2,)),  # The count and the mean.
    "decoy_sums": (np.float64, (4,)),
}


@kernel
def contrast(learner: Record) -> float:
    """By how many standard errors the logarithm of the two halves' ratio is above that of `least_contrast`."""
    low, high = learner.use_counts[UNLIKELY], learner.use_counts[LIKELY]
    rate = (low[USED] + high[USED]) / max(low[SHOWN] + high[SHOWN], 1.0)
    ratio = (high[USED] + 1.0) / (rate * high[SHOWN] + 1.0) * (rate * low[SHOWN] + 1.0) / (low[USED] + 1.0)
    error = math.sqrt(1.0 / (high[USED] + 1.0) + 1.0 / (low[USED] + 1.0))
    return math.log(ratio / learner.hyper.least_contrast) / error


@kernel
def rank_prior(learner: Record) -> float:
    """Evidence falls with rank faster than chance repeats do. So rank counts while the signal is weak or new."""
    weak = min(max(1.0 - contrast(learner) / learner.hyper.clear_contrast, 0.0), 1.0)
    early = math.exp(-learner.replies / learner.hyper.prior_replies)
    return float(learner.hyper.rank_prior * max(weak, early))


@inline
def _decoys_confirm(learner: Record) -> bool:
    best, decoys = learner.decoy_sums[BEST_USE], learner.decoy_sums[DECOY_USE]
    error = math.sqrt(learner.decoy_sums[SQUARES] + 0.25)
    return bool(best - decoys > learner.hyper.decoy_margin * error and best > 1.5 * decoys)


@inline
def _decoys_refute(learner: Record) -> bool:
    """Whether they are used so often that the best matches clearly fall short of `least_contrast`."""
    best, decoys = learner.decoy_sums[BEST_USE], learner.decoy_sums[DECOY_USE]
    return bool(best / learner.hyper.least_contrast < decoys - 2.0 * math.sqrt(decoys / DECOYS))


@inline
def relevance(learner: Record) -> float:
    """The logit of a usual note of the best third less one of the worst third, as a multiple of what it must be."""
    weights, gone, hyper = learner.use_weights, learner.use_contraction, learner.hyper
    variance = 4.0 * (hyper.use_variances[1] - gone[RANK, RANK])
    if gone[SCORE, SCORE]:  # The store gives scores.
        variance += hyper.use_variances[1] - gone[SCORE, SCORE] + 4.0 * gone[RANK, SCORE]
    least = max(hyper.least_relevance, hyper.relevance_margin * math.sqrt(max(variance, 0.0)))
    return float((weights[SCORE] - 2.0 * weights[RANK]) / least)


@inline
def passes_without_decoys(learner: Record) -> bool:
    return contrast(learner) > 1.0 and relevance(learner) > 1.0


@inline
def is_unsettled(learner: Record) -> bool:
    """Whether the first replies leave it open, so that it is too soon to give up any read."""
    uses = learner.use_counts[LIKELY, USED] + learner.use_counts[UNLIKELY, USED]
    return bool(learner.replies < _PATIENCE[int(uses > 0.0)] and contrast(learner) > -2.0)


@kernel
def wants_decoys(learner: Record) -> bool:
    is_open = not (_decoys_confirm(learner) or _decoys_refute(learner))
    may_probe = not learner.saves and learner.decoy_sums[TURNS] < learner.hyper.most_probes
    return bool(is_open and may_probe and contrast(learner) > 0.0)


@inline
def add_top_note(learner: Record, logit: float, use: int) -> None:
    """`logit` is what the model said before it saw this reply, less its terms for the bias and the length.

    Notes of unknown use move the line between the halves too. If it lagged, one half would get no news of a change.
    """
    usual = learner.usual_logit
    learner.use_counts[int(logit > usual[1]), SHOWN] += use != Use.UNKNOWN
    learner.use_counts[int(logit > usual[1]), USED] += use == Use.USED
    usual[0] = min(usual[0] + 1.0, _SPLIT_WINDOW)
    usual[1] += (logit - usual[1]) / usual[0]


@inline
def add_decoys(learner: Record, best_use: float, decoy_use: float) -> None:
    """Each is a share of one turn's notes."""
    sums = learner.decoy_sums
    sums[TURNS], sums[SQUARES] = sums[TURNS] + 1.0, sums[SQUARES] + (best_use - decoy_use) ** 2
    sums[BEST_USE], sums[DECOY_USE] = sums[BEST_USE] + best_use, sums[DECOY_USE] + decoy_use


@kernel
def end_reply(learner: Record) -> None:
    """It takes more to start saving than to go on, so that noise does not switch it to and fro."""
    kept = 1.0 - 1.0 / learner.hyper.signal_window
    for half in range(2):
        learner.use_counts[half, SHOWN] *= kept
        learner.use_counts[half, USED] *= kept
    for place in range(len(learner.decoy_sums)):
        learner.decoy_sums[place] *= kept * (kept if place == SQUARES else 1.0)
    learner.replies += 1.0
    if learner.saves:
        learner.saves = contrast(learner) > -1.5 and not _decoys_refute(learner) and relevance(learner) > 0.5
    else:
        learner.saves = passes_without_decoys(learner) and _decoys_confirm(learner)
