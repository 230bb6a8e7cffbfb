"""Which earlier notes each logged reply drew on, and how much of that would come about by chance.

Word pairs are those of `scheduling/use.py`, from which `default` learns. Long texts share some by chance, so here a
note must share *rare* ones, which a sample of other users' notes lacks. The numbers were chosen on RealMem's tune half.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bearsword.experiments.audit.users import History
from bearsword.scheduling.use import NO_PAIRS, pairs_of
from bearsword.support.kernels import Array, entry, inline, whole
from bearsword.tasks.conversation.library import ConversationLibrary

POOL = 4_000
"""The most notes in each sample of strangers' notes."""
SHORT_NOTE = 4
"""A note of more pairs than this must share two rare ones. Any other needs one."""
MOST_NOTES = 3
MOST_USE = 0.5
"""Of one turn, so that a reply which copies whole notes does not outweigh many others."""

_NEVER = np.iinfo(np.int32).max
_ALL, _RARE = range(2)


class DrawnOn(NamedTuple):
    """What one turn's reply drew on."""

    item: int
    notes: Array = NO_PAIRS
    """Their places among their user's messages, from the most used."""
    use: Array = NO_PAIRS
    """For each, the share of its pairs that the reply repeats."""
    placebo: float = 0.0
    """The sum of `use` that as many notes of strangers would have had."""


class PairIndex:
    """Which notes hold each word pair."""

    def __init__(self, notes: Sequence[Array]) -> None:
        numbers = np.repeat(np.arange(len(notes), dtype=np.uint64), [len(pairs) for pairs in notes])
        keys = np.sort(np.concatenate([NO_PAIRS, *notes]).astype(np.uint64) << 32 | numbers)
        keys = np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])
        pairs, holders = (keys >> 32).astype(np.uint32), keys.astype(np.int32)
        self.sizes = np.bincount(holders, minlength=len(notes))
        self.least = np.where(self.sizes > SHORT_NOTE, 2, 1).astype(np.int32)
        """How many rare pairs a reply must share with each note."""
        # A pair is a hash, so its first bits say where to look for it.
        bits = max(len(keys).bit_length() - 1, 1)
        starts = np.bincount((pairs >> 32 - bits) + 1, minlength=2**bits + 1).cumsum()
        self._table = pairs, holders, starts.astype(np.int32), 32 - bits

    def lacks(self, reply: Array) -> Array:
        """For each pair, whether no note holds it."""
        lacking = np.ones(len(reply), bool)
        _mark_held(*self._table, reply, lacking)
        return lacking

    def used_by(self, reply: Array, is_rare: Array, least: Array) -> tuple[Array, Array]:
        """Of the first `len(least)` notes. The conversation then holds what it needed, so each counts only once."""
        overlaps = np.zeros((2, len(least)), np.int32)
        _count_overlaps(*self._table, reply, is_rare, overlaps)
        if not len(notes := (overlaps[_RARE] >= least).nonzero()[0]):
            return NO_PAIRS, NO_PAIRS
        least[notes], use = _NEVER, overlaps[_ALL, notes] / self.sizes[notes]
        best = use.argsort(kind="stable")[: -MOST_NOTES - 1 : -1]
        return notes[best], use[best] * min(MOST_USE / use[best].sum(), 1.0)


@inline
def _bucket(starts: Array, shift: int, pair: int) -> tuple[int, int]:
    return starts[whole(pair) >> shift], starts[(whole(pair) >> shift) + 1]


@entry
def _mark_held(pairs: Array, holders: Array, starts: Array, shift: int, reply: Array, lacking: Array) -> None:
    for place in range(len(reply)):
        start, end = _bucket(starts, shift, reply[place])
        for at in range(start, end):
            if pairs[at] == reply[place]:
                lacking[place] = False
                break


@entry
def _count_overlaps(
    pairs: Array, holders: Array, starts: Array, shift: int, reply: Array, is_rare: Array, overlaps: Array
) -> None:
    for place in range(len(reply)):
        start, end = _bucket(starts, shift, reply[place])
        for at in range(start, end):
            if pairs[at] == reply[place] and holders[at] < overlaps.shape[1]:
                overlaps[_ALL, holders[at]] += 1
                overlaps[_RARE, holders[at]] += is_rare[place]


class Strangers:
    """Two samples of notes that share no user. One says which pairs are rare, and the other is the placebo."""

    def __init__(self, histories: Sequence[History]) -> None:
        self.pools, self.owners = [], []
        by_size = sorted(range(len(histories)), key=lambda user: -len(histories[user]))
        self._pool_of = {user: place % 2 for place, user in enumerate(by_size)}
        shuffled = np.random.default_rng(0).permutation
        for users in by_size[::2], by_size[1::2]:
            notes = [(user, one.text) for user in users for talk in histories[user] for one in talk.messages]
            sample = [notes[place] for place in shuffled(len(notes))[:POOL]]
            self.pools.append(PairIndex([pairs_of(text) for _, text in sample]))
            self.owners.append(np.array([user for user, _ in sample], int))

    def sides_of(self, user: int) -> tuple[PairIndex, PairIndex, Array]:
        """The sample with none of this user's notes; the other; and which of its notes are strangers'."""
        side = self._pool_of.get(user, user % 2)
        return self.pools[1 - side], self.pools[side], self.owners[side] != user


def drawn_on(library: ConversationLibrary, place: int, user: int, strangers: Strangers) -> Iterator[DrawnOn]:
    """For each turn of the library's user at `place`, whose number among all users is `user`."""
    (starts, hashes), corpus = library.pairs, library.corpus
    talks = corpus.talks[slice(*corpus.users[place]["talks"].tolist())]["messages"].tolist()
    first, is_turn = talks[0][0], corpus.items["is_turn"]
    yield from map(DrawnOn, (first + is_turn[first : talks[0][1]].nonzero()[0]).tolist())
    if not talks[1:]:
        return
    own = PairIndex([hashes[starts[2 * item] : starts[2 * item + 1]] for item in range(first, talks[-1][0])])
    common, placebo, is_strangers = strangers.sides_of(user)
    of_placebo, counts = np.where(is_strangers, placebo.least, _NEVER), is_strangers.cumsum()
    for start, end in talks[1:]:
        least, placebo_least = (
            own.least[: start - first].copy(),
            of_placebo[: counts.searchsorted(start - first) + 1].copy(),
        )
        scale = len(least) / max(int((placebo_least != _NEVER).sum()), 1)
        for item in (start + is_turn[start:end].nonzero()[0]).tolist():
            reply = hashes[starts[2 * item + 1] : starts[2 * item + 2]]
            is_rare = common.lacks(reply)
            by_chance = placebo.used_by(reply, is_rare, placebo_least)[1]
            yield DrawnOn(item, *own.used_by(reply, is_rare, least), scale * sum(by_chance.tolist()))
