"""The differences of spelling that a search ignores."""

import re
import unicodedata

from bearsword.memory.notes import fold

# Accents, and the optional vowel points of Hebrew and Arabic. Other marks, such as Japanese ゛, make another word.
_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670"
_INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufe00-\ufe0f\ufeff"
_DROPPED = re.compile(f"[{_ACCENTS}{_INVISIBLE}]")
_ALIKE = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th"}
    | dict(zip("øłđðħı‘’ʼ‐−", "olddhi'''--", strict=True))
    | {chr(katakana): chr(katakana - 0x60) for katakana in range(ord("ァ"), ord("ヶ") + 1)}
)


def plain(text: str) -> str:
    """Drop differences of case, width, accents and kana.

    >>> plain("RÉSUMÉ of Søren’s ｸﾏ")
    "resume of soren's くま"
    """
    if text.isascii():
        return text.lower()
    bare = _DROPPED.sub("", unicodedata.normalize("NFD", fold(text.replace("´", "'"))))
    return unicodedata.normalize("NFC", bare.translate(_ALIKE))
