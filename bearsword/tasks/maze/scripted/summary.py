"""What a summary keeps of the cells that its writer knows. A cell is one fact."""

import numpy as np

from bearsword.support.chance import uniform
from bearsword.support.kernels import Array, inline, kernel
from bearsword.tasks.maze.game.rules import MAX_SIDE
from bearsword.tasks.maze.scripted.chart import NOTHING, bit, count_bits, span


@kernel
def summarise(cells: Array, rows: int, x: int, y: int, radius: int, most: int, loss: float, stream: Array) -> None:
    """Cut `cells` to the widest square around (x, y) that holds `most` at most, and lose each with chance `loss`.

    The writer's own cell is never lost, since the note's title names it.
    """
    radius = _widest(cells, rows, x, y, min(radius, MAX_SIDE), most)
    columns = span(x, radius)
    for row in range(rows):
        cells[row] &= columns if abs(row - 1 - y) <= radius else NOTHING
        at_risk = cells[row] if loss > 0.0 else NOTHING
        while at_risk:
            rest = at_risk & (at_risk - np.uint64(1))
            cells[row] ^= at_risk ^ rest if uniform(stream) < loss else NOTHING
            at_risk = rest
    cells[np.uint64(y + 1)] |= bit(x)


@inline
def _widest(cells: Array, rows: int, x: int, y: int, radius: int, most: int) -> int:
    if _count_within(cells, rows, x, y, radius) <= most:
        return radius
    fits = 0
    while radius - fits > 1:
        middle = (fits + radius) // 2
        if _count_within(cells, rows, x, y, middle) <= most:
            fits = middle
        else:
            radius = middle
    return fits


@inline
def _count_within(cells: Array, rows: int, x: int, y: int, radius: int) -> int:
    columns, count = span(x, radius), 0
    for row in range(max(y + 1 - radius, 0), min(y + 2 + radius, rows)):
        count += count_bits(cells[np.uint64(row)] & columns)
    return count
