"""Feature hashing: a turn as a list of indices, which stand for its words and for rough values of its features."""

import math
from functools import lru_cache
from zlib import crc32

import numpy as np

from bearsword.bandits.features import MEMORY_FEATURES, Features, feature
from bearsword.bandits.informed import MAX_WORDS, WORD_CODES
from bearsword.bandits.kind import MAX_CONTEXT, TurnView
from bearsword.support.kernels import Array, Record, inline, kernel, whole

MAX_HASHED = MAX_WORDS + 24
BIAS, NO_NOTES, FIRST_TURN, CONTEXT_NOT_FULL = range(4)
_FIRST_FEATURE, FIRST_OPENING, FIRST_WORD = 4, 1024, 2048
"""Features and a text's opening word come before `FIRST_WORD`, and have a wider prior than its other words."""
INDICES = FIRST_WORD + WORD_CODES
SALTS = 2**31

FIELDS = {"salts": (np.int64, (MAX_CONTEXT,)), "buckets": (np.uint8, (MAX_CONTEXT,))}
DECISION_FIELDS = {"hashed_count": np.uint8, "word_value": np.float32, "hashed": (np.uint16, (MAX_HASHED,))}


def salt_of(name: str) -> int:
    """By name, so that what was learned of a feature holds wherever it stands. 0 leaves it out."""
    return 0 if name in MEMORY_FEATURES else crc32(name.encode(errors="replace")) % (SALTS - 1) + 1


def is_bucket(name: str) -> bool:
    return name.startswith("word_") and name[5:].isdigit()


@lru_cache(64)  # Every run of a sweep asks again.
def salts_and_buckets(features: Features) -> Array:
    return np.array([[salt_of(name) for name in features], [is_bucket(name) for name in features]], np.int64)


@inline
def level_of(value: float) -> int:
    """Four levels from 0 to 1, and four more for each doubling."""
    return int(math.copysign(4.0 * math.log2(1.0 + abs(value)) + 0.5, value))


@inline
def feature_index(salt: int, level: int) -> int:
    return _FIRST_FEATURE + (salt + 769 * level) % (FIRST_OPENING - _FIRST_FEATURE)


@inline
def opening_index(code: int) -> int:
    return FIRST_OPENING + code % (FIRST_WORD - FIRST_OPENING)


@inline
def word_index(code: int) -> int:
    return FIRST_WORD + code % WORD_CODES


@kernel
def hash_turn(learner: Record, turn: TurnView, decision: Record) -> None:
    """Where the words themselves are not known, the context's buckets of words stand in for them."""
    at, context, words, short = learner.places, turn.context, turn.words, learner.hyper.short_text
    _add(decision, BIAS)
    if feature(context, at.notes) == 0.0:
        _add(decision, NO_NOTES)
    if learner.episode.turn == 0:
        _add(decision, FIRST_TURN)
    if feature(context, at.context_fill) < 1.0:
        _add(decision, CONTEXT_NOT_FULL)
    if len(words):
        _add(decision, opening_index(whole(words[0])))
    for place in range(len(context)):
        is_telling = context[place] != 0.0 or place == at.question_mark  # A statement is worth knowing too.
        if is_telling and learner.salts[place] and not learner.buckets[place]:
            _add(decision, feature_index(learner.salts[place], level_of(context[place])))
    before = whole(decision.hashed_count)
    for place in range(len(words)):
        _add(decision, word_index(whole(words[place])))
    for place in range(0 if turn.has_words else len(context)):
        if learner.buckets[place] and context[place] != 0.0:
            _add(decision, word_index(learner.salts[place]))
    decision.word_value = math.sqrt(short / max(decision.hashed_count - before, short))


@inline
def _add(decision: Record, index: int) -> None:
    if decision.hashed_count < MAX_HASHED:
        decision.hashed[decision.hashed_count] = index
        decision.hashed_count += 1
