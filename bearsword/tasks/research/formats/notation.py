"""Powers, indices, fractions and roots on one line, so that no two numbers run together as a third.

A reader marks what it finds, and `written` turns the marks into signs once it has the whole paragraph. The marks are
Unicode's noncharacters, which are set aside for a program's own use.
"""

import re

GAP = "\ufdd0"
"""Becomes a space between two letters or digits, and nothing elsewhere."""
MAX_SCRIPT_WORDS = 3
"""Longer text that is raised or lowered is small print."""

_UP, _UP_END, _DOWN, _DOWN_END, _FRACTION, _FRACTION_END = map(chr, range(0xFDD1, 0xFDD7))
_MARKS = "\ufdd0-\ufdd6"
_MARK = re.compile(f"[{_MARKS}]")
_SEAM = re.compile(f"{_UP_END}{_UP}|{_DOWN_END}{_DOWN}")
_INNERMOST = re.compile(f"([{_UP}{_DOWN}])([^{_UP}-{_DOWN_END}]*)[{_UP_END}{_DOWN_END}]")
_TYPED_FRACTION = re.compile(rf"{_UP}(\w+){_UP_END}\s?[/⁄∕]\s?{_DOWN}(\w+){_DOWN_END}")
_DIVISOR = re.compile(f"(?<=[/÷]){GAP}*{_FRACTION}([^{_MARKS}]*){_FRACTION_END}")
_BETWEEN_WORDS = re.compile(rf"(?<=[\w)])[{_MARKS}]+(?=[\w√∛])")
_ATOM = re.compile(r"[-−+]?(?:\d+(?:[.,]\d+)*|[^\W\d]+)|\S?|\([^()]*\)")
_ALWAYS_RAISED = re.compile(r"st|nd|rd|th|er|re|ème|TM|\[.*\]|[ºª®™©*∗†‡§°′″'¯‾~˜˙¨ˆ,]+")
_LOW_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def unmarked(text: str) -> str:
    """A document's own text, which must not pass for a mark."""
    return _MARK.sub("", text)


def raised(text: str) -> str:
    return f"{_UP}{text}{_UP_END}" if text else ""


def lowered(text: str) -> str:
    return f"{_DOWN}{text}{_DOWN_END}" if text else ""


def scripted(base: str, low: str = "", high: str = "") -> str:
    return (grouped(base) if high else base.rstrip(GAP)) + lowered(low) + raised(high) + GAP


def fraction(above: str, below: str, *, has_bar: bool = True) -> str:
    """Without a bar, as in a binomial coefficient, it takes UnicodeMath's sign for that."""
    return f"{_FRACTION}{grouped(above)}{'/' if has_bar else '¦'}{grouped(below)}{_FRACTION_END}"


def root(radicand: str, degree: str = "") -> str:
    sign = {"": "√", "2": "√", "3": "∛"}.get(degree := written(degree).strip())
    return sign + grouped(radicand) + GAP if sign else f"{GAP}root({degree}, {written(radicand)})"


def grouped(text: str) -> str:
    text = written(text).strip(" \n\t")
    return text if _ATOM.fullmatch(text) else f"({text})"


def written(text: str) -> str:
    """
    >>> written(f"10{raised('-')}{raised('3')} g of H{lowered('2')}O, or 1{fraction('1', '2')} {root('x+1')}")
    '10^-3 g of H₂O, or 1 1/2 √(x+1)'
    """
    while _SEAM.search(text):
        text = _SEAM.sub("", text)
    text = _TYPED_FRACTION.sub(lambda match: fraction(match[1], match[2]), text)
    while _INNERMOST.search(text):
        text = _INNERMOST.sub(_script, text)
    return unmarked(_BETWEEN_WORDS.sub(" ", _DIVISOR.sub(r"(\1)", text)))


def _script(match: re.Match[str]) -> str:
    text = written(match[2])
    core, end = text.strip(), text[len(text.rstrip()) :]
    if not core or len(core.split()) > MAX_SCRIPT_WORDS:
        return GAP + text + GAP
    if match[1] == _UP:
        return text if _ALWAYS_RAISED.fullmatch(core) else f"^{grouped(core)}{end}{GAP}"
    # The check of a quote ignores `_` and the height of a digit, so 10₂ would pass for 102.
    if match.string[match.start() - 1 : match.start()].isdigit():
        return f"_({core}){end}"
    if core.isdecimal():
        return core.translate(_LOW_DIGITS) + end + GAP * match.string[match.end() : match.end() + 1].isdigit()
    return f"_{grouped(core)}{end}{GAP}"
