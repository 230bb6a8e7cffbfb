"""A turn's text as numbers: its length, whether it ends in a question mark, and which words it holds.

Words are hashed, so no vocabulary is needed and no text is kept: into a few buckets for the features, and into finer
codes for an informed learner. Each letter of a script such as
Japanese, which has no spaces, counts as a word.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from bearsword.bandits.features import COUNT_CAP
from bearsword.bandits.informed import MAX_WORDS, WORD_CODES
from bearsword.support.kernels import Array

WORD_BUCKETS = 64
TEXT_FEATURES = ("text_length", "question_mark", *(f"word_{bucket}" for bucket in range(WORD_BUCKETS)))

_READ_CHARACTERS = 2000  # Of a longer text, its start and its end, where the request usually stands.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]|[^\W\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]+")
_AFTER_A_MARK = " \t\r\n\"'”’»)]」"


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
    text = _plain(text)
    codes, values = list(map(code_of, _WORD.findall(text))), np.zeros(len(TEXT_FEATURES), np.float32)
    values[0], values[1] = min(len(codes), COUNT_CAP) / COUNT_CAP, text.rstrip(_AFTER_A_MARK).endswith(("?", "؟"))
    others = set(codes)
    values.put([2 + code % WORD_BUCKETS for code in others], 1.0)
    if len(others) > MAX_WORDS:
        others = {*codes[: MAX_WORDS // 2], *codes[-MAX_WORDS // 2 :]}
    return Reading(values, np.array([*codes[:1], *sorted(others.difference(codes[:1]))], np.uint16))


def words_of(text: str) -> list[str]:
    return _WORD.findall(_plain(text))


@lru_cache(65_536)
def code_of(word: str) -> int:
    return crc32(word.encode(errors="replace")) % WORD_CODES


def _plain(text: str) -> str:
    if len(text) > _READ_CHARACTERS:
        text = f"{text[: _READ_CHARACTERS // 2]} {text[-_READ_CHARACTERS // 2 :]}"
    return unicodedata.normalize("NFKC", text).casefold()
