"""The state of one maze and the rules of the game.

(x, y) counts from the top left, and everything outside the map is wall. "Near" is the player's cell or one of its
four neighbours. Death sends the player back to the start; the sword and the map stay as they were.
"""

import numpy as np

from bearsword.support.kernels import Array, Record, inline, kernel, record, unsigned, whole
from bearsword.tasks.maze.game.names import NO_ACTION, Action, Cell, Outcome

MAX_SIDE = 62  # With a wall on each side, a row fits the 64-bit words in which the scripted agent thinks.
MAX_VIEW = 31
USUAL_VIEW = 5
_ACTION_COUNT = len(Action)
MARGIN = MAX_VIEW // 2  # Walls around the map, so that a view never needs clipping.

# The step of each move, in the order of `Action`, and last the player's own cell.
STEP_X = np.array([0, 0, -1, 1, 0])
STEP_Y = np.array([-1, 1, 0, 0, 0])
# MOVES_IN[mask] is how many of the four moves a mask holds, and then which they are.
MOVES_IN = np.array([[m.bit_count(), *sorted(range(4), key=lambda move: ~m >> move & 1)] for m in range(16)])

MAZE = record(
    x=np.int32,
    y=np.int32,
    start_x=np.int32,
    start_y=np.int32,
    width=np.int32,
    height=np.int32,
    armed=np.bool_,
    # Row after row, with one margin between them, so that a small maze lies in few cache lines.
    cells=(np.uint8, ((MAX_SIDE + 2 * MARGIN + 1) * (MAX_SIDE + MARGIN),)),
)


@inline
def _place(maze: Record, x: int, y: int) -> int:
    return int((y + MARGIN) * (maze.width + MARGIN) + x + MARGIN)


@inline
def cell_at(maze: Record, x: int, y: int) -> int:
    return int(maze.cells[np.uint64(_place(maze, x, y))])


@inline
def set_cell(maze: Record, x: int, y: int, cell: int) -> None:
    maze.cells[np.uint64(_place(maze, x, y))] = cell


@inline
def _copy(target: Array, to: int, source: Array, start: int, count: int) -> None:
    for place in range(count):
        target[unsigned(to + place)] = source[unsigned(start + place)]


@inline
def copy_row(maze: Record, y: int, cells: Array, start: int) -> None:
    """With the wall that follows it."""
    _copy(cells, start, maze.cells, _place(maze, 0, y), maze.width + 1)


@kernel
def wall_up(maze: Record, width: int, height: int) -> None:
    """Make the maze solid wall of a new size, ready to be laid out."""
    for place in range(np.uint64(_place(maze, 0, 0)), np.uint64(_place(maze, 0, maze.height))):
        maze.cells[place] = Cell.WALL.value
    maze.width, maze.height, maze.armed = width, height, False


@inline
def place_start(maze: Record, x: int, y: int) -> None:
    set_cell(maze, x, y, Cell.START.value)
    maze.x = maze.start_x = x
    maze.y = maze.start_y = y


def _uses_table() -> Array:
    """For each side and each cell there, the actions that it makes of use, one bit each."""
    table = np.full((len(STEP_X), 8), 1 << Action.WAIT, np.uint8)
    for move in range(4):
        table[move, np.arange(8) != Cell.WALL] |= 1 << move
    table[:, Cell.BEAR] |= 1 << Action.FIGHT
    table[:, Cell.SWORD] |= 1 << Action.TAKE
    return table


_USES = _uses_table()


@inline
def useful_actions(maze: Record) -> int:
    """One bit for each that would not come to nothing: no move into a wall, no fight or take with nothing near."""
    cells, here, row = maze.cells, _place(maze, maze.x, maze.y), maze.width + MARGIN
    up, down = _USES[0, cells[unsigned(here - row)]], _USES[1, cells[unsigned(here + row)]]
    left, right = _USES[2, cells[unsigned(here - 1)]], _USES[3, cells[unsigned(here + 1)]]
    return whole(up | down | left | right | _USES[4, cells[unsigned(here)]])


@inline
def is_useful(maze: Record, action: int) -> bool:
    return bool(useful_actions(maze) >> action & 1)


def _action_table() -> Array:
    """A table spares a branch on the action, which the processor cannot foresee."""
    table = np.zeros(NO_ACTION + 1, record(x=np.int8, y=np.int8, seeks=np.int8, outcomes=(np.int8, (len(Cell),))))
    moves, outcomes = slice(Action.FIGHT), table["outcomes"]
    table["x"][moves], table["y"][moves] = STEP_X[moves], STEP_Y[moves]
    table["seeks"][[Action.FIGHT, Action.TAKE]] = 1 << Action.FIGHT, 1 << Action.TAKE
    # By the cell stepped on, where what the action seeks is not near.
    outcomes[moves] = Outcome.MOVED
    outcomes[moves, [Cell.WALL, Cell.BEAR, Cell.GOAL]] = Outcome.BLOCKED, Outcome.WALKED_INTO_BEAR, Outcome.GOAL
    outcomes[Action.FIGHT], outcomes[Action.TAKE] = Outcome.NO_ENEMY, Outcome.NO_ITEM
    outcomes[Action.WAIT], outcomes[NO_ACTION] = Outcome.WAITED, Outcome.UNKNOWN_ACTION
    return table


_ACTIONS = _action_table()


@inline
def act(maze: Record, action: int) -> int:
    """Take one action and return its `Outcome`."""
    rule = _ACTIONS[np.uint64(action)]
    if useful_actions(maze) & rule.seeks:
        return _fight(maze) if action == Action.FIGHT else _take(maze)
    cell = cell_at(maze, maze.x + rule.x, maze.y + rule.y)
    maze.x, maze.y = maze.x + rule.x * (cell != Cell.WALL), maze.y + rule.y * (cell != Cell.WALL)
    if cell == Cell.BEAR:
        maze.x, maze.y = maze.start_x, maze.start_y
    return whole(rule.outcomes[np.uint64(cell)])


@inline
def _fight(maze: Record) -> int:
    if not maze.armed:
        maze.x, maze.y = maze.start_x, maze.start_y
        return Outcome.LOST_FIGHT.value
    _clear_near(maze, Cell.BEAR.value)
    return Outcome.BEAR_SLAIN.value


@inline
def _take(maze: Record) -> int:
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
    useful = useful_actions(maze)
    for action in range(_ACTION_COUNT):
        mask[action] = useful >> action & 1


@inline
def write_observation(maze: Record, view: int, cells: Array) -> None:
    """The view x view cells around the player, row by row, then x, y and whether it is armed. Walls hide nothing."""
    corner, stride = _place(maze, maze.x - view // 2, maze.y - view // 2), maze.width + MARGIN
    end = np.uint64(view * view)
    cells[end], cells[end + np.uint64(1)], cells[end + np.uint64(2)] = maze.x, maze.y, maze.armed
    for row in range(view):
        _copy(cells, row * view, maze.cells, corner + row * stride, view)


def grid_of(maze: Record) -> Array:
    """The map as it now stands, as rows of `Cell` values."""
    width, height = int(maze["width"]), int(maze["height"])
    cells: Array = maze["cells"][MARGIN * (width + MARGIN + 1) :]
    return cells[: height * (width + MARGIN)].reshape(height, -1)[:, :width]
