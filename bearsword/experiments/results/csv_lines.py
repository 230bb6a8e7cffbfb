"""Many rows of CSV at once. Columns of turns hold few distinct values: Python formats each, and kernels copy them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bearsword.experiments.results.csv_text import column_text
from bearsword.support.kernels import Array, copy_bytes, entry, inline, whole

_STRIDE = 16  # A copy of a fixed size is one instruction. What it writes past a cell, the next cell writes over.
_MOST_DIGITS = 19
_ZERO = ord("0")
_SCATTER = np.uint64(0x9E3779B97F4A7C15)
_ROW_START, _ROW_END = 0, 1  # The first two texts.


def numbered_lines(prefix: str, first: int, columns: Sequence[Array]) -> memoryview:
    """Each row has `prefix`, a number that counts up from `first`, and its cell of each column. None is quoted.

    >>> bytes(numbered_lines("a", 9, [np.array([0.5, np.nan]), np.array([True, True])]))
    b'a,9,0.5,True\\r\\na,10,,True\\r\\n'
    """
    rows = len(columns[0])
    texts, widest = [f"{prefix},".encode(), b"\r\n"], len(prefix.encode()) + _MOST_DIGITS + 3
    cells, firsts = np.empty((len(columns), rows), np.int32), np.empty(rows, np.int32)
    for column, places in zip(columns, cells, strict=True):
        bits = np.frombuffer(np.ascontiguousarray(column).data, f"u{column.itemsize}").astype(np.uint64)
        count = _place_values(bits, np.zeros(2 << rows.bit_length(), np.int32), firsts, len(texts), places)
        distinct = [f",{text}".encode() for text in column_text(column[firsts[:count]])]
        texts += distinct
        widest += max(map(len, distinct), default=0)
    starts = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    lines, pool = np.empty(rows * widest + _STRIDE, np.uint8), np.frombuffer(b"".join(texts) + bytes(_STRIDE), np.uint8)
    return lines[: _join(lines, pool, starts, first, cells)].data


@partial(entry, nogil=True)
def _place_values(values: Array, table: Array, firsts: Array, first_place: int, places: Array) -> int:
    """Give each distinct value a place, note the row in which it first stands, and return their count.

    `table` is an empty hash table, whose size is a power of two.
    """
    count, mask = 0, len(table) - 1
    for row in range(len(values)):
        slot = whole(((values[row] ^ (values[row] >> np.uint64(32))) * _SCATTER) >> np.uint64(32)) & mask
        while table[slot] and values[firsts[table[slot] - 1]] != values[row]:
            slot = (slot + 1) & mask
        if not table[slot]:
            firsts[count] = row
            count += 1
            table[slot] = count
        places[row] = first_place + table[slot] - 1
    return count


@partial(entry, nogil=True)
def _join(lines: Array, pool: Array, starts: Array, first: int, cells: Array) -> int:
    """Return the bytes written."""
    end = 0
    for row in range(cells.shape[1]):
        end = _add_number(lines, _add_text(lines, end, pool, starts, _ROW_START), first + row)
        for column in range(len(cells)):
            end = _add_text(lines, end, pool, starts, whole(cells[column, row]))
        end = _add_text(lines, end, pool, starts, _ROW_END)
    return end


@inline
def _add_text(lines: Array, end: int, pool: Array, starts: Array, text: int) -> int:
    start, length, done = starts[text], starts[text + 1] - starts[text], _STRIDE
    copy_bytes(lines, end, pool, start, _STRIDE)
    while done < length:
        copy_bytes(lines, end + done, pool, start + done, _STRIDE)
        done += _STRIDE
    return whole(end + length)


@inline
def _add_number(lines: Array, end: int, number: int) -> int:
    digits, rest = 1, number // 10
    while rest:
        digits, rest = digits + 1, rest // 10
    for place in range(end + digits - 1, end - 1, -1):
        lines[place], number = _ZERO + number % 10, number // 10
    return end + digits
