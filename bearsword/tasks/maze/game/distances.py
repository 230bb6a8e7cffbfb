"""The fewest actions left to win, from every cell. Fights and taking the sword count; dying on purpose does not.

With the sword, a living bear's cell simply costs one more action to enter. Slaying two bears at once never helps: a
path that meets the second bear later is longer than one that steps to it straight away. So no table for each set of
living bears is needed, and a map may hold any number.
"""

import numpy as np

from bearsword.support.kernels import Array, Record, inline, kernel, record, whole
from bearsword.tasks.maze.game.names import Cell
from bearsword.tasks.maze.game.rules import MAX_SIDE, STEP_X, STEP_Y, cell_at, is_near

NO_WAY = 30_000
DISTANCES = (np.int16, (MAX_SIDE, MAX_SIDE))

_QUEUE_SIZE = 4096  # More than a map has cells, and no cell is queued twice at once.
SEARCH = record(
    head=np.int64,
    tail=np.int64,
    x=(np.uint8, (_QUEUE_SIZE,)),
    y=(np.uint8, (_QUEUE_SIZE,)),
    queued=(np.uint8, (MAX_SIDE, MAX_SIDE)),
)


@kernel
def measure(maze: Record, distances: Array, search: Record) -> None:
    """Fill `distances` for the maze as it now stands."""
    for y in range(maze.height):
        for x in range(maze.width):
            distances[y, x] = NO_WAY
            if cell_at(maze, x, y) == Cell.GOAL:
                _lower(distances, search, x, y, 0)
    _spread(maze, distances, search, True)
    if maze.armed:
        return
    # Unarmed, a way either avoids every bear, or first reaches a cell from which to take a sword.
    for y in range(maze.height):
        for x in range(maze.width):
            cell, armed_distance = cell_at(maze, x, y), distances[y, x]
            distances[y, x] = NO_WAY
            if cell == Cell.GOAL:
                _lower(distances, search, x, y, 0)
            elif armed_distance < NO_WAY and cell != Cell.BEAR and is_near(maze, x, y, Cell.SWORD.value):
                _lower(distances, search, x, y, armed_distance + 1)
    _spread(maze, distances, search, False)


@kernel
def _spread(maze: Record, distances: Array, search: Record, armed: bool) -> None:
    while search.head != search.tail:
        x, y = whole(search.x[search.head]), whole(search.y[search.head])
        search.head = (search.head + 1) % _QUEUE_SIZE
        search.queued[y, x] = False
        distance = distances[y, x] + 1 + (cell_at(maze, x, y) == Cell.BEAR)
        for move in range(4):
            cell = cell_at(maze, x + STEP_X[move], y + STEP_Y[move])
            if cell != Cell.WALL and (armed or cell != Cell.BEAR):
                _lower(distances, search, x + STEP_X[move], y + STEP_Y[move], distance)


@inline
def _lower(distances: Array, search: Record, x: int, y: int, distance: int) -> None:
    if distance < distances[y, x]:
        distances[y, x] = distance
        if not search.queued[y, x]:
            search.queued[y, x] = True
            search.x[search.tail], search.y[search.tail] = x, y
            search.tail = (search.tail + 1) % _QUEUE_SIZE
