"""Citations, written `[source:12 "exact words"]`, and the check that each one is true."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bearsword.tasks.research.documents import Passage, without_codes
from bearsword.tasks.research.quoting import cleaned, holds_whole, plain

FORM = '[source:12 "a few exact words from that passage"]'
SHORTEST_QUOTE_BYTES = 12

_START = r"\[\^?sources?\s?(?=[:\d])"
# The second form matches whatever else was meant as a citation, so that it is refused and never printed.
_CITATION = re.compile(
    rf"""{_START}:?\s*(?P<number>\d{{1,9}})[\s,:]*["“「'](?P<quote>(?:(?!{_START}).){{1,1000}}?)["”」']\s*\]"""
    rf"|{_START}[^\]\n]{{0,1000}}\]",
    re.IGNORECASE | re.DOTALL,
)


class Citation(NamedTuple):
    written: str
    passage: Passage | None = None
    quote: str = ""
    fault: str = ""
    """Empty where the passage exists and holds the quoted words."""


class Sources:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = {passage.number: passage for passage in passages}

    def citations(self, text: str) -> list[Citation]:
        return [self._check(match) for match in _CITATION.finditer(text)]

    def replace(self, text: str, replacement: Callable[[Citation], str]) -> str:
        return _CITATION.sub(lambda match: replacement(self._check(match)), text)

    def _plain(self, text: str) -> str:
        return plain(cleaned(text))

    def _holds_whole(self, text: str, quote: str) -> bool:
        return holds_whole(text, quote)

    def _check(self, match: re.Match[str]) -> Citation:
        written = match[0][:80]
        if not match["number"]:
            return Citation(written, fault=f"{written} is not in the form {FORM}.")
        passage = self.passages.get(int(match["number"]))
        if passage is None:
            return Citation(written, fault=f"{written} names no passage.")
        quote, text = self._plain(match["quote"]), self._plain(passage.text)
        if quote not in text:
            return Citation(written, fault=f"{written} quotes words that are not in that passage.")
        if len(quote.encode()) < SHORTEST_QUOTE_BYTES and quote != text:
            return Citation(written, fault=f"{written} quotes too few words to find the place.")
        if not self._holds_whole(passage.text, match["quote"]):
            return Citation(written, fault=f"{written} cuts or joins a word or a number. Quote each one whole.")
        return Citation(written, passage, " ".join(without_codes(match["quote"]).split()))
