"""Which messages are worth saving. When a read helps a turn, the turns that wrote its notes share the credit.

Each cue keeps its appends and their credit. A message's cues give it a grade, and each grade keeps the same sums, so
that its worth is measured rather than assumed. Sums do not care when, or in what order, the credit comes.
"""

import math

import numpy as np

from bearsword.bandits.arms import FORCED, Write
from bearsword.bandits.default.cues import CUES
from bearsword.support.kernels import Array, Record, inline, kernel

GRADES = 12
APPENDS, CREDIT, TURNS = range(3)

FIELDS = {
    "cue_credit": (np.float32, (CUES, 2)),
    "grade_credit": (np.float64, (GRADES, 3)),
    "all_credit": (np.float64, (2,)),
}

_OVERLAP = 0.2
_MEAN_GRADE = 7
_GRADE_WIDTH = 0.5  # In the logarithm of a message's worth against the mean.
_USUAL_APPENDS = 4.0  # A cue or a grade starts as if it had this many appends of the mean worth.


@inline
def mean_credit(learner: Record) -> float:
    return float(learner.all_credit[CREDIT] / max(learner.all_credit[APPENDS], 1.0))


@inline
def against_mean(sums: Array, mean: float, guess: float) -> float:
    return float((sums[CREDIT] / mean + _USUAL_APPENDS * guess) / (sums[APPENDS] + _USUAL_APPENDS))


@kernel
def _score(learner: Record, ticket: Record) -> float:
    """The logarithm of a message's worth against the mean, as its cues have it."""
    mean, product = mean_credit(learner), 1.0
    for place in range(ticket.cue_count if mean > 0.0 else 0):
        product *= against_mean(learner.cue_credit[ticket.cues[place]], mean, 1.0)
    # Cues overlap, so together they say less than their sum.
    return math.log(min(max(product, 1e-100), 1e100)) / max(ticket.cue_count, 1) ** _OVERLAP


@inline
def grade_of(learner: Record, ticket: Record) -> int:
    return min(max(math.floor(_score(learner, ticket) / _GRADE_WIDTH + 0.5) + _MEAN_GRADE, 0), GRADES - 1)


@inline
def worth_of(learner: Record, grade: int) -> float:
    """Of an append of this grade, against the mean."""
    mean = mean_credit(learner)
    return (
        against_mean(learner.grade_credit[grade], mean, math.exp((grade - _MEAN_GRADE) * _GRADE_WIDTH))
        if mean > 0.0
        else 1.0
    )


@kernel
def count_append(learner: Record, ticket: Record) -> None:
    learner.all_credit[APPENDS] += 1.0
    learner.grade_credit[ticket.grade, APPENDS] += 1.0
    for place in range(ticket.cue_count):
        learner.cue_credit[ticket.cues[place], APPENDS] += 1.0


@kernel
def share_credit(learner: Record, gain: float, tickets: Array, recalled: Array) -> None:
    """A note's share falls with its rank, and rises with what such notes have been worth. Place -1 has no ticket."""
    total = 0.0
    for rank in range(len(recalled)):
        total += _claim(learner, tickets, recalled[rank], rank)
    for rank in range(len(recalled) - 1, -1, -1):
        if recalled[rank] >= 0 and FORCED[tickets[recalled[rank]].arm, 1] == Write.APPEND:
            ticket = tickets[recalled[rank]]
            credit = gain * min(_claim(learner, tickets, recalled[rank], rank) / total, 1.0)
            learner.all_credit[CREDIT] += credit
            learner.grade_credit[ticket.grade, CREDIT] += credit
            for place in range(ticket.cue_count):
                learner.cue_credit[ticket.cues[place], CREDIT] += credit


@inline
def _claim(learner: Record, tickets: Array, place: int, rank: int) -> float:
    appended = place >= 0 and FORCED[tickets[place].arm, 1] == Write.APPEND
    return (math.exp(min(_score(learner, tickets[place]), 3.0)) if appended else 1.0) / (rank + 1)
