"""The rules among which `discovery` chooses, and what it believes of them before a run.

A belief is a Gaussian over two numbers for each rule: how often a turn finds a new cell under it, and how many
operations it makes in a turn. Rules that are alike are believed to have alike numbers, so each trial informs several.
"""

import numpy as np

from bearsword.bandits.schedules import SCHEDULE, Trigger, by_rule
from bearsword.support.kernels import Array

# Each rule, with its reads in about six turns and its turns between writes (0: never).
_RULES = [
    (by_rule(0, 0), 0, 0),
    (by_rule(1, 0), 1, 0),
    (by_rule(1), 1, 8),
    (by_rule(2), 2, 8),
    (by_rule(2, 4), 2, 4),
    (by_rule(2, 7), 2, 7),
    (by_rule(2, 16), 2, 16),
    (by_rule(1, 8, revisit=2), 2, 8),
    (by_rule(1, 6, revisit=1), 3, 6),
]
SCHEDULES = [rule for rule, _, _ in _RULES]
RULES = np.array(SCHEDULES, SCHEDULE)
RULE_COUNT = len(RULES)


def _first_belief() -> tuple[Array, Array]:
    """The mean and covariance: first the rules' discovery rates, then their operations."""
    reads, period = np.array([(reads, period) for _, reads, period in _RULES], float).T
    idle, silent = reads == 0, period == 0
    period[silent] = 8
    watches = RULES["write_trigger"] == Trigger.WATCH
    revisits = RULES["read_trigger"] == Trigger.REVISIT
    places = np.column_stack([reads, revisits, 2 * silent, 2.5 * watches, np.log2(period)])
    alike = np.exp(-((places[:, None] - places) ** 2).sum(axis=2) / (2 * 1.3**2))
    own = np.eye(RULE_COUNT)
    discovery = 0.3**2 + 0.12**2 * alike + 0.04**2 * own + 0.08**2 * (np.outer(silent, silent) + np.outer(idle, idle))
    operations = (0.15**2 * (1 + alike) + 0.05**2 * own) * np.outer(~idle, ~idle)
    mean = np.concatenate([0.4 - 0.1 * silent - 0.1 * idle, 0.15 * reads + ~silent / period])
    return mean, np.block([[discovery, 0 * own], [0 * own, operations]])


FIRST_MEAN, FIRST_COVARIANCE = _first_belief()
