"""Word queries with AND, OR, parentheses and "phrases", and the snippets that show a match.

Terms match as substrings, because Japanese has no spaces to split on and SQLite's trigram index finds nothing under
three characters.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import reduce

from bearsword.memory.notes import fold
from bearsword.tools import ToolError

MAX_TOKENS = 48
SNIPPET = 160

_TOKEN = re.compile(r'\(-?\d+, *-?\d+\)|"[^"]*"|[()]|[^\s()"]+')
_SPACED_COMMA = re.compile(r", +(?=-?\d)")

Texts = Mapping[int, str]
Filter = Callable[[Texts], Texts]


def searchable(text: str) -> str:
    """The form in which texts and terms are compared: `(2, 3)` is `(2,3)`, and `Bear’s` is `bear's`."""
    return _SPACED_COMMA.sub(",", " ".join(fold(text).replace("’", "'").split()))


class Query:
    """Terms side by side must all match, and AND binds tighter than OR.

    >>> list(Query("bear's (up OR 熊)").filter({1: "the bear's cup", 2: "熊 at the bear's den"}))
    [2]
    """

    def __init__(self, text: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(text.replace("（", "(").replace("）", ")"))[::-1]
        if len(self._tokens) > MAX_TOKENS:
            raise ToolError(f"A query holds {MAX_TOKENS} words and brackets at most. Shorten it.")
        self._patterns: list[re.Pattern[str]] = []
        self.filter = self._any_of()
        """Keeps the `searchable` texts that match."""
        if self._tokens:
            raise ToolError("The query has a ')' with no '('.")

    def snippet(self, text: str) -> str:
        """The part of `text` around its first match."""
        text = " ".join(text.split())
        folded = searchable(text)
        first = min((match.start() for pattern in self._patterns if (match := pattern.search(folded))), default=0)
        # Folding can change lengths, so walk the original until its folded form reaches the match.
        at = bisect_left(range(len(text)), first, key=lambda end: len(searchable(text[:end])))
        return excerpt(text, max(0, at - SNIPPET // 3))

    def _any_of(self) -> Filter:
        options = [self._all_of()]
        while self._take("OR"):
            options.append(self._all_of())
        if len(options) == 1:
            return options[0]
        return lambda texts: {key: text for option in options for key, text in option(texts).items()}

    def _all_of(self) -> Filter:
        parts = [self._term()]
        while self._tokens and self._tokens[-1] not in ("OR", ")"):
            self._take("AND")
            parts.append(self._term())
        return lambda texts: reduce(lambda kept, part: part(kept), parts, texts)

    def _term(self) -> Filter:
        if self._take("("):
            group = self._any_of()
            if not self._take(")"):
                raise ToolError("The query has a '(' with no ')'.")
            return group
        token = self._tokens.pop() if self._tokens else ""
        term = searchable(token.strip('"'))
        if not term or token in ("AND", "OR", ")"):
            raise ToolError('The query lacks a word. Write it like: bear AND (sword OR "dead end")')
        short = len(term) <= 2 and term.isascii() and term.isalnum()
        # "up" must not find "cup". The look-behind follows the literal so that the scan for the literal stays fast.
        pattern = re.compile(f"{term}(?<![a-z0-9]{term})(?![a-z0-9])" if short else re.escape(term))
        self._patterns.append(pattern)
        if short:
            return lambda texts: {key: text for key, text in texts.items() if pattern.search(text)}
        return lambda texts: {key: text for key, text in texts.items() if term in text}

    def _take(self, token: str) -> bool:
        found = self._tokens[-1:] == [token]
        if found:
            self._tokens.pop()
        return found


def excerpt(text: str, start: int = 0) -> str:
    """A snippet's length of `text`, on one line, with an ellipsis wherever it is cut."""
    end = start + SNIPPET
    return ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")
