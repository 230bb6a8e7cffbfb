"""Choosing the notes for a turn, from the store and from what the store does not have yet."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain, filterfalse, islice, zip_longest
from typing import Any

from bearsword.bandits.arms import DEPTHS
from bearsword.integrations.background import logged
from bearsword.integrations.notes import NOTE_CHARACTERS, DatedNote, questions_in, storable
from bearsword.integrations.pending import PendingSearch
from bearsword.integrations.prompt import USER
from bearsword.integrations.turns import Opening
from bearsword.scheduling.live.found import parts_of

FOLLOW_UP_CHARACTERS = 40
_CONTEXT_CHARACTERS = 300
_DEEPER, _DEEPEST = 8, 20_000
_SAME_ANSWERS = 3  # Such as "yes", to different questions.

Search = Callable[[str, str, int], Iterable[Sequence[Any]]]


class Recall:
    """One turn's searches."""

    def __init__(self, opening: Opening, user: str, count: int, clean: Callable[[str], str]) -> None:
        self._user, self._count, self._opening, self._clean = user, count, opening, clean
        text, half = clean(opening.text), NOTE_CHARACTERS // 2
        self._query = text if len(text) <= NOTE_CHARACTERS else f"{text[:half]} {text[-half:]}"
        self._context = ""
        if len(text) <= FOLLOW_UP_CHARACTERS:
            reply = clean(opening.reply)  # Before it is cut, as part of a credential matches no pattern.
            earlier = [*(clean(one.text) for one in opening.history[-1:]), questions_in(reply) or reply]
            self._context = " ".join(one[-_CONTEXT_CHARACTERS:] for one in earlier).strip()

    @property
    def query(self) -> str:
        return self._query

    def from_store(self, search: Search, own_time: float | None) -> list[DatedNote]:
        """A short message may or may not stand alone, so a third of its notes come from a search with its context.

        `own_time` is that of the turn, if the store may already have its message.
        """

        def is_own(note: DatedNote) -> bool:
            return own_time is not None and abs((note.time or 0) - own_time) < 0.01 and self._is_shown(note)

        found = self._searched(search, self._query, is_own)
        if not self._context:
            return found
        related = self._searched(search, f"{self._context} {self._query}", self._is_shown)
        share = max(min(self._count, DEPTHS[-1]) // 3, 1)  # So that the best ten candidates are those of a plain read.
        return _distinct([*_alternated(found, related[:share]), *related[share:]], self._count)

    def parsed(self, rows: Iterable[Sequence[Any]]) -> list[DatedNote]:
        return list(map(_note, rows))

    def everything(self, listed: list[DatedNote], pending: Sequence[DatedNote]) -> list[DatedNote]:
        """All that the store has listed or is yet to take, but for what the prompt shows already."""
        notes = {(note.text, round(note.time or 0.0)): note for note in [*listed, *pending]}
        return sorted(filterfalse(self._is_shown, notes.values()), key=lambda note: note.time or 0.0)

    def with_pending(
        self, found: list[DatedNote], pending: Sequence[DatedNote], search: PendingSearch
    ) -> list[DatedNote]:
        """Pending notes can be searched by words only. Those that share none take any places that are left."""
        if not (pending := [note for note in pending if not self._is_shown(note)]):
            return found
        ranked = search.matches(self._user, [note.text for note in pending], (self._query, self._context))
        matches = _distinct((pending[place] for place in ranked), self._count)
        return _distinct([*_alternated(matches, found), *reversed(pending)], self._count)

    def _is_shown(self, note: DatedNote) -> bool:
        """Masking a whole conversation is slow, and most messages are saved just as they were sent."""
        return (words := note.words) in self._messages or words in self._masked_messages

    @cached_property
    def _messages(self) -> set[str]:
        return {one.text for one in self._opening.talk if one.role == USER}

    @cached_property
    def _masked_messages(self) -> set[str]:
        return set(map(self._clean, self._messages))

    def _searched(self, search: Search, query: str, is_left_out: Callable[[DatedNote], bool]) -> list[DatedNote]:
        """Where repeats fill the results, it looks deeper."""

        def search_for(depth: int) -> tuple[list[DatedNote], bool]:
            rows = list(islice(search(self._user, query, depth), depth))
            notes = _distinct(filterfalse(is_left_out, map(_note, rows)), self._count)
            return notes, len(notes) < self._count and len(rows) == depth < _DEEPEST

        notes, has_more = search_for(depth := 2 * self._count) if query else ([], False)
        with logged("The store failed to search past the repeats of a note."):
            while has_more:
                notes, has_more = search_for(depth := depth * _DEEPER)
        return notes


def _note(row: Sequence[Any]) -> DatedNote:
    text, score, time = parts_of(row)
    return DatedNote.parsed(storable(text[:NOTE_CHARACTERS]), time, str(row[0]), score)


def _distinct(notes: Iterable[DatedNote], count: int) -> list[DatedNote]:
    """The first `count`. Of a note's repeats, the newest stays, with the place and the score of the first."""
    kept, answers = dict[str, DatedNote](), dict[str, int]()
    for note in notes:
        if (key := _plain(note.text)) in kept:
            kept[key] = max(kept[key], note, key=lambda one: one.time or 0.0)._replace(score=kept[key].score)
        elif len(kept) == count:
            break
        else:
            answer = key if (words := note.words) == note.text else _plain(words)
            answers[answer] = answers.get(answer, 0) + 1
            if answers[answer] <= _SAME_ANSWERS:
                kept[key] = note
    return list(kept.values())


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(" .!。！")


def _alternated(first: Iterable[DatedNote], second: Iterable[DatedNote]) -> Iterable[DatedNote]:
    return filter(None, chain.from_iterable(zip_longest(first, second)))
