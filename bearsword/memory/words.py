"""Word queries with AND, OR, parentheses and "phrases", and the snippets that show a match.

Terms match as substrings, because Japanese has no spaces to split on and SQLite's trigram index finds nothing under
three characters.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

from bearsword.memory.spelling import plain
from bearsword.tools import ToolError

MAX_TOKENS = 48
SNIPPET = 160

_SPACED_COMMA = re.compile(r", +(?=-?\d)")
_POSITION = r"\(-?\d+, *-?\d+\)"
_STRAIGHT = str.maketrans("（）“”„＂", '()""""')
_TOKEN = re.compile(rf'{_POSITION}|"[^"]*"|[()]|(?:[^\s()",;!?，；！？、。]|(?<=\d)[,，](?=-?\d))+|[^\s"]')
_PUNCTUATION = r"\s!-/:-@\[-`{-~¡§«¶·»¿،؛؟।\u2010-\u205e、-〃〈-】〔-〟・"
# Some signs belong to their word: (2,3), -1, $5, 3.5, 10:30, bear's, C++, C#, 100%.
_WORD = re.compile(
    rf"{_POSITION}|(?:(?<![^\s(])[-$](?=\d))?"
    rf"(?:[^{_PUNCTUATION}]|(?<=\d)(?:[-.:/]|,-?)(?=\d)|(?<=[a-z])'(?=[a-z]))+(?:[+#%]+(?!\w))?"
)
_POSSESSIVE = re.compile(r"(?<=\w)['’ʼ´＇]s\b", re.IGNORECASE)
_OPERATORS = {"AND", "OR"}
_BOUNDS = {"", "(", ")", *_OPERATORS}
_GAP = f"[{_PUNCTUATION}]"

Finder = Callable[["WordIndex"], set[int]]


class Term(NamedTuple):
    parts: list[str]
    """Every match holds each of these, and none has a space."""
    pattern: re.Pattern[str]
    whole_words: bool = False
    """Whether each part stands in a match as a word of its own."""


def tidy(text: str) -> str:
    """On one line, and with `(2, 3)` as `(2,3)`."""
    return _SPACED_COMMA.sub(",", " ".join(text.split()))


def searchable(text: str) -> str:
    """The form in which texts and terms are compared."""
    return tidy(plain(text))


class WordIndex:
    """Which texts hold each word. A search scans the distinct words, which are far fewer than the texts' words."""

    def __init__(self, form: Callable[[str], str] = searchable) -> None:
        self._form = form
        self._texts: dict[int, str] = {}
        self._holders: defaultdict[str, set[int]] = defaultdict(set)

    def add(self, key: int, text: str) -> None:
        self._texts[key] = text = self._form(text)
        for word in text.split():
            self._holders[word].add(key)

    def remove(self, key: int) -> None:
        for word in set(self._texts.pop(key).split()):
            self._holders[word].remove(key)
            if not self._holders[word]:
                del self._holders[word]

    def find(self, term: Term) -> set[int]:
        longest = max(term.parts, key=len)
        words = [word for word in self._holders if longest in word]
        if len(term.parts) == 1:
            return set().union(*map(self._holders.__getitem__, filter(term.pattern.search, words)))
        if term.whole_words:
            words = list(filter(re.compile(whole_word(longest)).search, words))
        candidates: set[int] = set().union(*map(self._holders.__getitem__, words))
        return {key for key in candidates if term.pattern.search(self._texts[key])}


