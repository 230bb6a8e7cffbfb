"""Unit vectors kept at one byte a number. A scan of many is bound by memory, so this makes it four times as fast."""

from collections.abc import Sequence

import numpy as np

from bearsword.memory.embedders import Vectors
from bearsword.memory.ranking import highest
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array, entry

ROW_PEAK = 127
QUERY_PEAK = 1023
"""With these two, a dot product of up to 16,000 numbers fits in 32 bits."""


@entry
def _scan(rows: Array, steps: Array, query: Array, scores: Array) -> None:
    for row in range(len(scores)):
        total = np.int32(0)
        for column in range(len(query)):
            total = np.int32(total + np.int32(rows[row, column]) * np.int32(query[column]))
        scores[row] = total * steps[row]


class ByteVectors:
    """Keys are whole numbers, and are added in rising order."""

    def __init__(self) -> None:
        self._size = 0
        self._keys = np.zeros(0, np.int64)
        self._rows = np.zeros((0, 0), np.int8)
        self._steps = np.zeros(0, np.float32)
        """What 1 stands for in each row. NaN marks a row that was discarded."""

    def add(self, keys: Sequence[int], vectors: Vectors) -> None:
        start, end = self._size, self._size + len(keys)
        if end > len(self._keys):
            self._keys, self._steps = np.resize(self._keys, 2 * end), np.resize(self._steps, 2 * end)
            self._rows = np.resize(self._rows, (2 * end, vectors.shape[1]))
        self._keys[start:end] = keys
        self._rows[start:end], self._steps[start:end] = _rounded(vectors, ROW_PEAK)
        self._size = end

    def discard(self, key: int) -> None:
        self._steps[np.searchsorted(self._keys[: self._size], key)] = np.nan

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        """By cosine, nearest first. Of two that are as near, the higher key comes first."""
        if not (count and self._size):
            return []
        if len(vector) != self._rows.shape[1]:  # The kernel checks no bounds.
            raise UserError(f"The embedder gave {len(vector)} numbers, and earlier {self._rows.shape[1]}.")
        scores = np.empty(self._size, np.float32)
        _scan(self._rows, self._steps, _rounded(vector[None], QUERY_PEAK)[0][0].astype(np.int16), scores)
        kept = np.flatnonzero(~np.isnan(scores))
        return list(self._keys[kept[highest(scores[kept], count)]].tolist())


def _rounded(vectors: Vectors, peak: int) -> tuple[Array, Array]:
    """Whole numbers up to `peak`, and for each vector what 1 stands for."""
    steps = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / peak
    return np.rint(vectors / steps[:, None]), steps
