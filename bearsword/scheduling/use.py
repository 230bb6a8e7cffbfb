"""The measure of use: a reply *uses* a note if it repeats a word pair of it that the conversation had not said.

A pair is two long words in a row, small ones aside, so that it is rare in any language and no list of words is needed.
Words are cut to their first letters, which drops most endings. In a script without spaces, it is four letters in a row.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from bearsword.bandits.candidates import Use
from bearsword.support.kernels import Array, entry, inline, kernel, whole

MAX_CHARACTERS = 20_000
"""Of a longer text, only the start counts."""
LONG_WORD, STEM = 4, 6

_GAP, _LETTER, _SYLLABLE, _DIGIT, _UNSPACED = range(5)
_WEIGHTS = (0, 1, 2, LONG_WORD, 0)  # Towards a word's length. Any number is a long word.
_RUN = 4
_MIX, _MASK = 0x01000193, 0xFFFFFFFF
NO_PAIRS = np.zeros(0, np.uint32)


def uses(reply: str, notes: Sequence[str], said: Iterable[str] = ()) -> list[Use]:
    """Whether the reply uses each note. That is unknown for one with no pair beyond what had been `said`.

    >>> notes = ["My sister Ingrid keeps bees", "I prefer green tea", "Hello there, good morning"]
    >>> [use.name for use in uses("Since Ingrid keeps bees, buy a hive.", notes, ["Hello there! Good morning."])]
    ['USED', 'UNUSED', 'UNKNOWN']
    """
    return uses_of(reply, unsaid_pairs(notes, said))


def unsaid_pairs(notes: Sequence[str], said: Iterable[str]) -> bytes:
    """All that a later reply is judged by: the count of notes, each one's count of pairs, and then the pairs."""
    known = pairs_of(*said) if notes else NO_PAIRS
    pairs = [without(pairs_of(note), known) for note in notes]
    return np.concatenate([np.array([len(pairs), *map(len, pairs)], np.uint32), *pairs]).tobytes()


def uses_of(reply: str, unsaid: bytes) -> list[Use]:
    replied = pairs_of(reply.rpartition("</think>")[2])  # Some models reason first, and go through every note.
    numbers = np.frombuffer(bytearray(unsaid), np.uint32)
    ends = accumulate(numbers[1 : 1 + numbers[0]].tolist(), initial=1 + int(numbers[0]))
    return [Use(_use_of(numbers[start:end], replied)) for start, end in pairwise(ends)]


def pairs_of(*texts: str) -> Array:
    """32-bit hashes, sorted."""
    plain = "\0".join([unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).casefold() for text in texts])
    letters = np.frombuffer(plain.encode("utf-32-le", "replace"), np.uint32)
    pairs = np.empty(len(letters), np.uint32)
    pairs = pairs[: _find_pairs(letters, _classes(), pairs)].copy()
    pairs.sort()
    return pairs


def without(pairs: Array, others: Array) -> Array:
    """Both are sorted, and so is the result, which has no repeats."""
    left = np.empty_like(pairs)
    return left[: _without(pairs, others, left)]


@kernel
def use_of(note: Array, reply: Array) -> int:
    """Both are sorted pairs, and one of them is without those that had been said."""
    at = 0
    for pair in note:
        while at < len(reply) and reply[at] < pair:
            at += 1
        if at < len(reply) and reply[at] == pair:
            return Use.USED.value
    return Use.UNUSED.value if len(note) else Use.UNKNOWN.value


_use_of = entry(use_of)


@entry
def _without(pairs: Array, others: Array, left: Array) -> int:
    at = count = 0
    for pair in pairs:
        while at < len(others) and others[at] < pair:
            at += 1
        if (at == len(others) or others[at] != pair) and (count == 0 or left[count - 1] != pair):
            left[count] = pair
            count += 1
    return count


@cache
def _classes() -> Array:
    """Of each character of the basic plane."""
    kinds = [unicodedata.category(chr(code))[0] for code in range(0x10000)]
    classes = np.array([_DIGIT if kind == "N" else _LETTER * (kind in "LM") for kind in kinds], np.uint8)
    classes[0xAC00:0xD7A4] = _SYLLABLE
    for start, end in ((0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3040, 0x3100), (0x3400, 0xA000)):
        classes[start:end][classes[start:end] == _LETTER] = _UNSPACED
    classes[0x3040:0x30A0] = _GAP  # Hiragana spell the small words and the endings.
    return classes


@inline
def _mixed(hashed: int, code: int) -> int:
    return ((hashed ^ code ^ (hashed >> 15)) * _MIX) & _MASK


@entry
def _find_pairs(letters: Array, classes: Array, pairs: Array) -> int:
    """Return how many there are. A NUL parts one text from the next."""
    count = word = length = weight = previous = run = recent = 0
    for at in range(len(letters) + 1):
        code = whole(letters[at]) if at < len(letters) else 0
        kind = whole(classes[code]) if code < len(classes) else _GAP
        if _WEIGHTS[kind]:
            word = _mixed(word, code) if length < STEM else word
            length, weight = length + 1, weight + _WEIGHTS[kind]
            continue
        if weight >= LONG_WORD:
            if previous:
                pairs[count] = _mixed(_mixed(previous, 1), word)
                count += 1
            previous = word
        word = length = weight = 0
        if kind == _UNSPACED:
            run, recent = run + 1, (recent << 15 | code & 0x7FFF) & (2 ** (15 * _RUN) - 1)
            if run >= _RUN:
                pairs[count] = _mixed(_mixed(_mixed(0, recent >> 30), 1), recent & (2**30 - 1))
                count += 1
        elif code == 0:
            previous = run = 0
    return count
