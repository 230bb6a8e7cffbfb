"""Word queries with AND, OR, parentheses and "phrases", and the snippets that show a match.

Terms match as substrings, because Japanese has no spaces to split on and SQLite's trigram index finds nothing under
three characters.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable

from bearsword.memory.notes import fold
from bearsword.tools import ToolError

MAX_TOKENS = 48
SNIPPET = 160

_TOKEN = re.compile(r'\(-?\d+, *-?\d+\)|"[^"]*"|[()]|[^\s()"]+')
_SPACED_COMMA = re.compile(r", +(?=-?\d)")

Finder = Callable[["WordIndex"], set[int]]


def searchable(text: str) -> str:
    """The form in which texts and terms are compared: `(2, 3)` is `(2,3)`, and `Bear’s` is `bear's`."""
    return _SPACED_COMMA.sub(",", " ".join(fold(text).replace("’", "'").split()))


class WordIndex:
    """Which texts hold each word. A search scans the distinct words, which are far fewer than the texts' words."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}
        self._holders: defaultdict[str, set[int]] = defaultdict(set)

    def add(self, key: int, text: str) -> None:
        self._texts[key] = text = searchable(text)
        for word in text.split():
            self._holders[word].add(key)

    def remove(self, key: int) -> None:
        for word in set(self._texts.pop(key).split()):
            self._holders[word].remove(key)
            if not self._holders[word]:
                del self._holders[word]

    def find(self, term: str, pattern: re.Pattern[str]) -> set[int]:
        """The texts that match `pattern`, which matches nothing but `term`."""
        if " " in term:
            candidates = set.intersection(*(self.find(part, re.compile(re.escape(part))) for part in term.split()[:4]))
            return {key for key in candidates if term in self._texts[key]}
        return set().union(*(self._holders[word] for word in self._holders if term in word and pattern.search(word)))


class Query:
    """Terms side by side must all match, and AND binds tighter than OR.

    >>> index = WordIndex()
    >>> index.add(1, "the bear's cup"), index.add(2, "熊 at the bear's den")
    (None, None)
    >>> Query("bear's (up OR 熊)").find(index)
    {2}
    """

    def __init__(self, text: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(text.replace("（", "(").replace("）", ")"))[::-1]
        if len(self._tokens) > MAX_TOKENS:
            raise ToolError(f"A query holds {MAX_TOKENS} words and brackets at most. Shorten it.")
        self._patterns: list[re.Pattern[str]] = []
        self.find = self._any_of()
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
        term = searchable(token.strip('"'))
        if not term or token in ("AND", "OR", ")"):
            raise ToolError('The query lacks a word. Write it like: bear AND (sword OR "dead end")')
        short = len(term) <= 2 and term.isascii() and term.isalnum()
        # "up" must not find "cup".
        pattern = re.compile(f"(?<![a-z0-9]){term}(?![a-z0-9])" if short else re.escape(term))
        self._patterns.append(pattern)
        return lambda index: index.find(term, pattern)

    def _take(self, token: str) -> bool:
        found = self._tokens[-1:] == [token]
        if found:
            self._tokens.pop()
        return found


def excerpt(text: str, start: int = 0) -> str:
    """A snippet's length of `text`, on one line, with an ellipsis wherever it is cut."""
    end = start + SNIPPET
    return ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")
