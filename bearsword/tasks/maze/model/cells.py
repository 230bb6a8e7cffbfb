"""Maze cells in text: the views, notes and maps that the mock reads, and the notes that it writes.

A set of cells is one integer that holds the scripted agent's rows of bits end to end.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from bearsword.support.kernels import Array
from bearsword.tasks.maze.game.maps import GLYPHS, MARK, PLAYER
from bearsword.tasks.maze.game.names import Cell
from bearsword.tasks.maze.scripted.chart import MAX_ROWS

UNSEEN = "・"
ROW_BITS = 64
EVERY_CELL = (1 << ROW_BITS * MAX_ROWS) - 1

_ALPHABET = GLYPHS + PLAYER + MARK + UNSEEN
# A note's block follows its top left corner, a view comes before its position, and the map has neither.
_BLOCK = re.compile(rf"\n(?:@\((-?\d+), (-?\d+)\)\n)?((?:[{_ALPHABET}]+\n)+)(?=(?:[^\n(]*\((\d+), (\d+)\))?)")
_GLYPH = re.compile(f"[{_ALPHABET}]")


class Cells(NamedTuple):
    known: int = 0
    open: int = 0
    goals: int = 0
    bears: int = 0
    swords: int = 0
    marks: int = 0

    def within(self, mask: int) -> "Cells":
        return Cells(*(plane & mask for plane in self))


class Knowledge(NamedTuple):
    seen: Cells
    map: Cells | None


_MEMBERS = (
    _ALPHABET.replace(UNSEEN, ""),
    _ALPHABET.replace(UNSEEN, "").replace(GLYPHS[Cell.WALL], ""),
    GLYPHS[Cell.GOAL],
    GLYPHS[Cell.BEAR],
    GLYPHS[Cell.SWORD],
    MARK,
)
# Glyphs become letters first, since bytes translate many times faster than text does.
_LETTERS = ascii_lowercase[: len(_ALPHABET)]
_AS_LETTERS, _UNSEEN_LETTER = str.maketrans(_ALPHABET, _LETTERS), _LETTERS[_ALPHABET.index(UNSEEN)]
_AS_BITS = [
    bytes.maketrans(_LETTERS.encode(), bytes(b"01"[glyph in members] for glyph in _ALPHABET)) for members in _MEMBERS
]
_AS_GLYPHS = dict(enumerate(UNSEEN + "".join(GLYPHS[Cell[name]] for name in ("WALL", "PATH", "GOAL", "BEAR", "SWORD"))))


def union(all_cells: Iterable[Cells]) -> Cells:
    known = free = goals = bears = swords = marks = 0
    for one in all_cells:
        known, free, goals = known | one[0], free | one[1], goals | one[2]
        bears, swords, marks = bears | one[3], swords | one[4], marks | one[5]
    return Cells(known, free, goals, bears, swords, marks)


def knowledge_of(texts: Iterable[str]) -> Knowledge:
    found = list(filter(None, map(_read, texts)))
    full_map = next((knowledge.map for knowledge in found if knowledge.map), None)
    return Knowledge(union(knowledge.seen for knowledge in found), full_map)


def as_rows(cells: Cells, rows: int) -> Array:
    """One line of `rows` words for each plane."""
    packed = b"".join(plane.to_bytes(8 * MAX_ROWS, "little")[: 8 * rows] for plane in cells)
    return np.frombuffer(packed, "<u8").reshape(len(cells), rows)


def plane_of(rows: Array) -> int:
    return int.from_bytes(rows.astype("<u8").tobytes(), "little")


def height_of(cells: Cells) -> int:
    return -(-cells.known.bit_length() // ROW_BITS)


def positions(plane: int) -> list[list[int]]:
    return [[bit % ROW_BITS - 1, bit // ROW_BITS - 1] for bit in range(plane.bit_length()) if plane >> bit & 1]


@lru_cache(maxsize=512)
def as_text(cells: Cells) -> str:
    """A block for a note."""
    words = as_rows(cells, height_of(cells))
    known, free, goals, bears, swords, _ = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
    grid = (known + free + np.maximum(np.maximum(goals, 2 * bears), 3 * swords)).reshape(-1, ROW_BITS)
    columns = int(np.bitwise_or.reduce(words[0]))
    top, left = _lowest_bit(cells.known) // ROW_BITS, _lowest_bit(columns)
    block = grid[top:, left : columns.bit_length()]
    line, width = block.tobytes().decode("ascii").translate(_AS_GLYPHS), block.shape[1]
    return "\n".join([f"@({left - 1}, {top - 1})", *(line[at : at + width] for at in range(0, len(line), width))])


def _lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


@lru_cache(maxsize=2048)
def _read(text: str) -> Knowledge | None:
    if not _GLYPH.search(text):
        return None
    seen, full_map = [], None
    text = text.replace("\\n", "\n").replace('"', "\n")  # A call holds its text as a JSON string.
    for left, top, block, x, y in _BLOCK.findall("\n" + text.replace("\n@", "\n\n@") + "\n"):
        if left:
            seen.append(_cells(block, int(left), int(top)))
        elif x and PLAYER in block:
            radius = block.count("\n") // 2
            seen.append(_cells(block, int(x) - radius, int(y) - radius))
        else:
            full_map = _cells(block, 0, 0)
    return Knowledge(union(seen), full_map) if seen or full_map else None


@lru_cache(maxsize=4096)
def _cells(block: str, left: int, top: int) -> Cells:
    if max(abs(left), abs(top)) > ROW_BITS:
        return Cells()
    lines = block.translate(_AS_LETTERS).split()[max(-top - 1, 0) :]
    rows = (_UNSEEN_LETTER * max(left + 1, 0) + row[max(-left - 1, 0) :] for row in lines)
    digits = ("".join(row[:ROW_BITS].ljust(ROW_BITS, _UNSEEN_LETTER) for row in rows)[::-1] or _UNSEEN_LETTER).encode()
    return Cells(*(int(digits.translate(bits), 2) << ROW_BITS * max(top + 1, 0) & EVERY_CELL for bits in _AS_BITS))
