"""The word pairs of the data's notes and replies, by which a run measures which notes a logged reply used."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bearsword.scheduling.use import NO_PAIRS, pairs_of, use_of, without
from bearsword.support.kernels import Array, inline
from bearsword.tasks.conversation.data import Conversation, Message
from bearsword.tasks.conversation.items import NoteSource, logged_reply, summary_of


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
    said = NO_PAIRS
    for position, message in enumerate(talk.messages):
        own = pairs_of(message.text)
        said = np.sort(np.concatenate([said, own]), kind="stable")
        reply = NO_PAIRS if message.is_reply else without(pairs_of(logged_reply(talk, position)), said)
        yield NO_PAIRS if notes == "facts" else own, reply
    for source in (*summary_of(talk, notes), *talk.questions):
        yield pairs_of(source.text) if notes == "facts" and not isinstance(source, Message) else NO_PAIRS, NO_PAIRS


@inline
def logged_use(pairs: Pairs, note: int, turn: int) -> int:
    """Of the note with one item, by the data's reply to the turn with the other."""
    starts, hashes = pairs
    return use_of(hashes[starts[2 * note] : starts[2 * note + 1]], hashes[starts[2 * turn + 1] : starts[2 * turn + 2]])