class Query:
    """Terms side by side must all match, and AND binds tighter than OR. Punctuation only parts words.

    >>> index = WordIndex()
    >>> index.add(1, "the bear's cup"), index.add(2, "熊 at the bear's den")
    (None, None)
    >>> Query("Bear's, (up OR 熊)?").find(index)
    {2}
    """

    form = staticmethod(searchable)

    def __init__(self, text: str) -> None:
        self._tokens = self._split(text)[::-1]
        if len(self._tokens) > MAX_TOKENS:
            raise ToolError(f"A query holds {MAX_TOKENS} words and brackets at most. Shorten it.")
        self._patterns: list[re.Pattern[str]] = []
        self.find = self._any_of()
        if self._tokens:
            raise ToolError("The query has a ')' with no '('.")

    @classmethod
    def readings(cls, text: str) -> Iterator[Self]:
        """The query as it is written and then, for when that finds nothing, with `Tove's` as `Tove`."""
        return map(cls, dict.fromkeys([text, _POSSESSIVE.sub("", text)]))

    def snippet(self, text: str) -> str:
        """The part of `text` around its first match."""
        text = " ".join(text.split())
        folded = self.form(text)
        first = min((match.start() for pattern in self._patterns if (match := pattern.search(folded))), default=0)
        # Folding can change lengths, so walk the original until its folded form reaches the match.
        at = bisect_left(range(len(text)), first, key=lambda end: len(self.form(text[:end])))
        return excerpt(text, max(0, at - SNIPPET // 3))

    def _split(self, text: str) -> list[str]:
        """Lone punctuation is dropped, unless it is quoted, is one side of an operator, or is the whole query."""
        tokens: list[str] = _TOKEN.findall(text.translate(_STRAIGHT))
        kept = [
            token
            for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False)
            if token[0] in '"()'
            or _WORD.search(self.form(token))
            or ({before, after} <= _BOUNDS and {before, after} & _OPERATORS)
        ]
        return _with_operators(kept or tokens)

    def _read(self, written: str) -> Term:
        parts: list[str] = _WORD.findall(written) or written.split()
        if all(map(is_short, parts)):  # "up" must not find "cup", nor "U.S." find "us".
            return Term(parts, re.compile(f"{_GAP}+".join(map(whole_word, parts))), whole_words=True)
        start = "(?<![a-z0-9])" if is_short(parts[0]) else ""
        end = "(?![a-z0-9])" if is_short(parts[-1]) else ""
        first, *rest = map(re.escape, parts)
        # Looking back only after the first letters lets `re` leap to them.
        return Term(parts, re.compile(f"{_GAP}*".join([f"{first}(?<={start}{first})", *rest]) + end))

    def _any_of(self) -> Finder:
        options = [self._all_of()]
        while self._take("OR"):
            options.append(self._all_of())
        return lambda index: set().union(*(option(index) for option in options))

    def _all_of(self) -> Finder:
        parts = [self._term()]
        while self._tokens and self._tokens[-1] not in ("OR", ")"):
            self._take("AND")
            parts.append(self._term())
        return lambda index: set.intersection(*(part(index) for part in parts))

    def _term(self) -> Finder:
        if self._take("("):
            group = self._any_of()
            if not self._take(")"):
                raise ToolError("The query has a '(' with no ')'.")
            return group
        token = self._tokens.pop() if self._tokens else ""
        written = self.form(token.strip('"'))
        if not written or token in ("AND", "OR", ")"):
            raise ToolError('The query lacks a word. Write it like: bear AND (sword OR "dead end")')
        term = self._read(written)
        self._patterns.append(term.pattern)
        return lambda index: index.find(term)

    def _take(self, token: str) -> bool:
        found = self._tokens[-1:] == [token]
        if found:
            self._tokens.pop()
        return found


def _with_operators(tokens: list[str]) -> list[str]:
    """Between two terms, "and" and "or" are operators in any case. Anywhere else, they are words."""
    read: list[str] = []
    for token, after in zip(tokens, [*tokens[1:], ")"], strict=False):
        joins = read and read[-1] not in ("(", *_OPERATORS) and after not in (")", *_OPERATORS)
        read.append(token.upper() if joins and token.upper() in _OPERATORS else token)
    return read


def is_short(word: str) -> bool:
    """Such a term matches only a whole word."""
    return len(word) <= 2 and word.isascii() and word.isalnum()


def whole_word(short: str) -> str:
    return f"{short}(?<![a-z0-9]{short})(?![a-z0-9])"


def excerpt(text: str, start: int = 0) -> str:
    """A snippet's length of `text`, on one line, with an ellipsis wherever it is cut."""
    end = start + SNIPPET
    return ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")
