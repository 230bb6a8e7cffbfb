"""Search a store by words, by meaning and by keyword."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bearsword.memory import embedders
from bearsword.memory.embedders import Embedder, Vectors
from bearsword.memory.notes import Note
from bearsword.memory.store import NoteStore
from bearsword.memory.watcher import Watcher
from bearsword.memory.words import Query, WordIndex, excerpt

BATCH = 64
EMBEDDED_CHARACTERS = 2000

Key = TypeVar("Key")


class Hit(NamedTuple):
    note: Note
    snippet: str

    def __str__(self) -> str:
        return f"{self.note.heading}: {self.snippet}"


class Searcher:
    """An index in memory that follows the store. Nothing is embedded until a search by meaning needs it."""

    def __init__(self, store: NoteStore, embedder: Embedder = embedders.local, embedder_name: str = "") -> None:
        """`embedder_name` keeps different models' vectors apart in the store. It defaults to the function's name."""
        self._store = store
        self._embedder = embedder
        self._embedder_name = embedder_name or embedder.__name__
        self._watcher = Watcher(store)
        self._words = WordIndex()
        self._keyword_counts: Counter[str] = Counter()
        self._note_vectors = _Table[int]()
        self._keyword_vectors = _Table[str]()

    def words(self, query: str, count: int = 10) -> list[Hit]:
        """The most recently changed notes that match a `Query`."""
        parsed = Query(query)
        self._refresh()
        found = map(self._watcher.notes.__getitem__, parsed.find(self._words))
        return [
            Hit(note, parsed.snippet(note.text))
            for note in sorted(found, key=attrgetter("modified"))[: -count - 1 : -1]
        ]

    def semantic(self, query: str, count: int = 5) -> list[Hit]:
        """The notes nearest in meaning, nearest first."""
        nearest = self._nearest(self._note_vectors, query, count)
        return [Hit(note := self._watcher.notes[number], excerpt(note.text)) for number, _ in nearest]

    def keywords(self, thought: str, count: int = 10) -> list[tuple[str, float]]:
        """Keywords that tag some note, with their cosine similarity to `thought`, best first."""
        return self._nearest(self._keyword_vectors, thought, count)

    def spread(self, ids: Iterable[int] | None = None) -> float:
        """The mean squared distance of these notes' embeddings from their mean. By default, of all notes."""
        self._embed_waiting(self._note_vectors)
        vectors = self._note_vectors.select(self._watcher.notes if ids is None else ids)
        return float(vectors.var(axis=0, dtype=np.float64).sum()) if len(vectors) else 0.0

    def _nearest(self, table: "_Table[Key]", query: str, count: int) -> list[tuple[Key, float]]:
        self._embed_waiting(table)
        return table.nearest(self._embed([query])[0], count) if table.keys else []

    def _refresh(self) -> None:
        written, removed = self._watcher.changes()
        for note in removed:
            self._words.remove(note.id)
            self._note_vectors.discard(note.id)
            for keyword in note.keywords:
                self._keyword_counts[keyword] -= 1
                if not self._keyword_counts[keyword]:
                    self._keyword_vectors.discard(keyword)
        for note in written:
            text = f"{note.title}\n{note.text}"
            self._words.add(note.id, text)
            self._note_vectors.waiting[note.id] = text
            for keyword in note.keywords:
                self._keyword_counts[keyword] += 1
                if self._keyword_counts[keyword] == 1:
                    self._keyword_vectors.waiting[keyword] = keyword

    def _embed_waiting(self, table: "_Table[Key]") -> None:
        self._refresh()
        digests = {key: self._digest(text) for key, text in table.waiting.items()}
        new = {digest: table.waiting[key] for key, digest in digests.items() if self._store.vector(digest) is None}
        names = list(new)
        for start in range(0, len(names), BATCH):
            batch = names[start : start + BATCH]
            vectors = self._embed([new[digest] for digest in batch])
            self._store.save_vectors(zip(batch, (vector.tobytes() for vector in vectors), strict=True))
        for key, digest in digests.items():
            table.add(key, np.frombuffer(self._store.vector(digest) or b"", dtype=np.float32))

    def _embed(self, texts: Sequence[str]) -> Vectors:
        vectors = self._embedder([text[:EMBEDDED_CHARACTERS] or " " for text in texts])
        lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return np.asarray(vectors / lengths, dtype=np.float32)

    def _digest(self, text: str) -> str:
        return blake2b(f"{self._embedder_name}\n{text}".encode(), digest_size=16).hexdigest()


class _Table(Generic[Key]):
    """Unit vectors by key, in one matrix that a change never rebuilds."""

    def __init__(self) -> None:
        self.waiting: dict[Key, str] = {}
        """Texts that have no row yet."""
        self.keys: list[Key] = []
        self._rows: dict[Key, int] = {}
        self._matrix: Vectors = np.empty((0, 0), dtype=np.float32)

    def add(self, key: Key, vector: Vectors) -> None:
        row = len(self.keys)
        if row == len(self._matrix):
            self._matrix = np.resize(self._matrix, (2 * row + 16, len(vector)))
        self._matrix[row] = vector
        self._rows[key] = row
        self.keys.append(key)
        del self.waiting[key]

    def discard(self, key: Key) -> None:
        self.waiting.pop(key, None)
        if (row := self._rows.pop(key, None)) is not None:
            last = self.keys.pop()
            if last != key:
                self._matrix[row] = self._matrix[len(self.keys)]
                self.keys[row], self._rows[last] = last, row

    def select(self, keys: Iterable[Key]) -> Vectors:
        return self._matrix[[self._rows[key] for key in keys if key in self._rows]]

    def nearest(self, vector: Vectors, count: int) -> list[tuple[Key, float]]:
        # Not `@`, whose BLAS threads stall on a busy machine. Rounded so that a tape replays on another CPU.
        scores = np.einsum("ij,j->i", self._matrix[: len(self.keys)], vector).round(4)
        return [(self.keys[row], float(scores[row])) for row in np.argsort(-scores, kind="stable")[:count]]
