"""A run's totals for each user, from which the intervals on recall are made."""

from collections.abc import Iterator, Sequence

import numpy as np

from bearsword.experiments.results.csv_text import Row
from bearsword.experiments.scoring.recall import TOTALS
from bearsword.support.kernels import Array
from bearsword.tasks.protocol import Scenario


class UserTotals:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._totals = scenario, np.zeros((0, len(TOTALS)))

    def add(self, info: Array) -> None:
        if len(info) and (counts := self._scenario.user_counts(info)):
            users = counts["user"].astype(np.intp)
            sums = [np.bincount(users, counts[name]) for name in TOTALS]
            self._totals = _added(self._totals, np.column_stack(sums))

    def packed(self) -> bytes | None:
        return self._totals.astype("<f8").tobytes() or None


def mean_rows(runs: Sequence[bytes]) -> Iterator[Row]:
    """Each user's totals, as means over the runs. There are none unless every run has them."""
    totals = np.zeros((0, len(TOTALS)))
    for packed in runs if all(runs) else ():
        totals = _added(totals, np.frombuffer(packed, "<f8").reshape(-1, len(TOTALS)))
    for user in np.flatnonzero(totals[:, 0]).tolist():
        yield {"user": user, **dict(zip(TOTALS, (totals[user] / len(runs)).round(9).tolist(), strict=True))}


def _added(one: Array, other: Array) -> Array:
    total = np.zeros((max(len(one), len(other)), len(TOTALS)))
    total[: len(one)] += one
    total[: len(other)] += other
    return total
