"""Random mazes that can always be won, and never without the sword.

Rooms lie on odd coordinates, and a tree grows over them from the start: mostly onwards from its newest room, which
makes corridors, and now and then from any room, which makes junctions. The goal is the deepest room.
A bear guards a door on the second half of the way there, and the sword lies on the start's side of it, in a
dead end where there is one. Loops never lead around that bear, and further bears never bar the way to the sword.
"""

import numpy as np

from bearsword.support.chance import ahead, below, skip, uniform
from bearsword.support.kernels import Array, Record, inline, kernel, record, unsigned, whole
from bearsword.tasks.maze.game.names import Cell
from bearsword.tasks.maze.game.rules import MAX_SIDE, MOVES_IN, STEP_X, STEP_Y, cell_at, place_start, set_cell, wall_up

MIN_SIZE = 7
MAX_BEARS = 8
_BRANCHING = 0.25

# Rooms are numbered as the tree reaches them, so the start is 0 and a parent comes before its children.
_MAX_ROOMS = (MAX_SIDE // 2) ** 2
_ROW = MAX_SIDE // 2 + 2  # Of the grid of rooms, with its border.
TREE = record(
    rooms=np.int64,
    unreached=(np.uint8, (_ROW * _ROW,)),
    spot=(np.int16, (_MAX_ROOMS,)),  # In that grid.
    x=(np.int16, (_MAX_ROOMS,)),
    y=(np.int16, (_MAX_ROOMS,)),
    parent=(np.int16, (_MAX_ROOMS,)),
    depth=(np.int16, (_MAX_ROOMS,)),
    growing=(np.int16, (_MAX_ROOMS,)),
    dead_end=(np.uint8, (_MAX_ROOMS,)),
    guarded=(np.uint8, (_ROW * _ROW,)),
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
        follows_one = (room > 0) & (tree.guarded[unsigned(tree.spot[unsigned(tree.parent[room])])] != 0)
        tree.guarded[unsigned(tree.spot[room])] = (room == gate) | follows_one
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
    for y in range(across + 2):
        for x in range(across + 2):
            tree.unreached[unsigned(_ROW * y + x)] = (0 < x <= across) & (0 < y <= across)
    x, y = 2 * below(stream, across) + 1, 2 * below(stream, across) + 1
    tree.parent[0] = tree.depth[0] = tree.growing[0] = 0
    tree.rooms, rooms, growing, deepest = across * across, 1, 1, 0
    _reach(maze, tree, 0, x, y)
    while rooms < across * across:
        place = unsigned(below(stream, growing) if uniform(stream) < _BRANCHING else growing - 1)
        room, new = unsigned(tree.growing[place]), unsigned(rooms)
        ways = _ways_from(tree, whole(tree.spot[room]))
        if ways == 0:
            growing -= 1
            tree.growing[place] = tree.growing[unsigned(growing)]
            continue
        move = unsigned(_draw_move(ways, stream))
        x, y, depth = tree.x[room] + STEP_X[move], tree.y[room] + STEP_Y[move], tree.depth[room] + 1
        set_cell(maze, x, y, Cell.PATH.value)
        _reach(maze, tree, new, x + STEP_X[move], y + STEP_Y[move])
        tree.parent[new], tree.depth[new], tree.growing[unsigned(growing)] = room, depth, new
        tree.dead_end[room], tree.dead_end[new] = False, True
        deepest = rooms if depth > tree.depth[unsigned(deepest)] else deepest
        rooms, growing = rooms + 1, growing + 1
    return deepest


@inline
def _reach(maze: Record, tree: Record, room: int, x: int, y: int) -> None:
    spot = _ROW * ((y + 1) >> 1) + ((x + 1) >> 1)
    tree.x[room], tree.y[room], tree.spot[room], tree.unreached[unsigned(spot)] = x, y, spot, False
    set_cell(maze, x, y, Cell.PATH.value)


@inline
def _ways_from(tree: Record, spot: int) -> int:
    """The moves that lead to a new room, one bit each."""
    ways = 0
    for move in range(4):
        ways |= whole(tree.unreached[unsigned(spot + _ROW * STEP_Y[move] + STEP_X[move])]) << move
    return ways


@inline
def _draw_move(ways: int, stream: Array) -> int:
    """The nth way displaces those before it with a chance of 1 in n. All draws are made at once, to spare branches."""
    count, chosen = MOVES_IN[unsigned(ways), 0], 1
    for nth in range(2, 5):
        chosen = max(chosen, nth * ((nth <= count) & (ahead(stream, nth) * nth < 1.0)))
    skip(stream, count)
    return whole(MOVES_IN[unsigned(ways), unsigned(chosen)])


@inline
def _set_door(maze: Record, tree: Record, room: int, cell: int) -> None:
    """Set the cell between a room and its parent."""
    parent = tree.parent[room]
    set_cell(maze, (tree.x[room] + tree.x[parent]) // 2, (tree.y[room] + tree.y[parent]) // 2, cell)


@kernel
def _choose_sword_room(tree: Record, stream: Array) -> int:
    chosen, best = 0, -1.0
    for room in range(1, tree.rooms):
        is_free = tree.guarded[unsigned(tree.spot[room])] == 0
        skip(stream, is_free)
        merit = ahead(stream, 0) + tree.dead_end[room]
        if is_free & (merit > best):
            chosen, best = room, merit
    return chosen


@kernel
def _add_bears(maze: Record, tree: Record, gate: int, sword: int, bears: int, stream: Array) -> None:
    if bears == 0:
        return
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
                if tree.guarded[tree.spot[room]] != tree.guarded[tree.spot[room] + _ROW * step_y + step_x]:
                    continue
                if opening and below(stream, walls) < loops:
                    set_cell(maze, x + step_x, y + step_y, Cell.PATH.value)
                    loops -= 1
                walls += -1 if opening else 1
