"""How much of `each-turn`'s use of memory the learner kept, and for how many of its tokens. It needs no rewards."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bearsword.experiments.evaluation.history import History
from bearsword.experiments.evaluation.sequences import FEWEST, FEWEST_PAID, Estimate, errors_wide
from bearsword.scheduling.live.tallies import token_terms, use_terms
from bearsword.support.kernels import Array

SLACK = 0.95
"""Recall counts as kept from this share of its target."""
_BLIND_TOLERATED = 0.01


@dataclass(frozen=True)
class Savings:
    """Each share is of what `each-turn` would have shown, or would have had used, on the same turns."""

    turns: int
    measured_turns: int
    """The check turns that had a reply or, at a share of 0, all that had one."""
    use_kept: Estimate
    tokens: Estimate
    tokens_saved: float
    """In all."""
    verdict: Literal["kept", "fallen", "unclear"]
    """Whether `use_kept` is clearly above or below 0.95 of the target for recall."""
    top_use: float
    """With the next, the share of such notes that replies used."""
    decoy_use: float
    unmeasured: float = 0.0
    """At a share of 0, the share of the picks' tokens that the baseline did not show, and `use_kept` leaves out."""


def checked_savings(history: History) -> Savings | None:
    """From the learner's own check turns. None if it has had no reply, or has turns that could not have been checks."""
    is_own = history.conversations["to_learner"][history.turns["conversation"]]
    turns = history.turns[is_own]
    tallies = turns["tally"]
    if not turns["replied"].any() or np.mean(tallies["check"] == 0) > _BLIND_TOLERATED:
        return None
    is_check = turns["replied"] & (tallies["check"] > 0)
    checks = tallies[is_check]
    # A turn that showed just the top ten says nothing of what other turns missed, so only drawn ones are the sample.
    drawn = int((checks["check"] < 1).sum()) if (abs(tallies["check"]) < 1).any() else len(checks)
    kept = _share(
        *use_terms(checks), 1 / abs(tallies["check"][tallies["check"] != 0]).min(), drawn, checks["top_used"].sum()
    )
    return _savings(history, tallies, int(is_check.sum()), kept, *token_terms(tallies, turns["read_chances"][:, 0]))


def shadow_savings(history: History) -> Savings | None:
    """What the learner would have done on the baseline's turns, against what the baseline did. None if it saw none."""
    turns = history.turns[history.turns["shadowed"] & history.turns["tally"]["searched"]]
    if not len(turns):
        return None
    tallies, replied = turns["tally"], turns["tally"][turns["replied"]]
    kept = _share(replied["picked_used"], replied["shown_used"], 1.0, len(replied), replied["shown_used"].sum())
    unmeasured = _ratio(tallies["unseen_tokens"], tallies["picked_tokens"])
    return _savings(history, tallies, len(replied), kept, tallies["picked_tokens"], tallies["shown_tokens"], unmeasured)


def _savings(
    history: History, tallies: Array, measured: int, kept: Estimate, ours: Array, theirs: Array, unmeasured: float = 0.0
) -> Savings:
    least = SLACK * history.recall
    has_fallen = kept.high < least and not unmeasured > 0
    return Savings(
        turns=len(tallies),
        measured_turns=measured,
        use_kept=kept,
        tokens=_share(ours, theirs, 0.0, len(ours), FEWEST_PAID),
        tokens_saved=float(theirs.sum(dtype=float) - ours.sum(dtype=float)),
        verdict="kept" if kept.low >= least else "fallen" if has_fallen else "unclear",
        top_use=_ratio(tallies["top_used"], tallies["top_judged"]),
        decoy_use=_ratio(tallies["decoy_used"], tallies["decoy_judged"]),
        unmeasured=unmeasured,
    )


def _share(ours: Array, theirs: Array, unseen: float, size: int, uses: float) -> Estimate:
    """A ratio of sums, with Fieller's interval. It allows for one more turn, in which the two differed by `unseen`."""
    ours, theirs, value = ours.astype(float), theirs.astype(float), _ratio(ours, theirs)
    if size < FEWEST or uses < FEWEST_PAID or math.isnan(value):
        return Estimate(value)
    width, sums = errors_wide(size) ** 2, np.array([ours.sum(), theirs.sum()])
    form = np.outer(sums, sums) - width * np.cov(ours, theirs, bias=True) * len(ours)
    form[0, 0] -= width * unseen**2
    if form[1, 1] <= 0:
        return Estimate(value)
    half = math.sqrt(max(form[0, 1] ** 2 - form[0, 0] * form[1, 1], 0.0))
    return Estimate(value, float(max((form[0, 1] - half) / form[1, 1], 0.0)), float((form[0, 1] + half) / form[1, 1]))


def _ratio(above: Array, below: Array) -> float:
    return float(above.sum(dtype=float) / below.sum(dtype=float)) if below.any() else math.nan
