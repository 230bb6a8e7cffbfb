"""Schedules: ways to choose among the twelve arms without learning.

A schedule has one trigger for its reads and one for its write. A trigger fires by chance, by period, or by watching
the observation: a read once the last read has left the context, and a write just before that happens. Reads
may instead be kept for cells that the player has been on before, or for text that ends in a question mark.
"""

from enum import IntEnum
from typing import Literal, NamedTuple

import numpy as np

from bearsword.bandits.arms import Write
from bearsword.bandits.features import COUNT_CAP, feature
from bearsword.support.chance import uniform
from bearsword.support.kernels import Array, Record, inline, record

WriteName = Literal["append", "summary"]
_WRITE_KINDS = len(Write)


class Trigger(IntEnum):
    CHANCE = 0
    PERIOD = 1
    WATCH = 2
    REVISIT = 3
    QUESTION_MARK = 4
    UNSAVED = 5


class Schedule(NamedTuple):
    read_trigger: int
    read_level: float
    """A chance, or a period in turns. A level of 0 never fires."""
    reads: int
    write_trigger: int
    write_level: float
    write: int

    def needs(self) -> tuple[str, ...]:
        """The features that its triggers watch."""
        reading = {
            Trigger.WATCH: ("read_held", "notes"),
            Trigger.REVISIT: ("read_held", "notes", "since_read", "been_here"),
            Trigger.QUESTION_MARK: ("question_mark",),
        }
        writing = ("read_held", "unsaved") if self.write_trigger in (Trigger.WATCH, Trigger.UNSAVED) else ()
        return (*reading.get(Trigger(self.read_trigger), ()), *writing)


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
def scheduled_arm(schedule: Record, turn: int, stream: Array, context: Array, at: Record) -> int:
    """`at` holds the places of features in the context."""
    if schedule.read_trigger == Trigger.WATCH:
        read = _read_is_gone(context, at)
    elif schedule.read_trigger == Trigger.REVISIT:
        read = _revisits(context, at, schedule.read_level)
    elif schedule.read_trigger == Trigger.QUESTION_MARK:
        read = feature(context, at.question_mark) > 0.0
    else:
        read = _fires(schedule.read_trigger, schedule.read_level, turn, stream)
    if schedule.write_trigger == Trigger.WATCH:
        write = _about_to_forget(context, at)
    elif schedule.write_trigger == Trigger.UNSAVED:
        write = _last_chance_to_save(context, at, schedule.reads)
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
def _read_is_gone(context: Array, at: Record) -> bool:
    return bool(feature(context, at.read_held) == 0.0 and feature(context, at.notes) > 0.0)


@inline
def _revisits(context: Array, at: Record, period: float) -> bool:
    due = feature(context, at.since_read) * COUNT_CAP >= period and feature(context, at.notes) > 0.0
    return bool(feature(context, at.been_here) > 0.0 and (due or _read_is_gone(context, at)))


@inline
def _about_to_forget(context: Array, at: Record) -> bool:
    held = feature(context, at.read_held) * COUNT_CAP
    # With two exchanges left there is just room for a write and a move.
    return bool(held <= 2.0 if held > 0.0 else feature(context, at.unsaved) >= 1.0)


@inline
def _last_chance_to_save(context: Array, at: Record, reads: int) -> bool:
    """Where reads stay in the context, this turn's and the next's push older exchanges out before the next write."""
    pushed = (
        (2 * reads + 1) / (feature(context, at.context_size) * COUNT_CAP) if feature(context, at.read_held) else 0.0
    )
    return bool(feature(context, at.unsaved) >= 1.0 or feature(context, at.unsaved) + pushed > 1.0)
