"""Whether replies show which notes matter. A model may repeat whatever it is shown, or nothing. Two tests must pass.

- *Contrast:* of the top ten, the half that the model of use thought likelier, length aside, is used at least twice as
  often as the rest. It costs nothing, since those notes are shown anyway.
- *Decoys:* the best third of the candidates is used more often than two from the worst third. That catches a model that
  repeats notes by where they stand in the prompt. Decoys cost tokens, so they are rare until the first test looks good.
"""

import math

import numpy as np

from bearsword.support.kernels import Record, inline, kernel

UNLIKELY, LIKELY = range(2)
SHOWN, USED = range(2)
TURNS, LEAD, SQUARES, DECOY_USE = range(4)
_SPLIT_WINDOW = 500  # In notes.
_PATIENCE = 100, 500  # The replies to wait for a first use, and for the tests to settle.

LEARNED = {
    "replies": np.float64,
    "saves": np.float64,  # 1 while both tests hold.
    "use_counts": (np.float64, (2, 2)),
    "usual_logit": (np.float64, (2,)),  # The count and the mean.
    "decoy_sums": (np.float64, (4,)),
}


@kernel
def contrast(learner: Record) -> float:
    """By how many standard errors the logarithm of the two halves' ratio is above that of `least_contrast`."""
    low, high = learner.use_counts[UNLIKELY], learner.use_counts[LIKELY]
    ratio = (high[USED] + 1.0) / (high[SHOWN] + 10.0) * (low[SHOWN] + 10.0) / (low[USED] + 1.0)
    error = math.sqrt(1.0 / (high[USED] + 1.0) + 1.0 / (low[USED] + 1.0))
    return math.log(ratio / learner.hyper.least_contrast) / error


@inline
def decoy_lead(learner: Record) -> float:
    """By how many standard errors the best matches are used more than the decoys."""
    return float(learner.decoy_sums[LEAD] / math.sqrt(learner.decoy_sums[SQUARES] + 0.25))


@inline
def is_unsettled(learner: Record) -> bool:
    """Whether the first replies leave it open, so that it is too soon to give up any read."""
    uses = learner.use_counts[LIKELY, USED] + learner.use_counts[UNLIKELY, USED]
    return bool(learner.replies < _PATIENCE[int(uses > 0.0)] and contrast(learner) > -2.0)


@inline
def wants_decoys(learner: Record) -> bool:
    is_open = decoy_lead(learner) < learner.hyper.decoy_margin and learner.decoy_sums[TURNS] < learner.hyper.most_probes
    return bool(not learner.saves and is_open and decoy_lead(learner) > -2.0 and contrast(learner) > 0.0)


@inline
def add_top_note(learner: Record, logit: float, used: bool) -> None:
    """`logit` is what the model said before it saw this reply, less its terms for the bias and the length."""
    usual, kept = learner.usual_logit, 1.0 - 0.1 / learner.hyper.signal_window
    for half in range(2):
        learner.use_counts[half, SHOWN] *= kept
        learner.use_counts[half, USED] *= kept
    learner.use_counts[int(logit > usual[1]), SHOWN] += 1.0
    learner.use_counts[int(logit > usual[1]), USED] += used
    usual[0] = min(usual[0] + 1.0, _SPLIT_WINDOW)
    usual[1] += (logit - usual[1]) / usual[0]


@inline
def add_decoys(learner: Record, best_use: float, decoy_use: float) -> None:
    """Each is a share of one turn's notes."""
    sums, kept = learner.decoy_sums, 1.0 - 1.0 / learner.hyper.signal_window
    sums[TURNS], sums[DECOY_USE] = kept * sums[TURNS] + 1.0, kept * sums[DECOY_USE] + decoy_use
    sums[LEAD] = kept * sums[LEAD] + best_use - decoy_use
    sums[SQUARES] = kept * kept * sums[SQUARES] + (best_use - decoy_use) ** 2


@inline
def settle(learner: Record) -> None:
    """It takes more to start saving than to go on, so that noise does not switch it to and fro."""
    if learner.saves:
        learner.saves = contrast(learner) > -1.0 and decoy_lead(learner) > -1.0
    else:
        learner.saves = contrast(learner) > 1.0 and decoy_lead(learner) > learner.hyper.decoy_margin
