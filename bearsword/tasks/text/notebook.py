"""The notes that bearsword itself writes and reads for a player, ranked by BM25 as `memory.ranking` ranks them.

They are not in the agent's `NoteStore`, where one write takes several times as long as a whole turn does here.
"""

from functools import lru_cache
from zlib import crc32

import numpy as np

from bearsword.memory.ranking import rarity, term_score, terms
from bearsword.support.kernels import Array, entry, kernel, record

_BUCKETS = 1024
_NOTE = record(length=np.int64, first_turn=np.int64, score=np.float64)
_POSTING = record(term=np.int64, note=np.int32, mentions=np.int32, previous=np.int32)
"""That a note holds a term. Those of one bucket form a linked list, which ends at -1."""


class Notebook:
    def __init__(self) -> None:
        self._notes, self._postings = np.zeros(64, _NOTE), np.zeros(1024, _POSTING)
        self._heads, self._found = np.zeros(_BUCKETS, np.int32), np.zeros(64, np.int64)
        self.texts: list[str] = []
        self.written: list[int] = []
        """The turn on which each was last written."""
        self._numbers: dict[str, int] = {}
        self._posted = -1
        self.clear()

    def clear(self) -> None:
        if self._posted:
            self._heads.fill(-1)
        self.texts, self.written, self._numbers, self._posted = [], [], {}, 0

    def write(self, parts: list[str], turn: int, first_turn: int) -> bool:
        """Save what was seen from `first_turn` on, and return whether the note is new. A repeat renews the old one."""
        text = "\n".join(parts)
        number = self._numbers.setdefault(text, len(self.texts))
        if is_new := number == len(self.texts):
            codes = b"".join(map(_codes, parts))
            if number == len(self._notes):
                self._notes = np.resize(self._notes, 2 * number)
            if (room := self._posted + len(codes) // 4) > len(self._postings):
                self._postings = np.resize(self._postings, 2 * room)
            self._posted = _add(self._notes, self._postings, self._heads, self._posted, number, first_turn, codes)
            self.texts.append(text)
            self.written.append(turn)
        else:
            self._notes["first_turn"][number], self.written[number] = first_turn, turn
        return is_new

    def search(self, query: str, count: int, before: int) -> list[int]:
        """The numbers of the best notes, best first, among those that began `before` a turn. Ties go to the newer."""
        if not self.texts:
            return []
        notes, found = self._notes, self._found
        size = _search(notes, self._postings, self._heads, len(self.texts), _codes(query), before, found, count)
        numbers: list[int] = found[:size].tolist()
        return numbers


@lru_cache(4096)
def _codes(text: str) -> bytes:
    """Four bytes for each term. Bytes are quicker to join than arrays."""
    return b"".join(map(_codes_of_word, text.split()))


@lru_cache(1 << 16)
def _codes_of_word(word: str) -> bytes:
    return b"".join(crc32(term.encode()).to_bytes(4) for term in terms(word))


@kernel
def _term(codes: bytes, place: int) -> int:
    term = 0
    for at in range(4 * place, 4 * place + 4):
        term = term << 8 | codes[at]
    return term


@entry
def _add(notes: Array, postings: Array, heads: Array, posted: int, number: int, first_turn: int, codes: bytes) -> int:
    notes[number].length, notes[number].first_turn, first = len(codes) // 4, first_turn, posted
    for place in range(len(codes) // 4):
        term = _term(codes, place)
        at = heads[term % _BUCKETS]
        while at >= first and postings[at].term != term:
            at = postings[at].previous
        if at < first:
            at, posting = posted, postings[posted]
            posting.term, posting.note, posting.mentions, posting.previous = term, number, 0, heads[term % _BUCKETS]
            heads[term % _BUCKETS], posted = at, posted + 1
        postings[at].mentions += 1
    return posted


@entry
def _search(
    notes: Array, postings: Array, heads: Array, size: int, codes: bytes, before: int, found: Array, count: int
) -> int:
    total = 0
    for number in range(size):
        notes[number].score, total = 0.0, total + notes[number].length
    for place in range(len(codes) // 4):
        if _is_first(codes, place):
            _score(notes, postings, heads, size, _term(codes, place), total / size)
    kept = 0
    for number in range(size):
        if notes[number].first_turn < before:
            kept = _rank(notes, number, found, kept, count)
    return kept


@kernel
def _is_first(codes: bytes, place: int) -> bool:
    earlier, term = 0, _term(codes, place)
    while _term(codes, earlier) != term:
        earlier += 1
    return earlier == place


@kernel
def _score(notes: Array, postings: Array, heads: Array, size: int, term: int, mean_length: float) -> None:
    holders, at = 0, heads[term % _BUCKETS]
    while at >= 0:
        holders, at = holders + (postings[at].term == term), postings[at].previous
    weight, at = rarity(size, holders), heads[term % _BUCKETS]
    while at >= 0:
        if postings[at].term == term:
            note = notes[postings[at].note]
            note.score += term_score(weight, postings[at].mentions, note.length, mean_length)
        at = postings[at].previous


@kernel
def _rank(notes: Array, number: int, found: Array, kept: int, count: int) -> int:
    """Insert a note among the `kept` best, and return how many there now are."""
    place, note = kept, notes[number]
    while place and (note.score, note.first_turn) >= (
        notes[found[place - 1]].score,
        notes[found[place - 1]].first_turn,
    ):
        found[place] = found[place - 1]
        place -= 1
    found[place] = number
    return min(kept + 1, count)
