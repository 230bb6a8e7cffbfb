"""The learner's conversations against the baseline's, to which they were assigned at random."""

import math
from typing import Literal, NamedTuple

import numpy as np

from bearsword.experiments.evaluation.sequences import FEWEST, Estimate, effective_count, estimate, more_needed
from bearsword.support.kernels import Array

Verdict = Literal["better", "worse", "unclear"]
VERDICTS: dict[int, Verdict] = {1: "better", -1: "worse", 0: "unclear"}


class Comparison(NamedTuple):
    learner: float
    baseline: float
    difference: Estimate
    """The learner's less the baseline's."""
    verdict: Verdict
    more_needed: int | None
    """About how many more conversations or users would give a verdict, if the gap seen is real. 0 once there is one."""


class Groups:
    """Each array has one entry for each conversation. `shares` holds the chance that it had of going to the learner.

    Those with one number in `drawn` went to their side together, as one user's do, and are added up.

    Each is weighted by its chance of going to the other group, which is called overlap weighting. So both
    groups stand for the same mix of days when the share changes, and a day at a share of 0 or 1 has no say.
    """

    def __init__(self, to_learner: Array, shares: Array, share_now: float, drawn: Array | None = None) -> None:
        drawn = np.arange(len(shares)) if drawn is None else drawn
        self._drawn, firsts = drawn, np.unique(drawn, return_index=True)[1]
        to_learner, shares = to_learner[firsts], shares[firsts]
        self._members = to_learner, ~to_learner
        self._weights = np.where(to_learner, 1 - shares, shares)
        self._share_now = share_now

    def compare(self, totals: Array, units: Array, *, lower_is_better: bool = False) -> Comparison:
        """Compare the two groups' `totals` for each of their `units`, which are turns, or ones."""
        totals, units = np.bincount(self._drawn, totals), np.bincount(self._drawn, units)
        means = [self._mean(totals, units, members) for members in self._members]
        difference = means[0] - means[1] if self._weights.any() else math.nan
        counts = [effective_count(self._weights[members]) for members in self._members]
        if round(min(counts), 6) < FEWEST:
            return Comparison(means[0], means[1], Estimate(difference), "unclear", self._to_begin(counts))
        error, size = self._error(totals, units, means), 1 / (1 / counts[0] + 1 / counts[1])
        found = estimate(difference, error, size)
        needed = 0 if found.sign else more_needed(difference, error, size, self._share_now * (1 - self._share_now))
        return Comparison(means[0], means[1], found, VERDICTS[-found.sign if lower_is_better else found.sign], needed)

    def _mean(self, totals: Array, units: Array, members: Array) -> float:
        # Where the sides never ran together, each one's own figures are still worth showing.
        weights = self._weights * members if self._weights.any() else members
        return float((weights * totals).sum() / (weights * units).sum()) if weights.any() else math.nan

    def _error(self, totals: Array, units: Array, means: list[float]) -> float:
        squares = (totals - np.where(self._members[0], *means) * units) ** 2
        # A small group may not yet have met the rare conversations that the other has, so it borrows their spread.
        pooled = np.average(squares, weights=self._weights > 0)
        # And neither may have met a conversation that earns nothing, so each is allowed one.
        unseen = np.average(abs(totals), weights=self._weights) ** 2
        variance = 0.0
        for members in self._members:
            weights = self._weights[members]
            spread = max(np.average(squares[members], weights=weights**2), pooled)
            spread += unseen / effective_count(weights)
            variance += spread * (weights**2).sum() / (weights * units[members]).sum() ** 2
        return math.sqrt(variance)

    def _to_begin(self, counts: list[float]) -> int | None:
        """The conversations that it takes to have any interval."""
        if not 0 < self._share_now < 1:
            return None
        return math.ceil(max((FEWEST - counts[0]) / self._share_now, (FEWEST - counts[1]) / (1 - self._share_now)))
