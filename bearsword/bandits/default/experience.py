"""Where reads stay in the context, the plans' prior is an empirical one: their rewards on similar, generated tasks.

`benchmarks/experience.py` makes the table. A task is weighted by a Gaussian kernel on the logarithm of its context's
size, if it too starts with notes, or without.
"""

import hashlib
import math
from importlib.resources import files

import numpy as np

from bearsword.bandits.default.plans import LASTING_READS, PLAN_COUNTS
from bearsword.bandits.features import COUNT_CAP
from bearsword.support.kernels import Record, kernel, whole

_TEXT = (files(__package__) / "experience.csv").read_text("ascii")
DIGEST = hashlib.sha256(_TEXT.encode()).hexdigest()[:16]
TABLE = np.loadtxt(_TEXT.splitlines(), delimiter=",", skiprows=1)

_PLANS = len(LASTING_READS)
_CONTEXT, _NOTES, _PRICE, _REWARDS, _OPERATIONS = 0, 1, 2, 3, 3 + _PLANS


@kernel
def set_prior(learner: Record, context_size: float, has_notes: bool, price: float) -> None:
    """Where the `price` of an operation is NaN, each task has one of its own."""
    mean, moments, rewards, total = learner.prior_mean, learner.prior_covariance, learner.scratch.net_rewards, 0.0
    for row in range(_PLANS):
        mean[row] = 0.0
        for column in range(_PLANS):
            moments[row, column] = 0.0
    plans = PLAN_COUNTS[whole(learner.steps_stay)]  # A loop of a known, short length would not be vectorised.
    for number in range(len(TABLE)):
        task = TABLE[number]
        distance = math.log2(task[_CONTEXT] / max(context_size * COUNT_CAP, 1.0)) / learner.hyper.bandwidth
        weight = learner.hyper.least_task_weight + math.exp(-0.5 * distance**2) * ((task[_NOTES] > 0.0) == has_notes)
        total += weight
        for plan in range(_PLANS):
            rewards[plan] = (
                task[_REWARDS + plan] - (task[_PRICE] if math.isnan(price) else price) * task[_OPERATIONS + plan]
            )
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
