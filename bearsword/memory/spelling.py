"""The differences of spelling that a search ignores, and the fewer that leave a name the same name."""

import re
import unicodedata

from bearsword.memory.notes import fold

# Accents, and the optional vowel points of Hebrew and Arabic. Other marks, such as Japanese ゛, make another word.
_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670"
_INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufe00-\ufe0f\ufeff"
_DROPPED = re.compile(f"[{_ACCENTS}{_INVISIBLE}]")
_UNSEEN = re.compile(f"[{_INVISIBLE}]")
_OTHER_WIDTH = re.compile("[\uff01-\uffdc\uffe0-\uffee]+")
_TYPED = str.maketrans("‘’‐‑−", "''---")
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


def caseless(text: str) -> str:
    """Drop differences of case, width and typography. Unlike `fold`, this keeps Weiß from Weiss, and 10² from 102.

    >>> caseless("THỦY O’Brien ｸﾏ")
    "thủy o'brien クマ"
    """
    usual = _OTHER_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), _UNSEEN.sub("", text))
    return unicodedata.normalize("NFC", usual.translate(_TYPED).lower())
