"""The state of one maze and the rules of the game.

(x, y) counts from the top left, and everything outside the map is wall. "Near" is the player's cell or one of its
four neighbours. Death sends the player back to the start; the sword and the map stay as they were.
"""

import numpy as np

from bearsword.kernels import Array, Record, inline, kernel, record
from bearsword.maze.names import NO_ACTION, Action, Cell, Outcome

MAX_SIDE = 62  # With a wall on each side, a row fits the 64-bit words in which the scripted agent thinks.
MAX_VIEW = 31
USUAL_VIEW = 5
MARGIN = MAX_VIEW // 2  # Walls around the map, so that a view never needs clipping.

# The step of each move, in the order of `Action`, and last the player's own cell.
STEP_X = np.array([0, 0, -1, 1, 0])
STEP_Y = np.array([-1, 1, 0, 0, 0])

MAZE = record(
    x=np.int32,
    y=np.int32,
    start_x=np.int32,
    start_y=np.int32,
    width=np.int32,
    height=np.int32,
    armed=np.bool_,
    cells=(np.uint8, (MAX_SIDE + 2 * MARGIN, MAX_SIDE + 2 * MARGIN)),
)


@inline
def cell_at(maze: Record, x: int, y: int) -> int:
    return int(maze.cells[np.uint64(y + MARGIN), np.uint64(x + MARGIN)])


@inline
def set_cell(maze: Record, x: int, y: int, cell: int) -> None:
    maze.cells[np.uint64(y + MARGIN), np.uint64(x + MARGIN)] = cell


@kernel
def wall_up(maze: Record, width: int, height: int) -> None:
    """Make the maze solid wall of a new size, ready to be laid out."""
    for y in range(maze.height):
        for x in range(maze.width):
            set_cell(maze, x, y, Cell.WALL.value)
    maze.width, maze.height, maze.armed = width, height, False


@inline
def place_start(maze: Record, x: int, y: int) -> None:
    set_cell(maze, x, y, Cell.START.value)
    maze.x = maze.start_x = x
    maze.y = maze.start_y = y


@inline
def is_near(maze: Record, x: int, y: int, cell: int) -> bool:
    found = False
    for side in range(len(STEP_X)):
        found |= cell_at(maze, x + STEP_X[side], y + STEP_Y[side]) == cell
    return found


@inline
def act(maze: Record, action: int) -> int:
    """Take one action and return its `Outcome`."""
    if action <= Action.RIGHT:
        return _move(maze, maze.x + STEP_X[action], maze.y + STEP_Y[action])
    if action == Action.FIGHT:
        return _fight(maze)
    if action == Action.TAKE:
        return _take(maze)
    return Outcome.UNKNOWN_ACTION.value if action == NO_ACTION else Outcome.WAITED.value


@inline
def _move(maze: Record, x: int, y: int) -> int:
    cell = cell_at(maze, x, y)
    if cell == Cell.WALL:
        return Outcome.BLOCKED.value
    if cell == Cell.BEAR:
        maze.x, maze.y = maze.start_x, maze.start_y
        return Outcome.WALKED_INTO_BEAR.value
    maze.x, maze.y = x, y
    return Outcome.GOAL.value if cell == Cell.GOAL else Outcome.MOVED.value


@inline
def _fight(maze: Record) -> int:
    if not is_near(maze, maze.x, maze.y, Cell.BEAR.value):
        return Outcome.NO_ENEMY.value
    if not maze.armed:
        maze.x, maze.y = maze.start_x, maze.start_y
        return Outcome.LOST_FIGHT.value
    _clear_near(maze, Cell.BEAR.value)
    return Outcome.BEAR_SLAIN.value


@inline
def _take(maze: Record) -> int:
    if not is_near(maze, maze.x, maze.y, Cell.SWORD.value):
        return Outcome.NO_ITEM.value
    _clear_near(maze, Cell.SWORD.value)
    maze.armed = True
    return Outcome.SWORD_TAKEN.value


@kernel
def _clear_near(maze: Record, cell: int) -> None:
    for side in range(len(STEP_X)):
        x, y = maze.x + STEP_X[side], maze.y + STEP_Y[side]
        if cell_at(maze, x, y) == cell:
            set_cell(maze, x, y, Cell.PATH.value)


@inline
def changes_map(outcome: int) -> bool:
    return outcome == Outcome.BEAR_SLAIN or outcome == Outcome.SWORD_TAKEN


@inline
def write_mask(maze: Record, mask: Array) -> None:
    """Mark each action that would not come to nothing: no move into a wall, no fight or take with nothing near."""
    bear = False
    sword = cell_at(maze, maze.x, maze.y) == Cell.SWORD
    for move in range(4):
        cell = cell_at(maze, maze.x + STEP_X[move], maze.y + STEP_Y[move])
        mask[move] = cell != Cell.WALL
        bear |= cell == Cell.BEAR
        sword |= cell == Cell.SWORD
    mask[Action.FIGHT.value], mask[Action.TAKE.value], mask[Action.WAIT.value] = bear, sword, 1


@inline
def write_observation(maze: Record, view: int, cells: Array) -> None:
    """The view x view cells around the player, row by row, then x, y and whether it is armed. Walls hide nothing."""
    end = np.uint64(view * view)
    cells[end], cells[end + np.uint64(1)], cells[end + np.uint64(2)] = maze.x, maze.y, maze.armed
    # A side that is a constant lets the compiler move whole rows at once.
    if view == USUAL_VIEW:
        _copy_square(maze, USUAL_VIEW, cells)
    else:
        _copy_square(maze, view, cells)


@inline
def _copy_square(maze: Record, side: int, cells: Array) -> None:
    left, top = maze.x - side // 2, maze.y - side // 2
    for row in range(side):
        for column in range(side):
            cells[np.uint64(row * side + column)] = cell_at(maze, left + column, top + row)


def grid_of(maze: Record) -> Array:
    """The map as it now stands, as rows of `Cell` values."""
    cells: Array = maze["cells"]
    return cells[MARGIN : MARGIN + maze["height"], MARGIN : MARGIN + maze["width"]]
