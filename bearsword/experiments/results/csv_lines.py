"""Many rows of CSV at once. Columns of turns hold few distinct values: Python formats each, and a kernel joins them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bearsword.experiments.results.csv_text import column_text
from bearsword.support.kernels import Array, entry, unsigned

_ZERO = ord("0")
_ROW_START, _ROW_END = 0, 1  # The first two texts.


def numbered_lines(prefix: str, first: int, columns: Sequence[Array]) -> memoryview:
    """Each row has `prefix`, a number that counts up from `first`, and its cell of each column. None is quoted.

    >>> bytes(numbered_lines("a", 9, [np.array([0.5, np.nan]), np.array([True, True])]))
    b'a,9,0.5,True\\r\\na,10,,True\\r\\n'
    """
    rows, texts = len(columns[0]), [f"{prefix},".encode(), b"\r\n"]
    cells, widest = [np.full(rows, _ROW_START)], len(b"".join(texts)) + len(str(first + rows))
    for distinct, places in map(_factorised, columns):
        cells.append(places + len(texts))
        formatted = [f",{text}".encode() for text in column_text(distinct)]
        texts += formatted
        widest += max(map(len, formatted), default=0)
    cells.append(np.full(rows, _ROW_END))
    lines, pool = np.empty(rows * widest, np.uint8), np.frombuffer(b"".join(texts), np.uint8)
    return lines[: _join(lines, pool, np.cumsum([0, *map(len, texts)]), first, np.array(cells, np.uint32))].data


def _factorised(column: Array) -> tuple[Array, Array]:
    """Its distinct values, and each row's place among them."""
    if column.dtype == object:
        places = {name: place for place, name in enumerate(set(column))}
        return np.array(list(places), object), np.fromiter(map(places.get, column), np.int64)
    distinct = np.unique(column)
    return distinct, distinct.searchsorted(column)


@partial(entry, nogil=True, boundscheck=True)
def _join(lines: Array, pool: Array, starts: Array, first: int, cells: Array) -> int:
    """Return the bytes written."""
    end = 0
    for row in range(cells.shape[1]):
        for column in range(len(cells)):
            text = cells[column, row]
            for place in range(starts[text], starts[text + 1]):
                lines[unsigned(end)], end = pool[unsigned(place)], end + 1
            if column == 0:
                number, digits, rest = first + row, 1, (first + row) // 10
                while rest:
                    digits, rest = digits + 1, rest // 10
                for place in range(end + digits - 1, end - 1, -1):
                    lines[place], number = _ZERO + number % 10, number // 10
                end += digits
    return end
