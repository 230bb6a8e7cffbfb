"""Maps as text, in the original glyphs or in ASCII."""

import numpy as np

from bearsword.support.errors import UserError
from bearsword.support.kernels import Array
from bearsword.tasks.maze.game.names import Cell
from bearsword.tasks.maze.game.rules import MAX_SIDE

GLYPHS = "■□ＳＧ◎△"  # In the order of `Cell`.
ASCII = "#.SGB/"
PLAYER = "▼"
MARK = "？"

CLASSIC = """
■■■■■■■■■
■■■■■■■Ｇ■
■□□□□□■□■
■□■■■□□□■
■□■■■■■■■
■◎■■■■■△■
■□■■■■■□■
■□□□□□□□■
■■■■Ｓ■■■■
■■■■■■■■■
"""

_CELLS = {glyph: cell for glyphs in (GLYPHS, ASCII) for glyph, cell in zip(glyphs, Cell, strict=True)}
_PLAIN = dict(enumerate(GLYPHS))
_MARKED = _PLAIN | {Cell.BEAR: MARK, Cell.SWORD: MARK}


def parse_map(text: str) -> Array:
    """Rows of `Cell` values. Blank lines, spaces around a row and letter case do not matter."""
    lines = enumerate(text.removeprefix("\ufeff").upper().splitlines(), start=1)
    rows = [(number, row) for number, line in lines if (row := line.strip())]
    if not rows:
        raise UserError("The map is empty.")
    width = len(rows[0][1])
    if max(width, len(rows)) > MAX_SIDE:
        raise UserError(f"The map is {width}x{len(rows)} cells. The limit is {MAX_SIDE}x{MAX_SIDE}.")
    for number, row in rows:
        if unknown := next((glyph for glyph in row if glyph not in _CELLS), None):
            legend = ", ".join(f"{GLYPHS[cell]} or {ASCII[cell]} {cell.name.lower()}" for cell in Cell)
            raise UserError(f"Line {number} of the map has {unknown!r}, which is no cell. Use {legend}.")
        if len(row) != width:
            raise UserError(f"The map is ragged: line {number} has {len(row)} cells, and the first row has {width}.")
    grid = np.array([[_CELLS[glyph] for glyph in row] for _, row in rows], dtype=np.uint8)
    if (starts := np.count_nonzero(grid == Cell.START)) != 1:
        raise UserError(f"The map needs exactly one start (Ｓ or S), and has {starts}.")
    if Cell.GOAL not in grid:
        raise UserError("The map has no goal (Ｇ or G).")
    return grid


def glyph_rows(grid: Array, *, marked: bool = False) -> list[str]:
    """Each row in the original glyphs. `marked` shows a bear or a sword as ？, as the full map does."""
    line = grid.tobytes().decode("ascii").translate(_MARKED if marked else _PLAIN)
    width = grid.shape[1]
    return [line[start : start + width] for start in range(0, len(line), width)]


def with_player(rows: list[str], x: int, y: int) -> list[str]:
    return [*rows[:y], rows[y][:x] + PLAYER + rows[y][x + 1 :], *rows[y + 1 :]]
