"""The word pairs of the data's notes and replies, by which a run measures which notes a logged reply used."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bearsword.scheduling.use import NO_PAIRS, pairs_of, use_of, without
from bearsword.support.kernels import Array, inline
from bearsword.tasks.conversation.data import Conversation, Message
from bearsword.tasks.conversation.items import NoteSource, summary_of


class Pairs(NamedTuple):
    starts: Array
    """For each item, where its pairs as a note begin, and then those of its reply. One more ends the last."""
    hashes: Array
    """A reply's are without those that its conversation had said."""


NO_REPLIES = Pairs(np.zeros(0, np.int64), NO_PAIRS)


def pairs_in(conversations: Sequence[Conversation], notes: NoteSource | None) -> Pairs:
    parts = [NO_PAIRS, *(part for talk in conversations for item in _of_items(talk, notes) for part in item)]
    return Pairs(np.cumsum([len(part) for part in parts]), np.concatenate(parts))


def _of_items(talk: Conversation, notes: NoteSource | None) -> Iterator[tuple[Array, Array]]:
    own, said, heard = [pairs_of(message.text) for message in talk.messages], NO_PAIRS, 0
    turns = [position for position, message in enumerate(talk.messages) if not message.is_reply]
    replies = [NO_PAIRS] * len(own)
    for turn, end in pairwise([*turns, len(own)]):
        said, heard = _merged([said, *own[heard : turn + 1]]), turn + 1
        replies[turn] = without(_merged(own[turn + 1 : end]), said)
    yield from zip([NO_PAIRS] * len(own) if notes == "facts" else own, replies, strict=True)
    for source in (*summary_of(talk, notes), *talk.questions):
        yield pairs_of(source.text) if notes == "facts" and not isinstance(source, Message) else NO_PAIRS, NO_PAIRS


def _merged(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.sort(np.concatenate([NO_PAIRS, *parts]))


@inline
def logged_use(pairs: Pairs, note: int, turn: int) -> int:
    """Of the note with one item, by the data's reply to the turn with the other."""
    starts, hashes = pairs
    return use_of(hashes[starts[2 * note] : starts[2 * note + 1]], hashes[starts[2 * turn + 1] : starts[2 * turn + 2]])
