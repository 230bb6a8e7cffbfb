"""The conversations that a scenario plays, with their arrays, made once in a process."""

import math
from bisect import bisect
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
from bearsword.tasks.conversation.data import (
    TURNS,
    Conversation,
    Dataset,
    Half,
    Question,
    generate_user,
    histories,
    load,
    numbers_in,
)
from bearsword.tasks.conversation.items import NoteSource, summary_of
from bearsword.tasks.conversation.replies import Pairs, pairs_in

BATCH = 128
"""Conversations without users are generated this many at a time."""
MOST_GENERATED_TURNS = 40 * BATCH * TURNS
USERS_AT_ONCE = 24
"""Generated users interleave in batches of this many."""
MOST_USERS = 50 * USERS_AT_ONCE
"""A run that outlasts them meets them again, with empty stores."""

_NAMING_TEXTS = 10_000
_building = Lock()


@dataclass(frozen=True)
class ConversationLibrary:
    histories: Sequence[Sequence[Conversation]]
    """Each user's conversations."""
    corpus: Corpus
    batch: int
    """How many users are shuffled together."""
    notes: NoteSource | None
    """None for data without users."""

    @property
    def stores(self) -> int:
        return self.batch if self.notes else 1

    @cached_property
    def conversations(self) -> list[Conversation]:
        return [talk for history in self.histories for talk in history]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        texts = (
            turn.text
            for talk in self.conversations[:BATCH]
            for turn in sorted(talk.turns, key=lambda turn: not isinstance(turn, Question))
        )
        return vocabulary_of(islice(texts, _NAMING_TEXTS))

    @cached_property
    def pairs(self) -> Pairs:
        return pairs_in(self.conversations, self.notes)

    def place_of(self, item: int) -> tuple[Conversation, int]:
        """An item's conversation, and its place among that one's messages, facts and questions."""
        starts = self.corpus.talks["messages"]["start"]
        number = bisect(starts, item) - 1
        return self.conversations[number], item - int(starts[number])

    def text_of(self, item: int) -> str:
        return self._texts[item]

    @cached_property
    def _texts(self) -> list[str]:
        parts = ((talk.messages, summary_of(talk, self.notes), talk.questions) for talk in self.conversations)
        return [source.text for talk in parts for part in talk for source in part]


def generated_library(
    half: Half | None, turns: int | None, embedder: str | None, notes: NoteSource | None
) -> ConversationLibrary:
    with _building:
        if notes:
            return _generated_users(half, _users_for(half, turns or 1), embedder, notes)
        return _generated(half, math.ceil((turns or 1) / (BATCH * TURNS)), embedder)


def library_of(dataset: Dataset, embedder: str | None, notes: NoteSource | None) -> ConversationLibrary:
    with _building:
        return _loaded(dataset, embedder, notes)


def library_of_users(users: list[list[Conversation]]) -> ConversationLibrary:
    """With their messages as notes. It is not kept."""
    return _library(users, len(users), None, "messages", exact_facts=False)


@lru_cache(4)
def _generated(half: Half | None, batches: int, embedder: str | None) -> ConversationLibrary:
    return _library(
        histories(load(None, half, count=batches * BATCH).conversations), BATCH, embedder, None, exact_facts=True
    )


@lru_cache(4)
def _generated_users(half: Half | None, count: int, embedder: str | None, notes: NoteSource) -> ConversationLibrary:
    return _library([_user(half, number) for number in range(count)], USERS_AT_ONCE, embedder, notes, exact_facts=True)


@lru_cache(MOST_USERS)
def _user(half: Half | None, number: int) -> list[Conversation]:
    return generate_user(0, numbers_in(half, MOST_USERS)[number])


def _users_for(half: Half | None, turns: int) -> int:
    """Whole batches, enough for this many turns."""
    count = 0
    while count % USERS_AT_ONCE or (turns > 0 and count < MOST_USERS):
        turns -= sum(len(talk.messages) // 2 for talk in _user(half, count))
        count += 1
    return count


@lru_cache(4)
def _loaded(dataset: Dataset, embedder: str | None, notes: NoteSource | None) -> ConversationLibrary:
    users = histories(dataset.conversations)
    return _library(users, len(users), embedder, notes, exact_facts=False)


def _library(
    users: list[list[Conversation]], batch: int, embedder: str | None, notes: NoteSource | None, *, exact_facts: bool
) -> ConversationLibrary:
    def embed(texts: Sequence[str]) -> Array:
        # A model's vectors are slow to make, so they are kept, under hashes of their texts.
        with closing(NoteStore(None if embedder == "hashed" else cache_folder() / "vectors.db")) as store:
            return Searcher(store, embedders.BUILT_IN[str(embedder)]).vectors(texts)

    stores = batch if notes else 1
    corpus = build_corpus(users, exact_facts=exact_facts, embed=embed if embedder else None, notes=notes, stores=stores)
    return ConversationLibrary(users, corpus, batch, notes)
