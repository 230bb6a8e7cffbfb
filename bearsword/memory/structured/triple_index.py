"""The current triples, indexed in memory by their words and by their meaning."""

from collections.abc import Callable
from functools import lru_cache
from itertools import islice

from bearsword.memory.ranking import FUSION_DEPTH, Bm25, fuse
from bearsword.memory.search import By, Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.byte_vectors import ByteVectors
from bearsword.memory.structured.tables import TRIPLES

EMBEDDED_AT_ONCE = 4096

_NEWER = f"""SELECT id, {TRIPLES.embedded} FROM triples
    WHERE namespace = ? AND id > ? AND replaced_by IS NULL ORDER BY id"""
_AMONG = "SELECT id FROM triples WHERE namespace = ? AND id IN (SELECT value FROM json_each(?)) AND replaced_by IS NULL"


class TripleIndex:
    """Ids only rise, so new triples are easy to find. One that was replaced is dropped when a search meets it."""

    def __init__(self, store: NoteStore, search: Searcher) -> None:
        self._store, self._search = store, search
        # Each call of a step recalls with one text, and an embedding may cost money.
        self._query_vector = lru_cache(maxsize=1)(search.query_vector)
        self._start_again()

    def best(self, text: str, count: int, by: By) -> list[int]:
        """The ids of the current triples that best fit `text`, ranked as `Searcher.ranked` ranks notes."""
        self._follow_store()
        if not (self._texts and text.strip()):
            return []
        rankings = []
        depth = max(count, FUSION_DEPTH) if by == "both" else count
        if by != "meaning":
            rankings.append(self._current(lambda deep: self._words.best(text, deep), depth))
        if by != "words":
            self._embed_waiting()
            vector = self._query_vector(text)
            rankings.append(self._current(lambda deep: self._vectors.nearest(vector, deep), depth))
        return fuse(rankings, count)

    def _current(self, rank: Callable[[int], list[int]], count: int) -> list[int]:
        """Ask for more and more, until enough are current or there are no more."""
        depth = count
        while True:
            ids = rank(depth)
            current = {number for (number,) in self._store.db.execute(_AMONG, (self._store.namespace, str(ids)))}
            for number in set(ids) - current:
                self._drop(number)
            if len(current) >= count or len(ids) < depth:
                return [number for number in ids if number in current][:count]
            depth *= 4

    def _start_again(self) -> None:
        self._built_from: tuple[int, int] | None = None
        self._last_id = 0
        self._texts: dict[int, str] = {}
        self._waiting: dict[int, str] = {}
        self._words, self._vectors = Bm25(), ByteVectors()

    def _follow_store(self) -> None:
        store = self._store
        if (content := (store.generation, store.forgettings)) != self._built_from:
            self._start_again()
            self._built_from = content
        for number, text in store.db.execute(_NEWER, (store.namespace, self._last_id)).fetchall():
            self._texts[number] = self._waiting[number] = text
            self._words.add(number, text)
            self._last_id = number

    def _embed_waiting(self) -> None:
        while batch := dict(islice(self._waiting.items(), EMBEDDED_AT_ONCE)):
            self._vectors.add(list(batch), self._search.vectors(list(batch.values())))
            for number in batch:
                del self._waiting[number]
        self._waiting = {}  # An emptied dict keeps its size, and is as slow to walk.

    def _drop(self, number: int) -> None:
        self._words.remove(number, self._texts.pop(number))
        if self._waiting.pop(number, None) is None:
            self._vectors.discard(number)
