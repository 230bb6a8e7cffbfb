"""How notes are ranked for a plain sentence: by BM25, by cosine, or by a fusion of the two.

A compiled simulation gets the same order, to the last bit, if it calls these functions and adds their results up in
the order that is given here. Of two notes with one score, the one with the higher id comes first. That order leaves out
the inflections of languages other than English.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import snowballstemmer
from numpy.typing import NDArray

from bearsword.memory.inflections import Inflections
from bearsword.memory.spelling import plain
from bearsword.support.kernels import inline

K1 = 1.2
"""How soon more mentions of a term stop counting."""
B = 0.75
"""How far a long text is marked down."""
OTHER_FORM = 0.5
"""What another form of a query's word counts for. The stemmer that matched it may be for another language."""
FUSION_OFFSET = 60
FUSION_DEPTH = 100
"""How many of each ranking's best are fused, unless more are asked for."""

# Thai, Lao, Burmese, Khmer, kana, Chinese characters, and Korean, whose particles are joined to their words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u3096\u30fc\u3400-\u9fff\uac00-\ud7af"
_INDIC_LETTERS = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowel signs.
_TERM = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_INDIC_LETTERS}])+)(?:'s\b)?")


def terms(text: str) -> list[str]:
    """Words without their English endings. A script with no spaces gives each character and each pair.

    >>> terms("Tove's résumés, 2 of them? 出口")
    ['tove', 'resum', '2', 'of', 'them', '出', '口', '出口']
    """
    found: list[str] = []
    for run, word in _TERM.findall(plain(text)):
        found += [_stem(word)] if word else [*run, *map(str.__add__, run, run[1:])]
    return found


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    # Porter's rules never change. A stemmer has state, so threads cannot share one.
    return str(snowballstemmer.stemmer("porter").stemWord(word)) if len(word) > 2 else word


@inline
def rarity(texts: int, holders: int) -> float:
    """The weight of a term that `holders` of all the texts hold. It is always above 0."""
    return math.log(1.0 + (texts - holders + 0.5) / (holders + 0.5))


@inline
def term_score(weight: float, mentions: Any, length: Any, mean_length: float) -> Any:
    """What one term adds to the BM25 score of a text of `length` terms. It takes numbers or arrays.

    A score is the sum over the query's distinct terms, in the order in which they first occur.
    """
    return weight * (mentions * (K1 + 1.0)) / (mentions + K1 * (1.0 - B + B * length / mean_length))


def cosines(unit_rows: NDArray[np.float32], unit_vector: NDArray[np.float32]) -> NDArray[np.float32]:
    # Not `@`, whose BLAS threads stall on a busy machine. Rounded so that another CPU gives the same order.
    return np.asarray(np.einsum("ij,j->i", unit_rows, unit_vector).round(4))


@inline
def fusion_score(place: int) -> float:
    """What a text gains from its place in one ranking, counted from 0. This is reciprocal rank fusion."""
    return 1.0 / (FUSION_OFFSET + 1 + place)


def fuse(rankings: Iterable[Sequence[int]], count: int) -> list[int]:
    """One ranking out of several.

    >>> fuse([[7, 8], [9, 8]], 3)
    [8, 9, 7]
    """
    return list(fused_scores(rankings, count))


def fused_scores(rankings: Iterable[Sequence[int]], count: int) -> dict[int, float]:
    scores: defaultdict[int, float] = defaultdict(float)
    for ranking in rankings:
        for place, key in enumerate(ranking):
            scores[key] += fusion_score(place)
    return {key: scores[key] for key in sorted(scores, key=lambda key: (-scores[key], -key))[:count]}


def highest(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """The places of the best scores, best first, without sorting the rest. Of two that are equal, the later is first.

    >>> highest(np.array([2, 1, 3, 2]), 2).tolist()
    [2, 3]
    """
    least = np.partition(scores, -count)[-count] if 0 < count < len(scores) else -np.inf
    places = np.flatnonzero(scores >= least)[::-1]
    return places[np.argsort(-scores[places], kind="stable")[:count]]


class Bm25:
    """An index of texts that come and go. Their keys are small whole numbers."""

    def __init__(self, *, inflections: bool = True) -> None:
        self._inflections = Inflections() if inflections else None
        self._mentions: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._lengths = np.zeros(0, np.int64)
        self._texts = 0
        self._total_length = 0

    def add(self, key: int, text: str) -> None:
        found = terms(text)
        for term, mentions in Counter(found).items():
            self._mentions[term][key] = mentions
        if key >= len(self._lengths):
            self._lengths = np.resize(self._lengths, 2 * key + 1)
        self._lengths[key] = len(found)
        self._texts += 1
        self._total_length += len(found)
        if self._inflections:
            self._inflections.add(text)

    def remove(self, key: int, text: str) -> None:
        for term in set(terms(text)):
            del self._mentions[term][key]
            if not self._mentions[term]:
                del self._mentions[term]
        self._texts -= 1
        self._total_length -= int(self._lengths[key])
        if self._inflections:
            self._inflections.remove(text)

    def best(self, query: str, count: int) -> list[int]:
        """The keys of the texts that share a term with `query`, or hold another form of its words, best first."""
        return list(self.scored(query, count))

    def scored(self, query: str, count: int) -> dict[int, float]:
        """As `best`, with the score of each."""
        scores, forms = np.zeros(len(self._lengths)), self._forms(query)
        for term in dict.fromkeys(terms(query)):
            holders = self._mentions.get(term, {})
            if others := forms[term] - {term}:
                alike = Counter(holders)
                for other in others:
                    alike.update(self._mentions.get(other, {}))
                keys, gains = self._gains(alike, len(alike))
                _, own = self._gains({key: holders.get(key, 0) for key in alike}, len(holders))
                scores[keys] += np.maximum(own, OTHER_FORM * gains)
            elif holders:
                keys, gains = self._gains(holders, len(holders))
                scores[keys] += gains
        found = np.flatnonzero(scores)
        found = found[highest(scores[found], count)]
        return dict(zip(found.tolist(), scores[found].tolist(), strict=True))

    def _forms(self, query: str) -> defaultdict[str, set[str]]:
        """For each of the query's terms, the terms of its word's forms."""
        forms = defaultdict[str, set[str]](set)
        for word, others in self._inflections.forms(query).items() if self._inflections else ():
            for term in terms(word)[:1]:
                forms[term].update(found for other in others for found in terms(other)[:1])
        return forms

    def _gains(self, mentions: dict[int, int], holders: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The keys of `mentions`, and what each gains from a term that `holders` of the texts hold."""
        keys, counts = (np.fromiter(column, np.int64, len(mentions)) for column in (mentions, mentions.values()))
        weight = rarity(self._texts, holders)
        return keys, term_score(weight, counts, self._lengths[keys], self._total_length / self._texts)
