"""Conversations as arrays, made once and shared by every run: what each turn shows, searches for, and could save."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bearsword.bandits.informed import MAX_WORDS
from bearsword.memory.notes import MAX_TEXT, MAX_TITLE
from bearsword.memory.ranking import terms
from bearsword.memory.vectors import passages
from bearsword.scheduling.text_features import TEXT_FEATURES, reading_of
from bearsword.support.kernels import Array, record
from bearsword.tasks.conversation.data import Conversation, Fact, Message

CHARACTERS_A_TOKEN = 4
UNPLACED = -1

SPAN = record(start=np.int32, end=np.int32)
# Spans of `items`. A summary's facts are in the order of their last evidence.
TALK = record(messages=SPAN, facts=SPAN, questions=SPAN, lossy=np.bool_)
ITEM = record(
    said=np.int32,  # This and the next are places in `texts`: the turn's text, and the note that it becomes.
    note=np.int32,
    shown=np.int32,  # Its row of `features`.
    evidence=SPAN,  # The messages that it needs or holds, counted from the first of its conversation.
    after=np.int32,
)
TEXT = record(terms=SPAN, length=np.int32, tokens=np.int32, vectors=SPAN)
TERM = record(term=np.int32, mentions=np.int32)
WORDS = record(count=np.int16, codes=(np.uint16, (MAX_WORDS,)))

Embed = Callable[[Sequence[str]], Array]


class Corpus(NamedTuple):
    talks: Array
    items: Array
    evidence: Array
    texts: Array
    terms: Array
    """Each text's distinct terms, in the order in which they first occur."""
    features: Array
    words: Array
    """With `features`, a row for each text that a turn shows."""
    vectors: Array


def note_of(source: Message | Fact) -> tuple[str, str]:
    """The title and the text of the note that a message or a fact becomes."""
    title = " ".join(filter(None, [getattr(source, "speaker", ""), source.time and f"({source.time})"]))
    return " ".join(title.split())[:MAX_TITLE] or "Fact", source.text[:MAX_TEXT]


def line_of(text: str) -> str:
    """As a line of a prompt, which cannot pass for the end of its section."""
    return " ".join(text.split()).replace("</", "< /")


def tokens_of(title: str, text: str) -> int:
    return math.ceil((len(title) + len(text) + 2) / CHARACTERS_A_TOKEN)


def summary_of(conversation: Conversation) -> list[tuple[Message | Fact, tuple[int, ...]]]:
    """All that summaries could save, each with its evidence. Where the data has no facts, that is the messages."""
    if conversation.facts:
        return [(fact, fact.evidence) for fact in sorted(conversation.facts, key=lambda fact: fact.evidence[-1])]
    return [(message, (index,)) for index, message in enumerate(conversation.messages)]


def build_corpus(conversations: Sequence[Conversation], *, exact_facts: bool, embed: Embed | None) -> Corpus:
    """`exact_facts` were not drawn out by any real summary, so they are still to lose what one would."""
    builder = _CorpusBuilder()
    talks = []
    for talk in conversations:
        messages = builder.add([(one.text, note_of(one), (index,), None) for index, one in enumerate(talk.messages)])
        facts = builder.add([(None, note_of(source), evidence, None) for source, evidence in summary_of(talk)])
        questions = builder.add([(one.text, None, one.evidence, one.after) for one in talk.questions])
        talks.append((messages, facts, questions, exact_facts or not talk.facts))
    return builder.corpus(np.array(talks, TALK), embed)


_terms = lru_cache(1 << 16)(terms)  # A message's note and its search have their words in common.


class _CorpusBuilder:
    def __init__(self) -> None:
        self._items: list[tuple[object, ...]] = []
        self._evidence: list[int] = []
        self._texts: dict[tuple[str | None, str], int] = {}
        """By title and text. What is said, and so searched for, has no title."""
        self._shown: dict[str, int] = {}

    def add(
        self, items: list[tuple[str | None, tuple[str, str] | None, tuple[int, ...], int | None]]
    ) -> tuple[int, int]:
        first, texts = len(self._items), self._texts
        for said, note, evidence, after in items:
            places = [texts.setdefault(text, len(texts)) if text else 0 for text in (said and (None, said), note)]
            shown = self._shown.setdefault(said or "", len(self._shown))
            span = len(self._evidence), len(self._evidence) + len(evidence)
            self._evidence += evidence
            self._items.append((*places, shown, span, UNPLACED if after is None else after))
        return first, len(self._items)

    def corpus(self, talks: Array, embed: Embed | None) -> Corpus:
        vocabulary: dict[str, int] = {}
        texts, counted, pieces = [], list[tuple[int, int]](), list[str]()
        for title, text in self._texts:
            found, first_term, first_piece = [*_terms(title or ""), *_terms(text)], len(counted), len(pieces)
            counted += [(vocabulary.setdefault(term, len(vocabulary)), count) for term, count in Counter(found).items()]
            if embed:
                pieces += [text] if title is None else passages(f"{title}\n{text}")
            spans = (first_term, len(counted)), (first_piece, len(pieces))
            texts.append((spans[0], len(found), tokens_of(title or "", text), spans[1]))
        features, words = (
            np.zeros((len(self._shown), len(TEXT_FEATURES)), np.float32),
            np.zeros(len(self._shown), WORDS),
        )
        counts, all_codes = words["count"], words["codes"]
        for row, (values, codes) in enumerate(map(reading_of, self._shown)):
            features[row], counts[row], all_codes[row, : len(codes)] = values, len(codes), codes
        return Corpus(
            talks,
            np.array(self._items, ITEM),
            np.array(self._evidence, np.int32),
            np.array(texts, TEXT),
            np.array(counted, TERM),
            features,
            words,
            np.ascontiguousarray(embed(pieces), np.float32) if embed else np.zeros((0, 0), np.float32),
        )
