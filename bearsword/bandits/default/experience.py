"""Where reads stay in the context, the plans' prior is an empirical one: their rewards on similar, generated tasks.

`benchmarks/experience.py` makes the table. A task is weighted by a Gaussian kernel on its context's size and on how
many of its appends start a note, if its notes start and last as these do. Its rewards are put in this task's units.
"""

import hashlib
import math
from importlib.resources import files

import numpy as np

from bearsword.bandits.default.plans import LASTING_READS, PLAN_COUNTS
from bearsword.bandits.default.scale import variation
from bearsword.bandits.features import COUNT_CAP
from bearsword.support.kernels import Record, inline, kernel, whole

_TEXT = (files(__package__) / "experience.csv").read_text("ascii")
DIGEST = hashlib.sha256(_TEXT.encode()).hexdigest()[:16]
TABLE = np.loadtxt(_TEXT.splitlines(), delimiter=",", skiprows=1)

_PLANS = len(LASTING_READS)
_CONTEXT, _GIVEN, _KEPT, _NEW_NOTES, _PRICE, _REWARDS = range(6)
_OPERATIONS, _VARIATIONS = _REWARDS + _PLANS, _REWARDS + 2 * _PLANS
_USUAL_PLAN = 2  # It stands for the plans that were played, until there are any.

FIELDS = {
    "appended_to": np.float64,  # The feature `notes` on the last turn, if that turn appended.
    "appends": (np.float64, (2,)),  # Their count, and how many of them started a note.
}


@inline
def watch_notes(learner: Record, notes: float, appends: bool) -> None:
    """An episode's first note says nothing, and nor does a count that has reached its cap."""
    if learner.episode.turn and learner.given_notes < learner.appended_to < 1.0:
        learner.appends[0] += 1.0
        learner.appends[1] += notes > learner.appended_to
    learner.appended_to = notes * appends


@kernel
def set_prior(learner: Record, context_size: float, price: float) -> None:
    """Where the `price` of an operation is NaN, each task has one of its own."""
    mean, moments, rewards, total = learner.prior_mean, learner.prior_covariance, learner.scratch.per_plan, 0.0
    widths, appends, unit = learner.hyper.bandwidths, learner.appends[0], variation(learner)
    for row in range(_PLANS):
        mean[row] = 0.0
        for column in range(_PLANS):
            moments[row, column] = 0.0
    plans = PLAN_COUNTS[whole(learner.steps_stay)]  # A loop of a known, short length would not be vectorised.
    for number in range(len(TABLE)):
        task = TABLE[number]
        distance = (math.log2(task[_CONTEXT] / max(context_size * COUNT_CAP, 1.0)) / widths[0]) ** 2
        distance += ((task[_NEW_NOTES] * appends - learner.appends[1]) / (appends + 5.0) / widths[1]) ** 2
        is_alike = task[_GIVEN] == (learner.given_notes > 0.0) and task[_KEPT] == learner.keeps_notes
        weight = learner.hyper.least_task_weight + math.exp(-0.5 * distance) * is_alike
        total += weight
        # How much the task's rewards would have varied under the plans that were played. It is never quite 0.
        varied, turns = task[_VARIATIONS + _USUAL_PLAN], 1.0
        for plan in range(plans):
            varied, turns = (
                varied + learner.plan_turns[plan] * task[_VARIATIONS + plan],
                turns + learner.plan_turns[plan],
            )
        scale = unit / (varied / turns + 0.01)
        charged = task[_PRICE] * scale if math.isnan(price) else price
        for plan in range(_PLANS):
            rewards[plan] = scale * task[_REWARDS + plan] - charged * task[_OPERATIONS + plan]
        for row in range(_PLANS):
            weighted = weight * rewards[row]
            mean[row] += weighted
            for column in range(plans):
                moments[row, column] += weighted * rewards[column]
    for row in range(_PLANS):
        mean[row] /= total
    for row in range(_PLANS):
        for column in range(_PLANS):
            moments[row, column] = moments[row, column] / total - mean[row] * mean[column]
