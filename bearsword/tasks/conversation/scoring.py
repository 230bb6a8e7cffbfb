"""How much of an answer a reply gives. No model is the judge."""

import re
from collections.abc import Sequence
from itertools import accumulate
from string import ascii_uppercase

from bearsword.memory.ranking import terms

READ_TERMS = 50
"""Of a longer reply only the start counts, or copying out the whole prompt would score well."""
LETTERS = ascii_uppercase

_EXPECTED_TERMS = 10
_FILLERS = frozenset(terms("a an the and or of to in on at for with by is was are were"))
_LETTER = re.compile(
    r"^\W*(?:([A-Za-z])\W*$|([A-Z])[.):\]*])|"
    r"(?:[Aa]nswer|[Oo]ption|[Cc]hoice)(?: is|:)?\W+([A-Z])\b(?! [a-z]{2})|^([B-H])\b"
)
_THINKING = re.compile(r".*</think>", re.DOTALL)


def by_words(reply: str, answer: str) -> float:
    """The share of the answer's words that the reply holds, apart from endings and small words.

    >>> by_words("She moved to Leeds, I think.", "Leeds and York")
    0.5
    """
    wanted = set(terms(answer)) - _FILLERS or set(terms(answer))
    if not wanted:
        return float(answer.strip() in reply)
    return len(wanted.intersection(terms(spoken(reply))[:READ_TERMS])) / len(wanted)


def chosen(reply: str, choices: Sequence[str]) -> int | None:
    """The choice that a reply names by its letter, or else the only one that it quotes.

    >>> [chosen(reply, ["tea", "cocoa"]) for reply in ("B.", "The answer is (A)", "A cup of cocoa", "tea or cocoa")]
    [1, 0, 1, None]
    """
    reply = spoken(reply)
    if (named := _LETTER.search(reply)) and (index := LETTERS.index(named[named.lastindex or 0].upper())) < len(
        choices
    ):
        return index
    said = f" {' '.join(terms(reply))} "
    quoted = {index: words for index, choice in enumerate(choices) if (words := f" {' '.join(terms(choice))} ") in said}
    whole = [index for index, words in quoted.items() if sum(words in other for other in quoted.values()) == 1]
    return whole[0] if len(whole) == 1 else None


def spoken(reply: str) -> str:
    """Without the reasoning that some models put first."""
    return _THINKING.sub("", reply, 1).strip() if "</think>" in reply else reply.strip()


def expected_words(evidence: str, turn: str, reply: str) -> str:
    """The answer to a turn that has none: the longest words that the data's reply takes from the evidence.

    >>> expected_words("I keep bees in Leeds.", "Suggest a gift.", "A book on bees, from Leeds.")
    'Leeds bees'
    """
    asked, replied = _FILLERS.union(terms(turn)), set(terms(reply))
    words = {word: set(terms(word)) for word in re.findall(r"\w+", evidence)}
    fresh = [word for word in words if not words[word] <= asked]
    best = sorted([word for word in fresh if words[word] <= replied] or fresh, key=len, reverse=True)
    sizes = accumulate(len(terms(word)) for word in best)
    return (
        " ".join([word for word, size in zip(best, sizes, strict=True) if size <= _EXPECTED_TERMS] or best[:1])
        or evidence
    )
