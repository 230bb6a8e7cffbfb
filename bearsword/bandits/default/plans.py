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


class WriteMode(IntEnum):
    """What a plan's writes leave for a read to find."""

    NOTHING = 0
    MESSAGES = 1
    PICKED = 2
    """The messages that are likely to be needed."""
    SUMMARIES = 3
    """One just before the context forgets."""
    FREQUENT_SUMMARIES = 4


class MemoryPlan(NamedTuple):
    schedule: Schedule
    write_mode: int = WriteMode.NOTHING
    gated: bool = False
    """Whether it reads only on the turns that need it."""


NO_MEMORY = MemoryPlan(by_periods(0, 0))

# Chosen one at a time, each as the one that most lowered the regret left on generated tasks.
LASTING_READS = (
    NO_MEMORY,
    *(MemoryPlan(by_rule(1, period, "append")) for period in (1, 3, 6)),
    MemoryPlan(by_rule(2, 2, "append")),
    *(MemoryPlan(by_rule(1, period)) for period in (0, 7, 16)),
    *(MemoryPlan(by_rule(2, period)) for period in (4, 7, 16)),
    MemoryPlan(by_rule(2)),
    *(MemoryPlan(by_periods(period, period, 1, "append")) for period in (1, 2, 3)),
    MemoryPlan(by_periods(2, 6)),
    MemoryPlan(by_periods(3, 16, 2)),
    MemoryPlan(by_periods(0, 7)),
)

FREQUENT = 4


def writing(write_mode: WriteMode, reads: int = MAX_READS, period: int = 1, gated: bool = False) -> MemoryPlan:
    schedule = {
        WriteMode.NOTHING: by_periods(period, 0, reads),
        WriteMode.SUMMARIES: by_periods(period, 1, reads)._replace(write_trigger=Trigger.UNSAVED),
        WriteMode.FREQUENT_SUMMARIES: by_periods(period, FREQUENT, reads),
    }.get(write_mode, by_periods(period, 1, reads, "append"))
    return MemoryPlan(schedule, write_mode, gated)


# Plans that are not gated are for rewards that come turns after the read that earned them. Saved learners and stored
# decisions hold places in these lists, so a new plan goes last.
PASSING_READS = (
    NO_MEMORY,
    *(writing(write_mode, gated=True) for write_mode in WriteMode),
    *(
        writing(write_mode, reads, period)
        for write_mode in (WriteMode.NOTHING, WriteMode.MESSAGES, WriteMode.SUMMARIES)
        for reads, period in ((MAX_READS, 1), (1, 1), (1, FREQUENT))
    ),
    writing(WriteMode.PICKED),
    writing(WriteMode.FREQUENT_SUMMARIES, 1),
)

LISTS = (PASSING_READS, LASTING_READS)
"""By whether reads stay."""
MOST_PLANS = max(map(len, LISTS))
PLAN_COUNTS = np.array([len(plans) for plans in LISTS])
PLANS = np.array(
    [[*plans, *[NO_MEMORY] * (MOST_PLANS - len(plans))] for plans in LISTS],
    record(schedule=SCHEDULE, write_mode=np.int64, gated=np.bool_),
)
"""The same, for kernels."""

_KEEPS_ALL = (PLANS[0]["write_mode"] == WriteMode.MESSAGES) & (PLANS[0]["schedule"]["read_level"] == 1)
ALLOWED = np.array([np.ones(MOST_PLANS, bool), _KEEPS_ALL, _KEEPS_ALL & (PLANS[0]["schedule"]["reads"] == MAX_READS)])
"""The plans that make sense under each `Safeguard`."""
