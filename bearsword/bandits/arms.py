"""The twelve arms, and the one table that turns an arm into forced steps."""

from enum import IntEnum
from operator import index
from typing import Any

import numpy as np

from bearsword.support.errors import UserError


class Write(IntEnum):
    NONE = 0
    APPEND = 1
    SUMMARY = 2


MAX_READS = 3
DEPTHS = (0, 2, 5, 10)
"""Where an arm's reads are one search: the notes that it brings, by the count of reads."""
ARM_SHAPE = (MAX_READS + 1, len(Write))
ARM_COUNT = ARM_SHAPE[0] * ARM_SHAPE[1]

# FORCED[arm] is (reads, write). The reads come first, then the write, then the move.
FORCED = np.array([(reads, write) for reads in range(MAX_READS + 1) for write in Write], dtype=np.int64)


def require_memory_arms(arms: int) -> None:
    if arms != ARM_COUNT:
        raise UserError(f"A schedule of reads and writes needs the {ARM_COUNT} memory arms, not {arms}.")


def checked_choice(choice: Any, count: int, what: str = "An arm") -> int:
    try:
        if 0 <= (number := index(choice)) < count:
            return number
    except TypeError:
        pass
    raise ValueError(f"{what} is a whole number from 0 to {count - 1}, not {choice!r}.")
