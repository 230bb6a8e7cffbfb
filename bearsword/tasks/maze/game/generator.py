"""Random mazes that can always be won, and never without the sword.

Rooms lie on odd coordinates, and a tree grows over them from the start: mostly onwards from its newest room, which
makes corridors, and now and then from any room, which makes junctions. The goal is the deepest room.
A bear guards a door on the second half of the way there, and the sword lies on the start's side of it, in a
dead end where there is one. Loops never lead around that bear, and further bears never bar the way to the sword.
"""

import numpy as np

from bearsword.support.chance import below, uniform
from bearsword.support.kernels import Array, Record, inline, kernel, record, whole
from bearsword.tasks.maze.game.names import Cell
from bearsword.tasks.maze.game.rules import MAX_SIDE, STEP_X, STEP_Y, cell_at, place_start, set_cell, wall_up

MIN_SIZE = 7
MAX_BEARS = 8
_BRANCHING = 0.25

# Rooms are numbered as the tree reaches them, so the start is 0 and a parent comes before its children.
_MAX_ROOMS = (MAX_SIDE // 2) ** 2
TREE = record(
    rooms=np.int64,
    x=(np.int16, (_MAX_ROOMS,)),
    y=(np.int16, (_MAX_ROOMS,)),
    parent=(np.int16, (_MAX_ROOMS,)),
    depth=(np.int16, (_MAX_ROOMS,)),
    growing=(np.int16, (_MAX_ROOMS,)),
    dead_end=(np.uint8, (_MAX_ROOMS,)),
    guarded=(np.uint8, (MAX_SIDE, MAX_SIDE)),
    on_way_to_sword=(np.uint8, (_MAX_ROOMS,)),
)


@kernel
def generate(maze: Record, tree: Record, size: int, loops: int, bears: int, stream: Array) -> None:
    wall_up(maze, size, size)
    goal = _carve(maze, tree, size, stream)
    gate = goal
    for _ in range(below(stream, tree.depth[goal] // 2)):
        gate = whole(tree.parent[gate])
    for room in range(tree.rooms):
        parent = tree.parent[room]
        behind_bear = room == gate or (room > 0 and tree.guarded[tree.y[parent], tree.x[parent]] != 0)
        tree.guarded[tree.y[room], tree.x[room]] = behind_bear
    sword = _choose_sword_room(tree, stream)
    place_start(maze, tree.x[0], tree.y[0])
    set_cell(maze, tree.x[goal], tree.y[goal], Cell.GOAL.value)
    set_cell(maze, tree.x[sword], tree.y[sword], Cell.SWORD.value)
    _set_door(maze, tree, gate, Cell.BEAR.value)
    _add_bears(maze, tree, gate, sword, bears - 1, stream)
    _add_loops(maze, tree, size, loops, stream)


@kernel
def _carve(maze: Record, tree: Record, size: int, stream: Array) -> int:
    """Join all the rooms, and return the deepest."""
    across = (size - 1) // 2
    tree.x[0], tree.y[0] = 2 * below(stream, across) + 1, 2 * below(stream, across) + 1
    tree.parent[0] = tree.depth[0] = tree.growing[0] = 0
    tree.rooms = growing = 1
    set_cell(maze, tree.x[0], tree.y[0], Cell.PATH.value)
    deepest = 0
    while tree.rooms < across * across:
        place = below(stream, growing) if uniform(stream) < _BRANCHING else growing - 1
        room, new, ways = whole(tree.growing[place]), tree.rooms, 0
        for move in range(4):
            x, y = tree.x[room] + 2 * STEP_X[move], tree.y[room] + 2 * STEP_Y[move]
            if 0 < x < size - 1 and 0 < y < size - 1 and cell_at(maze, x, y) == Cell.WALL:
                ways += 1
                if below(stream, ways) == 0:
                    tree.x[new], tree.y[new] = x, y
        if ways == 0:
            growing -= 1
            tree.growing[place] = tree.growing[growing]
            continue
        tree.parent[new], tree.depth[new], tree.growing[growing] = room, tree.depth[room] + 1, new
        tree.dead_end[room], tree.dead_end[new] = False, True
        tree.rooms += 1
        growing += 1
        set_cell(maze, tree.x[new], tree.y[new], Cell.PATH.value)
        _set_door(maze, tree, new, Cell.PATH.value)
        if tree.depth[new] > tree.depth[deepest]:
            deepest = new
    return whole(deepest)


@inline
def _set_door(maze: Record, tree: Record, room: int, cell: int) -> None:
    """Set the cell between a room and its parent."""
    parent = tree.parent[room]
    set_cell(maze, (tree.x[room] + tree.x[parent]) // 2, (tree.y[room] + tree.y[parent]) // 2, cell)


@kernel
def _choose_sword_room(tree: Record, stream: Array) -> int:
    chosen, best = 0, -1.0
    for room in range(1, tree.rooms):
        if not tree.guarded[tree.y[room], tree.x[room]]:
            merit = uniform(stream) + tree.dead_end[room]
            if merit > best:
                chosen, best = room, merit
    return chosen


@kernel
def _add_bears(maze: Record, tree: Record, gate: int, sword: int, bears: int, stream: Array) -> None:
    for room in range(tree.rooms):
        tree.on_way_to_sword[room] = False
    free_doors = tree.rooms - 2 - tree.depth[sword]
    while sword != 0:
        tree.on_way_to_sword[sword] = True
        sword = whole(tree.parent[sword])
    for room in range(1, tree.rooms):
        if bears > 0 and room != gate and not tree.on_way_to_sword[room]:
            if below(stream, free_doors) < bears:
                _set_door(maze, tree, room, Cell.BEAR.value)
                bears -= 1
            free_doors -= 1


@kernel
def _add_loops(maze: Record, tree: Record, size: int, loops: int, stream: Array) -> None:
    if loops == 0:
        return
    walls = 0
    for opening in (False, True):  # Count the walls that may go, then draw from them.
        for room in range(tree.rooms):
            x, y = whole(tree.x[room]), whole(tree.y[room])
            for step_x, step_y in ((1, 0), (0, 1)):
                far_x, far_y = x + 2 * step_x, y + 2 * step_y
                if max(far_x, far_y) >= size - 1 or cell_at(maze, x + step_x, y + step_y) != Cell.WALL:
                    continue
                if tree.guarded[y, x] != tree.guarded[far_y, far_x]:
                    continue
                if opening and below(stream, walls) < loops:
                    set_cell(maze, x + step_x, y + step_y, Cell.PATH.value)
                    loops -= 1
                walls += -1 if opening else 1
