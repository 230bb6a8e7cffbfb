"""A turn's text as numbers: its length, whether it ends in a question mark, and which words it holds.

Words are hashed into a few buckets, so no vocabulary is needed and no text is kept. Each letter of a script such as
Japanese, which has no spaces, counts as a word.
"""

import re
import unicodedata
from functools import lru_cache
from zlib import crc32

import numpy as np

from bearsword.bandits.features import COUNT_CAP
from bearsword.support.kernels import Array

WORD_BUCKETS = 64
TEXT_FEATURES = ("text_length", "question_mark", *(f"word_{bucket}" for bucket in range(WORD_BUCKETS)))

_READ_CHARACTERS = 2000  # Of a longer text, its start and its end, where the request usually stands.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]|[^\W\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]+")
_AFTER_A_MARK = " \t\r\n\"'”’»)]」"


@lru_cache(4096)
def text_features(text: str) -> Array:
    """The values of `TEXT_FEATURES`. The array is shared, and must not be changed.

    >>> text_features("Where do I live? ")[:2].tolist()
    [0.125, 1.0]
    """
    if len(text) > _READ_CHARACTERS:
        text = f"{text[: _READ_CHARACTERS // 2]} {text[-_READ_CHARACTERS // 2 :]}"
    text = unicodedata.normalize("NFKC", text).casefold()
    words, values = _WORD.findall(text), np.zeros(len(TEXT_FEATURES), np.float32)
    values[0], values[1] = min(len(words), COUNT_CAP) / COUNT_CAP, text.rstrip(_AFTER_A_MARK).endswith(("?", "؟"))
    values.put(list(map(_place_of, words)), 1.0)
    return values


@lru_cache(65_536)
def _place_of(word: str) -> int:
    return 2 + crc32(word.encode(errors="replace")) % WORD_BUCKETS
