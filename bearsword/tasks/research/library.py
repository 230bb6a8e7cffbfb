"""The passages that a report may cite, and their search by words, by meaning or by both. Threads can share one."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from threading import Lock
from typing import get_args

import numpy as np

from bearsword.agents.llm.agent import Agent
from bearsword.memory.embedders import Vectors
from bearsword.memory.ranking import FUSION_DEPTH, cosines, fuse
from bearsword.memory.search import By, Searcher
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError, suggest
from bearsword.tasks.research.documents import Passage, as_shown, passages_in
from bearsword.tasks.research.index import PassageIndex
from bearsword.tasks.research.web.pages import Page


class PassageLibrary:
    def __init__(self, passages: Sequence[Passage], by: str = "words", vectors: Path | None = None) -> None:
        """`vectors` is a file for the passages' embeddings."""
        if by not in get_args(By):
            raise UserError(f"There is no search by {by!r}. {suggest(by, get_args(By))}")
        self.passages = list(passages)
        self.by = by
        self._vector_file = vectors
        self._lock = Lock()
        self._index: PassageIndex | None = None
        self._vectors: Vectors | None = None
        self._extended: PassageLibrary | None = None

    def with_pages(self, pages: Sequence[Page]) -> "PassageLibrary":
        """A run has one set of pages, so every caller gets the same library, and shares its indexes."""
        with self._lock:
            if self._extended is None:
                passages = list(self.passages)
                for page in pages:
                    passages += as_shown(passages_in(page.address, page.parts, len(passages) + 1))
                if not passages:
                    raise UserError("No page could be fetched. Move the run's folder away to try again.")
                self._extended = PassageLibrary(passages, self.by, self._vector_file)
            return self._extended

    def search(self, agent: Agent, query: str, count: int) -> list[Passage]:
        """A search that embeds goes on the agent's tape, so that a replay needs no embedder."""
        if self.by == "words":
            numbers = self._by_words(query, count)
        else:
            numbers = agent.once("search", {"query": query, "count": count}, lambda: self._ranked(agent, query, count))
        return [self.passages[number - 1] for number in numbers]

    def _ranked(self, agent: Agent, query: str, count: int) -> list[int]:
        scores = cosines(self._embedded(agent), agent.search.vectors([query])[0])
        nearest = (np.argsort(-scores, kind="stable")[:FUSION_DEPTH] + 1).tolist()
        return fuse([nearest, self._by_words(query, FUSION_DEPTH) if self.by == "both" else []], count)

    def _by_words(self, query: str, count: int) -> list[int]:
        with self._lock:
            self._index = self._index or PassageIndex(self.passages)
            return [passage.number for passage in self._index.search(query, count)]

    def _embedded(self, agent: Agent) -> Vectors:
        """The first agent to ask embeds for all. The file spares a resumed run from doing so again."""
        with self._lock:
            if self._vectors is None:
                with closing(NoteStore(self._vector_file)) as store:
                    searcher = Searcher(store, agent.embed, agent.settings.embedder_name)
                    self._vectors = searcher.vectors([passage.text for passage in self.passages])
            return self._vectors
