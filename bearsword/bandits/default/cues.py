"""A turn as a list of cues: small numbers that stand for its words and for rough values of its features."""

import math
from functools import lru_cache
from zlib import crc32

import numpy as np

from bearsword.bandits.features import MEMORY_FEATURES, Features, feature
from bearsword.bandits.informed import MAX_WORDS, WORD_CODES
from bearsword.bandits.kind import MAX_CONTEXT
from bearsword.support.kernels import Array, Record, inline, kernel, whole

MAX_CUES = MAX_WORDS + 24
EVERY_TURN, NO_NOTES, FIRST_TURN, ROOM_LEFT = range(4)
"""The last is a context that has not filled up, so that nothing has been forgotten."""
_FIRST_FEATURE, FIRST_OPENING, FIRST_WORD = 4, 1024, 2048
"""Features and a text's opening word come before `FIRST_WORD`, and count for more than its other words."""
CUES = FIRST_WORD + WORD_CODES
SALTS = 2**31

FIELDS = {"salts": (np.int64, (MAX_CONTEXT,)), "buckets": (np.uint8, (MAX_CONTEXT,))}
TICKET_FIELDS = {"cue_count": np.uint8, "word_weight": np.float32, "cues": (np.uint16, (MAX_CUES,))}

_SHORT_TEXT = 8  # In a longer text, each word counts for less.


def salt_of(name: str) -> int:
    """By name, so that what was learned of a feature holds wherever it stands. 0 leaves it out."""
    return 0 if name in MEMORY_FEATURES else crc32(name.encode(errors="replace")) % (SALTS - 1) + 1


def is_bucket(name: str) -> bool:
    return name.startswith("word_") and name[5:].isdigit()


def meet_features(state: Array, features: Features) -> None:
    state["salts"][0, : len(features)], state["buckets"][0, : len(features)] = _salts_and_buckets(features)


@lru_cache(64)  # Every run of a sweep asks again.
def _salts_and_buckets(features: Features) -> Array:
    return np.array([[salt_of(name) for name in features], [is_bucket(name) for name in features]], np.int64)


@inline
def level_of(value: float) -> int:
    """Four levels from 0 to 1, and four more for each doubling."""
    return int(math.copysign(4.0 * math.log2(1.0 + abs(value)) + 0.5, value))


@inline
def feature_cue(salt: int, level: int) -> int:
    return _FIRST_FEATURE + (salt + 769 * level) % (FIRST_OPENING - _FIRST_FEATURE)


@inline
def opening_cue(code: int) -> int:
    return FIRST_OPENING + code % (FIRST_WORD - FIRST_OPENING)


@inline
def word_cue(code: int) -> int:
    return FIRST_WORD + code % WORD_CODES


@kernel
def find_cues(learner: Record, context: Array, words: Array, has_words: bool, first: bool, ticket: Record) -> None:
    """Where the words themselves are not known, the context's buckets of words stand in for them."""
    at = learner.places
    ticket.cue_count = 0
    _add(ticket, EVERY_TURN)
    if feature(context, at.notes) == 0.0:
        _add(ticket, NO_NOTES)
    if first:
        _add(ticket, FIRST_TURN)
    if feature(context, at.context_fill) < 1.0:
        _add(ticket, ROOM_LEFT)
    if len(words):
        _add(ticket, opening_cue(whole(words[0])))
    for place in range(len(context)):
        if not learner.buckets[place] and context[place] != 0.0 and learner.salts[place]:
            _add(ticket, feature_cue(learner.salts[place], level_of(context[place])))
    before = whole(ticket.cue_count)
    for place in range(len(words)):
        _add(ticket, word_cue(whole(words[place])))
    for place in range(0 if has_words else len(context)):
        if learner.buckets[place] and context[place] != 0.0:
            _add(ticket, word_cue(learner.salts[place]))
    ticket.word_weight = math.sqrt(_SHORT_TEXT / max(ticket.cue_count - before, _SHORT_TEXT))


@inline
def _add(ticket: Record, cue: int) -> None:
    if ticket.cue_count < MAX_CUES:
        ticket.cues[ticket.cue_count] = cue
        ticket.cue_count += 1
