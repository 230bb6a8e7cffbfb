"""Whether a passage holds a quote as whole words and whole numbers."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from bearsword.memory.notes import fold
from bearsword.tasks.research.documents import without_codes

_PUNCTUATION = str.maketrans("“”‘’–—", "\"\"''--", "*_`\\")
# Signs that folding or the removal of emphasis would lose, so that 10² became 102, or 2*3 became 23.
_POWER = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])")
_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_PRODUCT = re.compile(r"(?<=\d)\*(?=\d)")
_POSSESSIVE = re.compile(r"(?='s\b)")
_SIGNS = str.maketrans({"—": " - ", "−": "-", "‐": "-", "‑": "-"})

# In these scripts no space ends a word, or particles follow it without one. So a quote may be cut at any character.
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_NUMERALS = "〇一二三四五六七八九十百千万億亿兆"

# These read a text's shape, in which `a` is any letter, `0` any digit and `9` any Chinese numeral.
_ATOM = re.compile(r"a+|0+(?:[.,]0+)*|\S")
_UNIT = re.compile(
    r"""
    (?: (?<![a0]) (?: [-+]\$? | [-+]?(?<!\.)\. ) (?=0) )?   # -5, -$5, .5
    (?: (?<![a0]) 0{1,3} (?:\ 000(?!0))+                    # 2 500
      | [a0]                                                # safe, 5km
      | (?<=0) [.,:/'^×⁄٫٬] -? (?=0)                        # 2,500, 1.5, 3:30, 1/2, 10^-3
      | (?<=[a0]) -\n? (?=[a0])                             # non-toxic, 10-20
      | (?<=a) ' (?=a)                                      # can't
    )+
    """,
    re.VERBOSE,
)
_NUMBER = re.compile(r"[09]+")  # 二千五百, 2万500
WORDS = _UNIT, _NUMBER
_FORMULA = re.compile(r"0?[√∛][a0(]|0\^-?[a(]|0¦0|[0)]/[(√]|\)/[a0]")  # 2√3, 10^n, 1/(x+1), (x+1)/2


def plain(text: str) -> str:
    """Less what differs between two honest copies: case, width, spacing, emphasis and the shape of quotes."""
    return "".join(fold(text).translate(_PUNCTUATION).split())


def cleaned(text: str) -> str:
    """Without what cannot be seen, and with one sign for each kind of dash."""
    return "".join(letter for letter in without_codes(text) if unicodedata.category(letter) != "Cf").translate(_SIGNS)


def holds_whole(text: str, quote: str, units: Iterable[re.Pattern[str]] = (*WORDS, _FORMULA)) -> bool:
    """Whether `quote` is somewhere in `text` with its words apart as they are there, and with neither end inside one.

    >>> [holds_whole("It is unsafe for 2,500 bears.", quote) for quote in ("is unsafe", "safe for", "500 bears")]
    [True, False, False]
    """
    text, quote = _comparable(text), _comparable(quote)
    shape = _shape(text)
    found = (match for unit in units for match in unit.finditer(shape))
    inside = {place for match in found for place in range(match.start() + 1, match.end())}
    spans = [atom.span() for atom in _ATOM.finditer(shape)]
    atoms = [text[start:end] for start, end in spans]
    wanted = [quote[atom.start() : atom.end()] for atom in _ATOM.finditer(_shape(quote))]
    return bool(wanted) and any(
        atoms[first : first + len(wanted)] == wanted and inside.isdisjoint((start, spans[first + len(wanted) - 1][1]))
        for first, (start, _) in enumerate(spans)
    )


def _comparable(text: str) -> str:
    signed = _PRODUCT.sub("×", _FRACTION.sub("-", _POWER.sub("^", cleaned(text))))
    return _POSSESSIVE.sub(" ", fold(signed).translate(_PUNCTUATION))


def _shape(text: str) -> str:
    return "".join(map(_class_of, text))


@cache
def _class_of(letter: str) -> str:
    category = unicodedata.category(letter)
    if letter in _NUMERALS:
        return "9"
    if category[0] in "LM" and not unicodedata.name(letter, "").startswith(_UNSPACED):
        return "a"
    return {"Nd": "0", "Sc": "$"}.get(category, letter)
