"""A searcher whose results go on a tape, so that a replay needs no index, and outlives changes to the searches."""

from collections.abc import Callable, Iterable
from typing import Any

from pydantic import TypeAdapter

from bearsword.memory.embedders import Embedder
from bearsword.memory.search import By, Hit, Searcher
from bearsword.memory.store import NoteStore

_HITS = TypeAdapter(list[Hit])
_SCORES = TypeAdapter(list[tuple[str, float]])


class TapedSearcher(Searcher):
    def __init__(self, store: NoteStore, embedder: Embedder, embedder_name: str, search: Callable[..., Any]) -> None:
        """`search` takes the name of one of `Searcher`'s methods and its arguments, and may answer in JSON values."""
        super().__init__(store, embedder, embedder_name)
        self._search = search

    def words(self, query: str, count: int = 10) -> list[Hit]:
        return _HITS.validate_python(self._search("words", query, count))

    def semantic(self, query: str, count: int = 5) -> list[Hit]:
        return _HITS.validate_python(self._search("semantic", query, count))

    def ranked(self, text: str, count: int = 10, by: By = "words") -> list[Hit]:
        return _HITS.validate_python(self._search("ranked", text, count, by))

    def tagged(self, keyword: str, query: str, count: int = 5) -> list[Hit]:
        return _HITS.validate_python(self._search("tagged", keyword, query, count))

    def keywords(self, thought: str, count: int = 10) -> list[tuple[str, float]]:
        return _SCORES.validate_python(self._search("keywords", thought, count))

    def spread(self, ids: Iterable[int] | None = None) -> float:
        return float(self._search("spread", None if ids is None else list(ids)))
