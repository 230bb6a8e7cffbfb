"""The conversations that a scenario plays, with their arrays, made once in a process."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from threading import Lock

from bearsword.bandits.informed import Vocabulary
from bearsword.memory import embedders
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.scheduling.explaining import vocabulary_of
from bearsword.support.kernel_cache import cache_folder
from bearsword.support.kernels import Array
from bearsword.tasks.conversation.corpus import Corpus, build_corpus
from bearsword.tasks.conversation.data import TURNS, Conversation, Dataset, Half, load

BATCH = 128
"""Conversations are generated this many at a time."""
MOST_GENERATED_TURNS = 40 * BATCH * TURNS

_NAMING_TEXTS = 10_000
_building = Lock()


@dataclass(frozen=True)
class ConversationLibrary:
    conversations: Sequence[Conversation]
    corpus: Corpus
    batch: int

    @cached_property
    def vocabulary(self) -> Vocabulary:
        texts = (
            turn.text
            for talk in self.conversations[:BATCH]
            for turns in (talk.questions, talk.messages)
            for turn in turns
        )
        return vocabulary_of(islice(texts, _NAMING_TEXTS))


def generated_library(half: Half | None, turns: int | None, embedder: str | None) -> ConversationLibrary:
    with _building:
        return _generated(half, math.ceil((turns or 1) / (BATCH * TURNS)), embedder)


def library_of(dataset: Dataset, embedder: str | None) -> ConversationLibrary:
    with _building:
        return _loaded(dataset, embedder)


@lru_cache(4)
def _generated(half: Half | None, batches: int, embedder: str | None) -> ConversationLibrary:
    conversations = load(None, half, count=batches * BATCH).conversations
    return ConversationLibrary(conversations, _corpus(conversations, embedder, exact_facts=True), BATCH)


@lru_cache(4)
def _loaded(dataset: Dataset, embedder: str | None) -> ConversationLibrary:
    conversations = dataset.conversations
    return ConversationLibrary(conversations, _corpus(conversations, embedder, exact_facts=False), len(conversations))


def _corpus(conversations: Sequence[Conversation], embedder: str | None, *, exact_facts: bool) -> Corpus:
    def embed(texts: Sequence[str]) -> Array:
        # A model's vectors are slow to make, so they are kept, under hashes of their texts.
        with closing(NoteStore(None if embedder == "hashed" else cache_folder() / "vectors.db")) as store:
            return Searcher(store, embedders.BUILT_IN[str(embedder)]).vectors(texts)

    return build_corpus(conversations, exact_facts=exact_facts, embed=embed if embedder else None)
