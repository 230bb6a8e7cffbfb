"""The terms of many texts, counted. Each distinct word is stemmed once, which is far faster than going text by text."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import count

import numpy as np

from bearsword.memory.ranking import terms
from bearsword.support.kernels import Array, entry, record

TERM = record(term=np.int32, mentions=np.int32)
COUNTED = record(start=np.int32, end=np.int32, length=np.int32)
"""A text's span of terms, and the sum of their mentions."""

_SEEN = record(store=np.int32, number=np.int32, place=np.int32)
# No term reaches across any other ASCII character.
_WORD_BYTES = bytes(byte if byte > 127 or re.match(r"[\w']", chr(byte)) else 32 for byte in range(256)).lower()


@lru_cache(1 << 16)
def _terms(word: bytes) -> list[str]:
    return terms(word.decode(errors="surrogatepass"))


class _Words(dict[bytes, int]):
    """Numbers each word, and keeps its terms."""

    def __init__(self) -> None:
        self.numbers, self.terms, self.starts = defaultdict[str, int](count().__next__), array("i"), array("i", [0])

    def __missing__(self, word: bytes) -> int:
        self[word] = number = len(self)
        self.terms.extend(map(self.numbers.__getitem__, _terms(word)))
        self.starts.append(len(self.terms))
        return number


def counted_terms(texts: Iterable[str], stores: Array) -> tuple[Array, Array]:
    """A `COUNTED` for each text, and its distinct terms in the order of the text. Each store numbers them apart."""
    words, said, starts = _Words(), array("i"), [0]
    for text in texts:
        said.fromlist(list(map(words.__getitem__, text.encode(errors="surrogatepass").translate(_WORD_BYTES).split())))
        starts.append(len(said))
    of_texts, of_words = (np.array(said), np.array(starts)), (np.array(words.terms), np.array(words.starts))
    seen, counts = np.full(len(words.numbers), -1, _SEEN), np.zeros(len(stores), COUNTED)
    found = np.empty(np.diff(of_words[1])[of_texts[0]].sum(), TERM)
    size = _count(np.argsort(stores, kind="stable"), stores, *of_texts, *of_words, seen, counts, found)
    return counts, found[:size].copy()


@entry
def _count(
    order: Array,
    stores: Array,
    words: Array,
    text_starts: Array,
    word_terms: Array,
    word_starts: Array,
    seen: Array,
    counts: Array,
    found: Array,
) -> int:
    size = numbers = 0
    for text in order:
        own = counts[text]
        own.start = size
        for word in words[text_starts[text] : text_starts[text + 1]]:
            for at in range(word_starts[word], word_starts[word + 1]):
                term = seen[word_terms[at]]
                if term.store != stores[text]:
                    term.store, term.number, numbers = stores[text], numbers, numbers + 1
                if term.place < own.start:
                    term.place, size = size, size + 1
                    found[term.place].term, found[term.place].mentions = term.number, 0
                found[term.place].mentions += 1
                own.length += 1
        own.end = size
    return size
