"""A turn's text as numbers: its length, whether it ends in a question mark, and which words it holds.

Words are hashed, so no vocabulary is needed and no text is kept: into a few buckets for the features, and into finer
codes for an informed learner. Each letter of a script such as Japanese, which has no spaces, counts as a word.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from bearsword.bandits.features import COUNT_CAP
from bearsword.bandits.informed import MAX_WORDS, WORD_CODES
from bearsword.support.kernels import Array, entry, inline, kernel, whole

WORD_BUCKETS = 64
TEXT_FEATURES = ("text_length", "question_mark", *(f"word_{bucket}" for bucket in range(WORD_BUCKETS)))
CODES_ROOM = MAX_WORDS + 1  # One more, to find that there are too many.

_READ_CHARACTERS = 2000  # Of a longer text, its start and its end, where the request usually stands.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]|[^\W\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]+")
_AFTER_A_MARK = " \t\r\n\"'”’»)]」"
_ALL_ONES = 0xFFFFFFFF
_CRC_TABLE = np.array([crc32(bytes([byte]), _ALL_ONES) ^ _ALL_ONES for byte in range(256)], np.int64)
_IN_A_WORD = np.array([byte > 127 or bool(_WORD.match(chr(byte))) for byte in range(256)])


class Reading(NamedTuple):
    """The arrays are shared, and must not be changed."""

    features: Array
    """The values of `TEXT_FEATURES`."""
    codes: Array
    """That of the opening word, and then the others' once each, sorted so that they keep no order."""


def text_features(text: str) -> Array:
    """
    >>> text_features("Where do I live? ")[:2].tolist()
    [0.125, 1.0]
    """
    return reading_of(text).features


def word_codes(text: str) -> Array:
    return reading_of(text).codes


@lru_cache(4096)
def reading_of(text: str) -> Reading:
    features, codes = np.zeros(len(TEXT_FEATURES), np.float32), np.zeros(CODES_ROOM, np.uint16)
    return Reading(features, codes[: _read_letters(*letters_of(text), features, codes)])


def letters_of(text: str) -> tuple[bytes, bool]:
    """The text as `read_letters` takes it, and whether it ends in a question mark."""
    text = _plain(text)
    letters = text if text.isascii() else " ".join(_WORD.findall(text))
    return letters.encode(errors="replace"), text.rstrip(_AFTER_A_MARK).endswith(("?", "؟"))


def words_of(text: str) -> list[str]:
    return _WORD.findall(_plain(text))


def code_of(word: str) -> int:
    return crc32(word.encode(errors="replace")) % WORD_CODES


def _plain(text: str) -> str:
    if len(text) > _READ_CHARACTERS:
        text = f"{text[: _READ_CHARACTERS // 2]} {text[-_READ_CHARACTERS // 2 :]}"
    return unicodedata.normalize("NFKC", text).casefold()


@kernel
def read_letters(letters: bytes, asks: bool, features: Array, codes: Array) -> int:
    """Fill `features`, which start as zeros, and `codes`. Return how many codes there are."""
    words, count = _gather(letters, 0, 0, features, codes)
    if count > MAX_WORDS:
        count = _gather(letters, MAX_WORDS // 2, words - MAX_WORDS // 2, features, codes)[1]
    features[0], features[1] = min(words, COUNT_CAP) / COUNT_CAP, 1.0 if asks else 0.0
    return count


_read_letters = entry(read_letters)


@kernel
def _gather(letters: bytes, skip_from: int, skip_to: int, features: Array, codes: Array) -> tuple[int, int]:
    """Work out `code_of` each word. Return the count of words, and of the codes of those that are not skipped."""
    words = count = at = 0
    while at < len(letters):
        start, checksum = at, _ALL_ONES
        while at < len(letters) and _IN_A_WORD[letters[at]]:
            checksum = _CRC_TABLE[(checksum ^ whole(letters[at])) & 0xFF] ^ (checksum >> 8)
            at += 1
        if at > start:
            code = (checksum ^ _ALL_ONES) % WORD_CODES
            features[2 + code % WORD_BUCKETS] = 1.0
            if count <= MAX_WORDS and not skip_from <= words < skip_to:
                count = _insert(code, codes, count)
            words += 1
        at += 1
    return words, count


@inline
def _insert(code: int, codes: Array, count: int) -> int:
    """The first code stays first, and the rest are kept in order."""
    for place in range(count):
        if codes[place] == code:
            return count
    place = count
    while place > 1 and codes[place - 1] > code:
        codes[place] = codes[place - 1]
        place -= 1
    codes[place] = code
    return count + 1
