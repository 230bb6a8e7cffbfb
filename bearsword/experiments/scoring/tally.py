"""Sums over a run's turns: for each hundredth of the run, for each arm, and for each column of its info."""

from typing import NamedTuple

import numpy as np

from bearsword.support.kernels import Array, entry, inline, record

POINTS = 100
FINAL_POINTS = slice(80, None)  # The last fifth.

SUMS = record(turns=np.int64, reward=np.float64, goals=np.int64, reads=np.int64, writes=np.int64)
ARM_SUMS = record(turns=np.int64, reward=np.float64)


@inline
def point_of(turn: int, turns: int) -> int:
    """The hundredth in which a turn, counted from 0, ends."""
    return ((turn + 1) * POINTS - 1) // turns


@inline
def first_turn_of(point: int, turns: int) -> int:
    return point * turns // POINTS


class Tally(NamedTuple):
    """Each has a row for each run."""

    curves: Array
    arms: Array
    info: Array


def new_tally(runs: int, arm_count: int, info_size: int) -> Tally:
    return Tally(np.zeros((runs, POINTS), SUMS), np.zeros((runs, arm_count), ARM_SUMS), np.zeros((runs, info_size)))


@entry
def add_turns(curves: Array, arms: Array, info: Array, logs: Array, start: int, turns: int) -> None:
    """Add a stretch of each run. They begin at turn `start` of `turns`."""
    for run in range(len(logs)):
        _add_stretch(curves[run], arms[run], info[run], logs[run], start, turns)


@inline
def _add_stretch(curve: Array, arms: Array, info: Array, log: Array, start: int, turns: int) -> None:
    for point in range(point_of(start, turns), point_of(start + len(log) - 1, turns) + 1):
        sums = curve[point]
        reward, goals, reads, writes = sums.reward, 0, 0, 0
        part = log[max(first_turn_of(point, turns) - start, 0) : first_turn_of(point + 1, turns) - start]
        for index in range(len(part)):
            turn = part[index]
            reward += turn.reward
            goals, reads, writes = goals + turn.won, reads + turn.reads, writes + turn.writes
            arms[turn.arm].turns += 1
            arms[turn.arm].reward += turn.reward
            for column in range(len(turn.info)):
                info[column] += turn.info[column]
        sums.reward = reward
        sums.turns, sums.goals = sums.turns + len(part), sums.goals + goals
        sums.reads, sums.writes = sums.reads + reads, sums.writes + writes
