"""Conversations as arrays, made once and shared by every run: what each turn shows, searches for, and could save."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import numpy as np

from bearsword.bandits.candidates import tokens_in
from bearsword.bandits.informed import MAX_WORDS
from bearsword.memory.notes import MAX_TEXT, MAX_TITLE
from bearsword.memory.vectors import passages
from bearsword.scheduling.text_features import TEXT_FEATURES, reading_of
from bearsword.support.kernels import Array, record
from bearsword.tasks.conversation.data import IMPLICIT_PREFERENCE, Conversation, Fact, Message, Question
from bearsword.tasks.conversation.items import NoteSource, TalkItem, Units, items_of
from bearsword.tasks.conversation.term_counts import counted_terms

MESSAGE_DAYS = 1 / 1440
"""The time from one message to the next, which is a minute."""
UNPLACED = -1
NO_TEXT = 0

SPAN = record(start=np.int32, end=np.int32)
USER = record(talks=SPAN, items=SPAN)
TALK = record(
    messages=SPAN,  # This and the next two are spans of `items`.
    facts=SPAN,
    questions=SPAN,
    user=np.int32,
    first=np.int32,  # How many messages its user's earlier conversations have. Messages are counted on from there.
    lossy=np.bool_,
    filler=np.bool_,
    day=np.float64,  # When it starts.
)
ITEM = record(
    said=np.int32,  # This and the next are places in `texts`: the turn's text, and the note that it becomes.
    note=np.int32,
    shown=np.int32,  # Its row of `features`.
    holds=SPAN,  # This and the next are spans of `evidence`.
    needs=SPAN,
    last=np.int32,  # The last message that a fact or a question rests on.
    after=np.int32,
    is_turn=np.bool_,
    implicit=np.bool_,
    tokens=np.int32,  # In its text.
    day=np.float64,  # That of its last message.
)
EVIDENCE = record(unit=np.int32, message=np.int32, weight=np.float32)  # A label weighs 1.
TEXT = record(number=np.int32, terms=SPAN, length=np.int32, tokens=np.int32, vectors=SPAN)
WORDS = record(count=np.int16, codes=(np.uint16, (MAX_WORDS,)))

Embed = Callable[[Sequence[str]], Array]


class Corpus(NamedTuple):
    users: Array
    """A conversation without a user is the only one of a user of its own."""
    talks: Array
    """User by user."""
    items: Array
    evidence: Array
    texts: Array
    terms: Array
    """Each text's distinct terms, in the order in which they first occur."""
    features: Array
    words: Array
    """With `features`, a row for each text that a turn shows."""
    vectors: Array


def note_of(source: Message | Fact | Question) -> tuple[str, str]:
    """The title and the text of the note that a message or a fact becomes."""
    time = getattr(source, "time", None)
    title = " ".join(filter(None, [getattr(source, "speaker", ""), time and f"({time})"]))
    return " ".join(title.split())[:MAX_TITLE] or "Fact", source.text[:MAX_TEXT]


def line_of(text: str) -> str:
    """As a line of a prompt, which cannot pass for the end of its section."""
    return " ".join(text.split()).replace("</", "< /")


def tokens_of(title: str, text: str) -> int:
    return tokens_in(f"{title}: {text}")


def build_corpus(
    histories: Sequence[Sequence[Conversation]],
    *,
    exact_facts: bool,
    embed: Embed | None,
    notes: NoteSource | None = None,
    stores: int = 1,
) -> Corpus:
    """`exact_facts` were not drawn out by any real summary, so they are still to lose what one would.

    `stores` users are open at once. Each of them numbers its terms apart, so that one index can hold them all.
    """
    builder, users, talks = _CorpusBuilder(), [], list[tuple[object, ...]]()
    for user, history in enumerate(histories):
        first_talk, first_item, first, day = len(talks), builder.count, 0, 0.0
        for talk, parts in zip(history, items_of(history, notes), strict=True):
            day = _day_of(talk, day)
            spans = [builder.add(part, user % stores, first, day) for part in parts]
            talks.append((*spans, user, first, exact_facts or not talk.facts, talk.filler, day))
            day += len(talk.messages) * MESSAGE_DAYS
            first += len(talk.messages)
        users.append(((first_talk, len(talks)), (first_item, builder.count)))
    return builder.corpus(np.array(users, USER), np.array(talks, TALK), embed)


def _day_of(talk: Conversation, earliest: float) -> float:
    """By the ISO date of its first message. With none, it comes a day after the user's last conversation."""
    with suppress(ValueError):
        return max(
            date.fromisoformat((talk.messages[0].time or "")[:10] if talk.messages else "").toordinal(), earliest
        )
    return earliest + 1


class _CorpusBuilder:
    def __init__(self) -> None:
        self._items: list[tuple[object, ...]] = []
        self._evidence: list[tuple[int, int]] = []
        self._texts: dict[tuple[int, str | None, str], int] = {(0, None, ""): NO_TEXT}
        """By store, title and text. What is said, and so searched for, has no title."""
        self._shown: dict[str, int] = {}

    @property
    def count(self) -> int:
        return len(self._items)

    def add(self, items: list[TalkItem], store: int, first_message: int, day: float) -> tuple[int, int]:
        first, texts = self.count, self._texts
        for item in items:
            source, is_turn = item.source, item.is_turn
            said = texts.setdefault((store, None, source.text), len(texts)) if is_turn else NO_TEXT
            note = texts.setdefault((store, *note_of(source)), len(texts)) if item.is_note else NO_TEXT
            shown = self._shown.setdefault(source.text if is_turn else "", len(self._shown))
            last = item.holds[0][1] if isinstance(source, Message) else source.evidence[-1]
            after = source.after if isinstance(source, Question) and source.after is not None else UNPLACED
            implicit = getattr(source, "category", "") == IMPLICIT_PREFERENCE
            spans = self._span(item.holds), self._span(item.needs)
            size, time = tokens_in(source.text), day + max(last - first_message, 0) * MESSAGE_DAYS
            self._items.append((said, note, shown, *spans, last, after, is_turn, implicit, size, time))
        return first, self.count

    def _span(self, units: Units) -> tuple[int, int]:
        self._evidence += units
        return len(self._evidence) - len(units), len(self._evidence)

    def corpus(self, users: Array, talks: Array, embed: Embed | None) -> Corpus:
        stores = np.array([store for store, _, _ in self._texts], np.int32)
        counts, counted = counted_terms((f"{title or ''} {text}" for _, title, text in self._texts), stores)
        texts, pieces = list[tuple[object, ...]](), list[str]()
        for (_, title, text), (start, end, length) in zip(self._texts, counts.tolist(), strict=True):
            first_piece = len(pieces)
            if embed and text:
                pieces += [text] if title is None else passages(f"{title}\n{text}")
            texts.append((len(texts), (start, end), length, tokens_of(title or "", text), (first_piece, len(pieces))))
        features, words = (
            np.zeros((len(self._shown), len(TEXT_FEATURES)), np.float32),
            np.zeros(len(self._shown), WORDS),
        )
        counts, all_codes = words["count"], words["codes"]
        for row, (values, codes) in enumerate(map(reading_of, self._shown)):
            features[row], counts[row], all_codes[row, : len(codes)] = values, len(codes), codes
        return Corpus(
            users,
            talks,
            np.array(self._items, ITEM),
            np.array([(*unit, 1) for unit in self._evidence], EVIDENCE),
            np.array(texts, TEXT),
            counted,
            features,
            words,
            np.ascontiguousarray(embed(pieces), np.float32) if embed else np.zeros((0, 0), np.float32),
        )
