"""Schedules: ways to choose among the twelve arms without learning.

A schedule has one trigger for its reads and one for its write. A trigger fires by chance, by period, or by watching
the observation: a read once the last read has left the context, and a write just before that happens. Reads
may instead be kept for cells that the player has been on before.
"""

from enum import IntEnum
from typing import Literal, NamedTuple

import numpy as np

from bearsword.arms import Write
from bearsword.chance import uniform
from bearsword.features import COUNT_CAP, FEATURES, Feature
from bearsword.kernels import Array, Record, inline, record

WriteName = Literal["append", "summary"]
_WRITE_KINDS = len(Write)


class Trigger(IntEnum):
    CHANCE = 0
    PERIOD = 1
    WATCH = 2
    REVISIT = 3


class Schedule(NamedTuple):
    read_trigger: int
    read_level: float
    """A chance, or a period in turns. A level of 0 never fires."""
    reads: int
    write_trigger: int
    write_level: float
    write: int


SCHEDULE = record(**{name: np.dtype(kind) for name, kind in Schedule.__annotations__.items()})


def by_rates(read: float, write: float, reads: int = 1, write_kind: WriteName = "summary") -> Schedule:
    return Schedule(Trigger.CHANCE, read, reads, Trigger.CHANCE, write, Write[write_kind.upper()])


def by_periods(read: int, write: int, reads: int = 1, write_kind: WriteName = "summary") -> Schedule:
    return Schedule(Trigger.PERIOD, read, reads, Trigger.PERIOD, write, Write[write_kind.upper()])


def by_rule(
    reads: int = 1,
    write: int | Literal["before-forgetting"] = "before-forgetting",
    write_kind: WriteName = "summary",
    revisit: int = 0,
) -> Schedule:
    reading = (Trigger.REVISIT, revisit) if revisit else (Trigger.WATCH, 1)
    writing = (Trigger.WATCH, 1) if write == "before-forgetting" else (Trigger.PERIOD, write)
    return Schedule(*reading, reads, *writing, Write[write_kind.upper()])


@inline
def scheduled_arm(schedule: Record, turn: int, stream: Array, context: Array) -> int:
    if schedule.read_trigger == Trigger.WATCH:
        read = len(context) == FEATURES and _read_is_gone(context)
    elif schedule.read_trigger == Trigger.REVISIT:
        read = len(context) == FEATURES and _revisits(context, schedule.read_level)
    else:
        read = _fires(schedule.read_trigger, schedule.read_level, turn, stream)
    if schedule.write_trigger == Trigger.WATCH:
        write = len(context) == FEATURES and _about_to_forget(context)
    else:
        # A periodic write falls on the turn before a read, which then brings the new note.
        write = _fires(schedule.write_trigger, schedule.write_level, turn + 1, stream)
    return int(_WRITE_KINDS * schedule.reads * read + schedule.write * write)


@inline
def _fires(trigger: int, level: float, turn: int, stream: Array) -> bool:
    if level == 0.0:
        return False
    return uniform(stream) < level if trigger == Trigger.CHANCE else turn % int(level) == 0


@inline
def _read_is_gone(context: Array) -> bool:
    return bool(context[Feature.READ_HELD.value] == 0.0 and context[Feature.NOTES.value] > 0.0)


@inline
def _revisits(context: Array, period: float) -> bool:
    due = context[Feature.SINCE_READ.value] * COUNT_CAP >= period and context[Feature.NOTES.value] > 0.0
    return bool(context[Feature.BEEN_HERE.value] > 0.0 and (due or _read_is_gone(context)))


@inline
def _about_to_forget(context: Array) -> bool:
    held = context[Feature.READ_HELD.value] * COUNT_CAP
    # With two exchanges left there is just room for a write and a move.
    return bool(held <= 2.0 if held > 0.0 else context[Feature.UNSAVED.value] >= 1.0)
