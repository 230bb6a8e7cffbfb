"""The whole maze with its player, as text or as a picture."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from bearsword.support.kernels import Array, Record
from bearsword.tasks.maze.game.maps import GLYPHS, PLAYER, glyph_rows, with_player
from bearsword.tasks.maze.game.names import Cell
from bearsword.tasks.maze.game.rules import grid_of

TILE = 24


def draw_text(grid: Array, x: int, y: int) -> str:
    return "\n".join(with_player(glyph_rows(grid), x, y)) + "\n"


def draw_picture(grid: Array, x: int, y: int, armed: bool) -> Array:
    """An RGB image. It is square, so that every orientation of a map gives frames of one size."""
    side = max(grid.shape)
    cells = np.zeros((side, side), np.uint8)
    cells[: grid.shape[0], : grid.shape[1]] = grid
    tiles, player = _tiles()
    picture = tiles[cells]
    picture[y, x][player] = (213, 94, 0) if armed else (0, 114, 178)
    return picture.transpose(0, 2, 1, 3, 4).reshape(side * TILE, side * TILE, 3)


def draw_view(rows: Sequence[str], armed: bool) -> Array:
    """What the player in the middle of these glyphs sees, and no more."""
    grid = np.array([[Cell.PATH if glyph == PLAYER else GLYPHS.index(glyph) for glyph in row] for row in rows])
    return draw_picture(grid, len(rows) // 2, len(rows) // 2, armed)


@cache
def _tiles() -> tuple[Array, Array]:
    """A tile for each `Cell`, and the shape of the player."""
    down, across = np.meshgrid(np.linspace(-1, 1, TILE), np.linspace(-1, 1, TILE), indexing="ij")
    tiles = np.full((len(Cell), TILE, TILE, 3), 244, np.uint8)
    tiles[Cell.WALL] = (52, 56, 66)
    tiles[Cell.START] = (190, 215, 238)
    tiles[Cell.GOAL] = (0, 158, 115)
    head = np.hypot(across, down - 0.1) < 0.65
    ears = np.hypot(abs(across) - 0.5, down + 0.5) < 0.28
    tiles[Cell.BEAR][head | ears] = (120, 72, 32)
    blade = (abs(across) < 0.14) & (abs(down) < 0.85)
    guard = (abs(across) < 0.45) & (abs(down - 0.4) < 0.12)
    tiles[Cell.SWORD][blade | guard] = (230, 159, 0)
    return tiles, (down > -0.6) & (abs(across) < (0.75 - down) / 2)


def draw(game: Record, render_mode: str | None) -> Any:
    maze = game["maze"]
    if not game["episodes"]:
        raise ResetNeeded("Call reset() before render().")
    if render_mode == "ansi":
        return draw_text(grid_of(maze), maze["x"], maze["y"])
    return draw_picture(grid_of(maze), maze["x"], maze["y"], maze["armed"]) if render_mode else None
