"""Search a store by words, by meaning and by keyword."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from bearsword.memory import embedders
from bearsword.memory.embedders import Embedder, Vectors
from bearsword.memory.notes import Note, fold
from bearsword.memory.ranking import FUSION_DEPTH, Bm25, fused_scores
from bearsword.memory.store import NoteStore
from bearsword.memory.vectors import Key, Near, VectorTable, digest_of, passages, spelled_for, unit
from bearsword.memory.watcher import Watcher
from bearsword.memory.words import Query, WordIndex, excerpt
from bearsword.support.errors import UserError

BATCH = 64
EMBEDDED_CHARACTERS = 2000

By = Literal["words", "meaning", "both"]


class Hit(NamedTuple):
    """A note that a search found, with a short part of its text."""

    note: Note
    snippet: str

    def __str__(self) -> str:
        return f"{self.note.heading}: {self.snippet}"


class Searcher:
    """Indexes in memory that follow the store. Nothing is embedded until a search by meaning needs it."""

    _query = Query

    def __init__(
        self,
        store: NoteStore,
        embedder: Embedder = embedders.local,
        embedder_name: str = "",
        *,
        inflections: bool = True,
    ) -> None:
        """`embedder_name` keeps different models' vectors apart in the store. It defaults to the function's name.

        Without `inflections`, a ranked search knows the endings of English only.
        """
        self._inflections = inflections
        self._store = store
        self._embedder = embedder
        self._embedder_name = embedder_name or embedder.__name__
        self._watcher = Watcher(store)
        self._words = WordIndex(self._query.form)
        self._bm25: Bm25 | None = None
        self._tagged: defaultdict[str, set[int]] = defaultdict(set)
        self._note_vectors = VectorTable[int]()
        self._keyword_vectors = VectorTable[str]()

    def words(self, query: str, count: int = 10) -> list[Hit]:
        """The most recently changed notes that match a `Query`."""
        for parsed in self._query.readings(query):
            self._refresh()
            if found := parsed.find(self._words):
                notes = sorted(map(self._watcher.notes.__getitem__, found), key=attrgetter("modified"))
                return [Hit(note, parsed.snippet(note.text)) for note in notes[: -count - 1 : -1]]
        return []

    def semantic(self, query: str, count: int = 5) -> list[Hit]:
        """The notes nearest in meaning, nearest first, each shown from its nearest passage."""
        notes = self._watcher.notes
        nearest = self._nearest(self._note_vectors, query, count, lambda number: notes[number].modified)
        return [_hit(notes[near.key], near.passage) for near in nearest]

    def ranked(self, text: str, count: int = 10, by: By = "words") -> list[Hit]:
        """The notes that best fit a plain sentence, in which no word or sign has a special meaning. See `ranking`."""
        return [hit for hit, _ in self.scored(text, count, by)]

    def scored(self, text: str, count: int = 10, by: By = "words") -> list[tuple[Hit, float]]:
        """What `ranked` finds, with the score of each: by BM25, the cosine, or reciprocal rank fusion of the two."""
        if by not in get_args(By):
            raise UserError(f"A ranked search is by words, meaning or both, but got {by!r}.")
        _check_count(count)
        depth = max(count, FUSION_DEPTH) if by == "both" else count
        nearest = [] if by == "words" else self._nearest(self._note_vectors, text, depth, int.__neg__)
        passage_of = {near.key: near.passage for near in nearest}
        by_words = {} if by == "meaning" else self._by_words(text, depth)
        notes = self._watcher.notes  # Another process may have deleted one between the two rankings.
        by_meaning = {near.key: near.cosine for near in nearest if near.key in notes}
        best = fused_scores([list(by_words), list(by_meaning)], count) if by == "both" else by_words or by_meaning
        return [(_hit(notes[number], passage_of.get(number, 0)), score) for number, score in best.items()]

    def tagged(self, keyword: str, query: str, count: int = 5) -> list[Hit]:
        """As `semantic`, among the notes that have this keyword. No other note is embedded."""
        self._refresh()
        notes, table = dict(self._watcher.notes), VectorTable[int]()
        table.waiting = {number: _whole(notes[number]) for number in sorted(self._tagged.get(fold(keyword), ()))}
        return [_hit(notes[near.key], near.passage) for near in self._nearest(table, query, count, int.__neg__)]

    def keywords(self, thought: str, count: int = 10) -> list[tuple[str, float]]:
        """Keywords that tag some note, with their cosine similarity to `thought`, best first."""
        return [(near.key, near.cosine) for near in self._nearest(self._keyword_vectors, thought, count, str)]

    def spread(self, ids: Iterable[int] | None = None) -> float:
        """The mean squared distance of these notes' embeddings from their mean. By default, of all notes."""
        self._embed_waiting(self._note_vectors)
        vectors = self._note_vectors.select(sorted(self._watcher.notes) if ids is None else ids)
        return float(vectors.var(axis=0, dtype=np.float64).sum()) if len(vectors) else 0.0

    def remember(self, texts: Sequence[str], vectors: Vectors) -> None:
        """Save what the embedder made of these texts, so that it is not asked again."""
        rows = (row.tobytes() for row in unit(vectors))
        self._store.save_vectors(self._embedder_name, zip(map(self._digest, texts), rows, strict=True))

    def vectors(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text. Only those that the store has not saved are embedded."""
        if not texts:
            return np.empty(0, np.float32)
        forgettings, spelled = self._store.forgettings, list(map(self._spelled, texts))
        saved = {text: self._store.vector(self._digest(text)) for text in dict.fromkeys(spelled)}
        found = {text: np.frombuffer(vector, np.float32) for text, vector in saved.items() if vector is not None}
        new = [text for text in saved if text not in found]
        for start in range(0, len(new), BATCH):
            made = self._embed(batch := new[start : start + BATCH])
            found.update(zip(batch, unit(made), strict=True))
            with self._store.transaction():
                if self._store.forgettings == forgettings:  # Or one of these texts may have been forgotten meanwhile.
                    self.remember(batch, made)
        return np.array([found[text] for text in spelled])

    def query_vector(self, query: str) -> Vectors:
        """A unit vector, which is not saved."""
        return unit(self._embed([self._spelled(query)]))[0, ...]

    def _by_words(self, text: str, count: int) -> dict[int, float]:
        self._refresh()
        if self._bm25 is None:
            self._bm25 = Bm25(inflections=self._inflections)
            for note in self._watcher.notes.values():
                self._bm25.add(note.id, _whole(note))
        return self._bm25.scored(text, count)

    def _nearest(self, table: VectorTable[Key], query: str, count: int, tie: Callable[[Key], Any]) -> list[Near[Key]]:
        self._embed_waiting(table)
        return table.nearest(self.query_vector(query), count, tie) if table else []

    def _refresh(self) -> None:
        written, removed = self._watcher.changes()
        for note in removed:
            self._words.remove(note.id)
            if self._bm25:
                self._bm25.remove(note.id, _whole(note))
            self._note_vectors.discard(note.id)
            for keyword in note.keywords:
                self._tagged[keyword].remove(note.id)
                if not self._tagged[keyword]:
                    del self._tagged[keyword]
                    self._keyword_vectors.discard(keyword)
        for note in written:
            text = _whole(note)
            self._words.add(note.id, text)
            if self._bm25:
                self._bm25.add(note.id, text)
            self._note_vectors.waiting[note.id] = text
            for keyword in note.keywords:
                self._tagged[keyword].add(note.id)
                if len(self._tagged[keyword]) == 1:
                    self._keyword_vectors.waiting[keyword] = keyword

    def _embed_waiting(self, table: VectorTable[Key]) -> None:
        self._refresh()
        pieces = {key: self._passages(text) for key, text in table.waiting.items()}
        rows = iter(self.vectors([text for texts in pieces.values() for text in texts]))
        for key, texts in pieces.items():
            table.add(key, [next(rows) for _ in texts])

    def _passages(self, text: str) -> list[str]:
        return passages(text)

    def _spelled(self, text: str) -> str:
        return spelled_for(self._embedder_name, text)

    def _embed(self, texts: Sequence[str]) -> Vectors:
        return self._embedder([text[:EMBEDDED_CHARACTERS] or " " for text in texts])

    def _digest(self, text: str) -> str:
        return digest_of(self._embedder_name, text)


def embedded_texts(note: Note) -> list[str]:
    """All that a search may embed of a note."""
    return [*passages(_whole(note)), *note.keywords]


def _check_count(count: int) -> None:
    if count < 0:
        raise UserError(f"A search's count is 0 or more, but got {count}.")


def _whole(note: Note) -> str:
    return f"{note.title}\n{note.text}"


def _hit(note: Note, passage: int) -> Hit:
    start = sum(map(len, passages(_whole(note))[:passage])) - len(note.title) - 1 if passage else 0
    return Hit(note, excerpt(note.text, max(0, start)))
