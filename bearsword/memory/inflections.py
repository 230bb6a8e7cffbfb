"""Which words are forms of one word, in any language for which Snowball has a stemmer.

Nobody says what language a text is in, so every stemmer for a word's script is asked, and one that agrees is enough.
English text is left out. Its terms have lost their endings already, and other languages' rules would only add mistakes.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import snowballstemmer
from snowballstemmer.ukrainian_stemmer import UkrainianStemmer

from bearsword.memory.notes import fold
from bearsword.memory.spelling import plain

LANGUAGES = {
    "LATIN": [
        *("basque", "catalan", "czech", "danish", "dutch", "esperanto", "estonian", "finnish", "french", "german"),
        *("hungarian", "indonesian", "irish", "italian", "lithuanian", "norwegian", "polish", "portuguese"),
        *("romanian", "serbian", "sesotho", "spanish", "swedish", "turkish"),
    ],
    "CYRILLIC": ["russian", "serbian", "ukrainian"],
    "ARABIC": ["arabic", "persian"],
    "DEVANAGARI": ["hindi", "nepali"],
    "ARMENIAN": ["armenian"],
    "GREEK": ["greek"],
    "HEBREW": ["yiddish"],
    "TAMIL": ["tamil"],
}
"""Snowball's stemmers, by the name that Unicode gives their script."""
ENGLISH_SHARE = 0.05
"""A text is English if this share of its words are function words that only English has."""

# Not `a`, `in`, `to`, `was`, `any`, `not` and the like, which are common in other languages too.
_ONLY_ENGLISH = (
    "about|and|could|did|does|from|how|i'm|it's|just|many|much|our|really|she|should|some|thanks|that|the|their|them|"
    "there|they|this|those|were|what|when|where|which|who|whose|why|with|would|you|your"
)
# Within a sentence, a capital marks a name or a title, which a text in any language may quote.
_ENGLISH = re.compile(rf"(?:\b(?:{_ONLY_ENGLISH})|(?:^|[.?!] )(?i:{_ONLY_ENGLISH}))\b", re.MULTILINE)
# `\w` leaves out accents, vowel signs, and the non-joiner that Persian puts before an ending.
_MARKS = (
    "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u0652\u0670\u0900-\u0963\u0bbe-\u0bd7\u00ad\u200c\u200d"
)
_WORD = re.compile(rf"[^\W\d_](?:[^\W\d_]|[{_MARKS}])*")


def foreign_words(text: str) -> list[str]:
    """The distinct words that may be in another language than English. They keep their accents, as stemmers need.

    >>> foreign_words("Häuser in The Hague"), foreign_words("Where is the собака?")
    (['häuser', 'in', 'the', 'hague'], ['собака'])
    """
    words = _WORD.findall(text)
    if len(_ENGLISH.findall(text)) >= ENGLISH_SHARE * len(words):
        words = [word for word in words if not word.isascii()]
    return list(dict.fromkeys(fold(" ".join(words).replace("İ", "i")).split()))


class Inflections:
    """The words of texts that come and go. None is stemmed until a search needs it."""

    def __init__(self) -> None:
        self._holders = Counter[str]()
        self._waiting: set[str] = set()
        self._stems: dict[str, dict[str, str]] = {}
        self._words: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, text: str) -> None:
        self._holders.update(words := foreign_words(text))
        self._waiting.update(word for word in words if word not in self._stems)

    def remove(self, text: str) -> None:
        for word in foreign_words(text):
            self._holders[word] -= 1
            if not self._holders[word]:
                del self._holders[word]
                self._waiting.discard(word)
                for stem in set(self._stems.pop(word, {}).values()):
                    self._words[stem].remove(word)
                    if not self._words[stem]:
                        del self._words[stem]

    def forms(self, query: str) -> dict[str, set[str]]:
        """For each foreign word of `query`, the texts' words to which some stemmer gives the same stem."""
        if not (asked := foreign_words(query)):
            return {}
        for word, stems in _stemmed(self._waiting):
            self._stems[word] = stems
            for stem in set(stems.values()):
                self._words[stem].append(word)
        self._waiting.clear()
        return {word: self._sharing(stems) for word, stems in _stemmed(asked)}

    def _sharing(self, stems: dict[str, str]) -> set[str]:
        near = {word for stem in set(stems.values()) for word in self._words.get(stem, ())}
        return {word for word in near if not stems.items().isdisjoint(self._stems[word].items())}


def _stemmed(words: Iterable[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each word in a script of `LANGUAGES`, with its stem in each language. A stem has no accents."""
    by_script = defaultdict(list)
    for word in words:
        by_script[unicodedata.name(word[0], "").partition(" ")[0]].append(word)
    for script, written in by_script.items():
        languages = LANGUAGES.get(script, [])
        columns = [_stemmer(language).stemWords(written) for language in languages]
        bare = {stem: plain(stem) for stem in set().union(*columns)}
        for word, *stems in zip(written, *columns, strict=True):
            yield word, {language: bare[stem] for language, stem in zip(languages, stems, strict=True) if len(stem) > 1}


def _stemmer(language: str) -> Any:
    """A new one, since a stemmer has state. It is PyStemmer's, in C, where that is installed and has the language."""
    stemmer = UkrainianStemmer() if language == "ukrainian" else snowballstemmer.stemmer(language)
    stemmer.maxCacheSize = 0  # PyStemmer's cache costs more than it saves when no word comes twice.
    return stemmer
