"""The passages into which a long text is cut for embedding, and a table of their vectors."""

import re
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from bearsword.memory.embedders import Vectors
from bearsword.memory.ranking import cosines
from bearsword.memory.spelling import plain

WHOLE = 500
"""A text of up to this many characters is one passage. In a longer one, a single vector would drown each fact."""

_PASSAGE = re.compile(
    r"""
      .{30,99}?\n                               # a short line, so that what is appended stands alone
    | .{100,298}?(?:\n|[.!?]\s|[。！？])        # or a sentence or two
    | .{1,300}\Z | .{100,299}\s | .{300}        # or the rest, or as many words as fit
    """,
    re.DOTALL | re.VERBOSE,
)

Key = TypeVar("Key")


def passages(text: str) -> list[str]:
    """Pieces that join up to `text`. Appending to a long text leaves all but its last two as they were."""
    return [text] if len(text) <= WHOLE else _PASSAGE.findall(text)


def spelled_for(embedder: str, text: str) -> str:
    """A model makes its own sense of accents. Hashing would take résumé and resume for different words."""
    return plain(text) if embedder == "hashed" else text


def digest_of(embedder: str, text: str) -> str:
    """What a text's vector is saved under."""
    return blake2b(f"{embedder}\n{text}".encode(), digest_size=16).hexdigest()


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12), dtype=np.float32)


class Near(NamedTuple, Generic[Key]):
    key: Key
    passage: int
    """Which of its passages is nearest."""
    cosine: float


class VectorTable(Generic[Key]):
    """Unit vectors, one or more for each key, in one matrix that a change never rebuilds."""

    def __init__(self) -> None:
        self.waiting: dict[Key, str] = {}
        """Texts that have no rows yet."""
        self._owners: list[tuple[Key, int]] = []
        self._rows: dict[Key, list[int]] = {}
        self._matrix: Vectors = np.empty((0, 0), dtype=np.float32)

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, key: Key, vectors: Sequence[Vectors]) -> None:
        start, end = len(self._owners), len(self._owners) + len(vectors)
        if end > len(self._matrix):
            self._matrix = np.resize(self._matrix, (2 * end + 16, len(vectors[0])))
        self._matrix[start:end] = vectors
        self._rows[key] = list(range(start, end))
        self._owners += [(key, passage) for passage in range(len(vectors))]
        del self.waiting[key]

    def discard(self, key: Key) -> None:
        self.waiting.pop(key, None)
        for row in sorted(self._rows.pop(key, ()), reverse=True):
            last, passage = self._owners.pop()
            if row < len(self._owners):
                self._matrix[row] = self._matrix[len(self._owners)]
                self._owners[row], self._rows[last][passage] = (last, passage), row

    def select(self, keys: Iterable[Key]) -> Vectors:
        """One vector for each key: the mean direction of its passages."""
        held = [self._rows[key] for key in keys if key in self._rows]
        vectors = self._matrix[[rows[0] for rows in held]]
        for place, rows in enumerate(held):
            if len(rows) > 1:
                vectors[place] = unit(self._matrix[rows].sum(axis=0))
        return vectors

    def nearest(self, vector: Vectors, count: int, tie: Callable[[Key], Any]) -> list[Near[Key]]:
        """Keys by their nearest passage. Those that are equally near are sorted by `tie`."""
        scores = cosines(self._matrix[: len(self._owners)], vector)
        order = np.argsort(-scores, kind="stable")
        found: dict[Key, tuple[float, int]] = {}
        lowest = None
        for row, score in zip(order.tolist(), scores[order].tolist(), strict=True):
            if len(found) >= count and score != lowest:
                break
            key, passage = self._owners[row]
            lowest, entry = score, (-score, passage)
            found[key] = min(found.get(key, entry), entry)
        best = sorted(found, key=lambda key: (found[key][0], tie(key)))[:count]
        return [Near(key, found[key][1], -found[key][0]) for key in best]
