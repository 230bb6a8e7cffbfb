"""Sets of cells as rows of bits, and a chart: what someone believes about a maze.

Cell (x, y) is bit x + 1 of row y + 1, which leaves room for the wall around the map.

A *sighting* is what a view, a note or a context shows: a set of cells. Where notes outlast an episode, a second set
follows the first, of the cells that are shown with a bear or a sword. A note made after one had gone shows bare floor,
although it is back in the next episode.
"""

import numpy as np

from bearsword.support.kernels import Array, Record, inline, kernel, record
from bearsword.tasks.maze.game.names import Cell
from bearsword.tasks.maze.game.rules import MAX_SIDE, cell_at

MAX_ROWS = MAX_SIDE + 2
CELL_SET = (np.uint64, (MAX_ROWS,))
SIGHTING = (np.uint64, (2 * MAX_ROWS,))
NOTHING = np.uint64(0)

CHART = record(
    rows=np.int64,  # The map's height plus two.
    known=CELL_SET,
    open=CELL_SET,  # Known, and not wall. The four sets below lie within it.
    goals=CELL_SET,
    bears=CELL_SET,
    swords=CELL_SET,
    marks=CELL_SET,  # The map's ？: a bear or a sword.
)


@inline
def bit(x: int) -> np.uint64:
    return np.uint64(1) << np.uint64(x + 1)


@inline
def holds(cells: Array, x: int, y: int) -> bool:
    return bool(cells[np.uint64(y + 1)] & bit(x))


@inline
def count_bits(word: np.uint64) -> int:
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@inline
def span(x: int, radius: int) -> np.uint64:
    """The cells of a row that lie within `radius` of column x."""
    left, right = max(x - radius, -1), min(x + radius, MAX_SIDE)
    return (bit(right) - bit(left)) | bit(right)


@inline
def fill_square(cells: Array, rows: int, x: int, y: int, radius: int) -> None:
    """Make `cells` the square around (x, y)."""
    columns = span(x, radius)
    for row in range(rows):
        cells[row] = columns if abs(row - 1 - y) <= radius else NOTHING


@kernel
def survey(chart: Record, maze: Record) -> None:
    """Chart the whole of a maze."""
    chart.rows = maze.height + 2
    for row in range(chart.rows):
        free = goals = bears = swords = NOTHING
        for x in range(maze.width):
            cell = cell_at(maze, x, row - 1)
            free |= bit(x) if cell != Cell.WALL else NOTHING
            goals |= bit(x) if cell == Cell.GOAL else NOTHING
            bears |= bit(x) if cell == Cell.BEAR else NOTHING
            swords |= bit(x) if cell == Cell.SWORD else NOTHING
        chart.open[row], chart.goals[row], chart.bears[row], chart.swords[row] = free, goals, bears, swords


@inline
def reveal(belief: Record, truth: Record, seen: Array, seen_occupied: Array, has_map: bool) -> None:
    """Let through only the cells that were seen and, with the map, the rest as the map shows it.

    What was seen is shown as it is now. That tells nothing new: within an episode a cell changes only when a sword is
    taken or a bear slain, and from then on the player is armed and plans without regard to either.
    """
    belief.rows = truth.rows
    mapped = ~NOTHING if has_map else NOTHING
    for row in range(truth.rows):
        known = seen[row] | mapped
        belief.known[row] = known
        belief.open[row] = truth.open[row] & known
        belief.goals[row] = truth.goals[row] & known
        belief.bears[row] = truth.bears[row] & seen_occupied[row]
        belief.swords[row] = truth.swords[row] & seen_occupied[row]
        belief.marks[row] = (truth.bears[row] | truth.swords[row]) & mapped & ~seen[row]
