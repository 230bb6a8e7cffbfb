"""The fewest actions left to win, from every cell. Fights and taking the sword count; dying on purpose does not.

With the sword, a living bear's cell simply costs one more action to enter. Slaying two bears at once never helps: a
path that meets the second bear later is longer than one that steps to it straight away. So no table for each set of
living bears is needed, and a map may hold any number.
"""

import numpy as np

from bearsword.support.kernels import Array, Record, inline, kernel, record, unsigned, whole
from bearsword.tasks.maze.game.names import Cell
from bearsword.tasks.maze.game.rules import MAX_SIDE, MOVES_IN, STEP_X, copy_row

NO_WAY = 30_000
_BARRED = -1  # Less than any distance, so that the search never enters.

# The map lies at the end, row after row, with a wall above, below and between them.
_PLACES = (MAX_SIDE + 2) * (MAX_SIDE + 1)
DISTANCES = (np.int16, (_PLACES,))

_QUEUE_SIZE = 4096  # More than a map has cells, and no cell is queued twice at once.
_QUEUED = 16
_ENDS = 1 << Cell.GOAL | 1 << Cell.SWORD
SEARCH = record(
    cells=(np.uint8, (_PLACES,)),
    end_count=np.int64,
    ends=(np.uint16, (_PLACES,)),  # Where the goals and the swords are.
    steps=(np.int64, (len(STEP_X),)),
    ways=(np.uint8, (_PLACES,)),  # The moves that are not barred, one bit each.
    onward=(np.uint8, (_PLACES,)),  # For a cell in the queue: those that are still to try, and `_QUEUED`.
    queue=(np.uint16, (_QUEUE_SIZE,)),
    armed_distances=DISTANCES,
)


@inline
def _place(maze: Record, x: int, y: int) -> int:
    return unsigned(_PLACES + (y - maze.height - 1) * (maze.width + 1) + x)


@inline
def distance_of_player(maze: Record, distances: Array) -> int:
    return int(distances[_place(maze, maze.x, maze.y)])


@kernel
def measure(maze: Record, distances: Array, search: Record) -> None:
    """Fill `distances` for the maze as it now stands."""
    search.end_count = 0
    for y in range(-1, maze.height + 1):
        copy_row(maze, y, search.cells, whole(_place(maze, 0, y)))
    for place in range(_place(maze, 0, 0), unsigned(_PLACES)):
        if (1 << search.cells[place]) & _ENDS:
            search.ends[search.end_count] = place
            search.end_count += 1
    # Unarmed, a way either avoids every bear, or first reaches a cell from which to take a sword.
    for armed in range(1, maze.armed - 1, -1):
        found = distances[:] if armed == maze.armed else search.armed_distances[:]
        _search(search, found, maze.width + 1, whole(_place(maze, 0, -1)), armed == 1)


@kernel
def _search(search: Record, distances: Array, stride: int, first: int, armed: bool) -> None:
    cells, steps, head, tail = search.cells, search.steps, 0, 0
    steps[0], steps[1], steps[2], steps[3] = -stride, stride, -1, 1
    _bar(search, distances, stride, first, armed)
    for end in range(search.end_count):
        at = whole(search.ends[end])
        if cells[at] == Cell.GOAL:
            tail = _lower(search, distances, tail, unsigned(at), 0, 0)
        for side in range(len(steps) if cells[at] == Cell.SWORD and not armed else 0):
            near = unsigned(at + steps[side])
            tail = _lower(search, distances, tail, near, search.armed_distances[near] + 1, 0)
    while head != tail:
        here, head = unsigned(search.queue[unsigned(head & (_QUEUE_SIZE - 1))]), head + 1
        ways, search.onward[here] = search.onward[here] & ~_QUEUED, 0
        distance = distances[here] + 1 + (cells[here] == Cell.BEAR)
        while ways:
            move, ways = MOVES_IN[unsigned(ways), 1], ways & (ways - 1)
            near, opposite = unsigned(whole(here) + steps[unsigned(move)]), move ^ 1
            tail = _lower(search, distances, tail, near, distance, 1 << opposite)


@inline
def _bar(search: Record, distances: Array, stride: int, first: int, armed: bool) -> None:
    """Start every distance as `NO_WAY` or `_BARRED`, and find the ways from each cell."""
    for place in range(first, _PLACES):
        cell = search.cells[unsigned(place)]
        distances[unsigned(place)] = _BARRED if (cell == Cell.WALL) | ((cell == Cell.BEAR) & (not armed)) else NO_WAY
    for place in range(first + stride, _PLACES - stride):
        up, down = distances[unsigned(place - stride)] > 0, distances[unsigned(place + stride)] > 0
        left, right = distances[unsigned(place - 1)] > 0, distances[unsigned(place + 1)] > 0
        search.ways[unsigned(place)] = up + 2 * down + 4 * left + 8 * right


@inline
def _lower(search: Record, distances: Array, tail: int, place: int, distance: int, way_back: int) -> int:
    """Return the queue's new tail. Without the way back, a corridor has one way on, which the processor can foresee."""
    if distance >= distances[place]:
        return tail
    joins = search.onward[place] == 0
    distances[place], search.queue[unsigned(tail & (_QUEUE_SIZE - 1))] = distance, place
    search.onward[place] = search.ways[place] & ~way_back | _QUEUED
    return tail + 1 if joins else tail
