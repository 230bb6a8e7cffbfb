"""Names for cells, actions and outcomes."""

from enum import IntEnum


class Cell(IntEnum):
    WALL = 0
    PATH = 1
    START = 2
    GOAL = 3
    BEAR = 4
    SWORD = 5


class Action(IntEnum):
    """What a player can do on a turn of the maze."""

    UP = 0
    DOWN = 1
    LEFT = 2
    RIGHT = 3
    FIGHT = 4
    TAKE = 5
    WAIT = 6


# What text that names no single action becomes. It costs the turn and changes nothing.
NO_ACTION = len(Action)


class Outcome(IntEnum):
    """What came of an action."""

    MOVED = 0
    BLOCKED = 1
    WALKED_INTO_BEAR = 2
    GOAL = 3
    NO_ENEMY = 4
    BEAR_SLAIN = 5
    LOST_FIGHT = 6
    SWORD_TAKEN = 7
    NO_ITEM = 8
    WAITED = 9
    UNKNOWN_ACTION = 10


OUTCOMES = tuple(Outcome)
