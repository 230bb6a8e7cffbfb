"""The plans among which `default` chooses. A plan is a way to read and a way to write, kept for a whole conversation.

There are two lists, because memory works in two ways. Where a read stays in the context, it serves many turns, and a
plan says how often to renew it. Where it lasts one turn, a plan may leave each read and each append to a learned model.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bearsword.bandits.arms import MAX_READS
from bearsword.bandits.schedules import SCHEDULE, Schedule, Trigger, by_periods, by_rule
from bearsword.support.kernels import record


class Store(IntEnum):
    """What a plan's writes leave for a read to find."""

    NOTHING = 0
    MESSAGES = 1
    PICKED = 2
    """The messages that are likely to be needed."""
    SUMMARIES = 3
    """One just before the context forgets."""
    FREQUENT_SUMMARIES = 4


class Plan(NamedTuple):
    schedule: Schedule
    store: int = Store.NOTHING
    gated: bool = False
    """Whether it reads only on the turns that need it."""


NO_MEMORY = Plan(by_periods(0, 0))

# Chosen one at a time, each as the one that most lowered the regret left on generated tasks.
LASTING_READS = (
    NO_MEMORY,
    *(Plan(by_rule(1, period, "append")) for period in (1, 3, 6)),
    Plan(by_rule(2, 2, "append")),
    *(Plan(by_rule(1, period)) for period in (0, 7, 16)),
    *(Plan(by_rule(2, period)) for period in (4, 7, 16)),
    Plan(by_rule(2)),
    *(Plan(by_periods(period, period, 1, "append")) for period in (1, 2, 3)),
    Plan(by_periods(2, 6)),
    Plan(by_periods(3, 16, 2)),
    Plan(by_periods(0, 7)),
)

FREQUENT = 4


def writing(store: Store, reads: int = MAX_READS, period: int = 1, gated: bool = False) -> Plan:
    schedule = {
        Store.NOTHING: by_periods(period, 0, reads),
        Store.SUMMARIES: by_periods(period, 1, reads)._replace(write_trigger=Trigger.UNSAVED),
        Store.FREQUENT_SUMMARIES: by_periods(period, FREQUENT, reads),
    }.get(store, by_periods(period, 1, reads, "append"))
    return Plan(schedule, store, gated)


# Plans that are not gated are for rewards that come turns after the read that earned them.
PASSING_READS = (
    NO_MEMORY,
    *(writing(store, gated=True) for store in Store),
    *(
        writing(store, reads, period)
        for store in (Store.NOTHING, Store.MESSAGES, Store.SUMMARIES)
        for reads, period in ((MAX_READS, 1), (1, 1), (1, FREQUENT))
    ),
)

LISTS = (PASSING_READS, LASTING_READS)
"""By whether reads stay."""
MOST_PLANS = max(map(len, LISTS))
PLAN_COUNTS = np.array([len(plans) for plans in LISTS])
PLANS = np.array(
    [[*plans, *[NO_MEMORY] * (MOST_PLANS - len(plans))] for plans in LISTS],
    record(schedule=SCHEDULE, store=np.int64, gated=np.bool_),
)
"""The same, for kernels."""

_KEEPS_ALL = (PLANS[0]["store"] == Store.MESSAGES) & (PLANS[0]["schedule"]["read_level"] == 1)
ALLOWED = np.array([np.ones(MOST_PLANS, bool), _KEEPS_ALL, _KEEPS_ALL & PLANS[0]["gated"]])
"""The plans that make sense under each `Safeguard`."""
