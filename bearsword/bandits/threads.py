"""An informed learner for a host that has many conversations at once, and keeps their threads and tickets itself."""

from collections.abc import Callable
from functools import cache

import numpy as np

from bearsword.bandits.informed import MAX_RECALLED, Informed
from bearsword.bandits.learner import NO_CONTEXT, Learner
from bearsword.bandits.registry import kind_named
from bearsword.support.kernels import Array, bind, direct, type_of

# `bind` gives these names a kind's kernels.
decide: Callable[..., int]
learn: Callable[..., None]
finish: Callable[..., None]
is_sound_thread: Callable[..., bool]
is_sound_ticket: Callable[..., bool]

_DAMAGED = "A stored conversation or decision is damaged."


class Threads:
    """Threads and tickets are arrays of one record, and a new thread is all zeros. Their types go unchecked.

    - `decide(thread, context, words, ticket, safeguard)` fills the ticket and returns the arm. The context is finite
      float32, and the words are from `word_codes`. A host that plays another arm puts that in the ticket's `arm`.
    - `learn(ticket, reward, charge, recalled, is_default)` takes the reward before prices, all that the turn cost, and
      the tickets that wrote the notes which it read, best first. A ticket of zeros stands for a note from elsewhere.
    - `finish(thread, reward)` ends a conversation.
    """

    def __init__(self, learner: Learner) -> None:
        assert learner.is_informed and learner.kind.informed
        self.thread, self.ticket = learner.kind.informed.thread, learner.kind.informed.ticket
        self._learner, (self._decide, self._learn, self._finish) = (
            learner,
            _entries(learner.name, learner.kind.informed),
        )

    def decide(self, thread: Array, context: Array, words: Array, ticket: Array, safeguard: int = 0) -> int:
        return self._decide(self._learner.state, thread, context, words, ticket, safeguard)

    def learn(self, ticket: Array, reward: float, charge: float, recalled: Array, is_default: bool = False) -> None:
        self._learn(self._learner.state, ticket, reward, charge, recalled, is_default)

    def finish(self, thread: Array, reward: float = 0.0) -> None:
        self._finish(self._learner.state, thread, reward)


def _decide(state: Array, thread: Array, context: Array, words: Array, ticket: Array, safeguard: int) -> int:
    if not is_sound_thread(thread[0]):
        raise ValueError(_DAMAGED)
    return decide(state[0], thread[0], context, words, True, ticket[0], safeguard)


def _learn(state: Array, ticket: Array, reward: float, charge: float, recalled: Array, is_default: bool) -> None:
    is_sound = is_sound_ticket(ticket[0])
    for place in range(len(recalled)):
        is_sound &= is_sound_ticket(recalled[place])
    if not is_sound:
        raise ValueError(_DAMAGED)
    if not state[0].frozen:
        state[0].updates += 1
        learn(state[0], ticket[0], reward, charge, recalled, _IN_ORDER[: len(recalled)], is_default)


def _finish(state: Array, thread: Array, reward: float) -> None:
    if not is_sound_thread(thread[0]):
        raise ValueError(_DAMAGED)
    finish(state[0], thread[0], reward)


_IN_ORDER = np.arange(MAX_RECALLED)


@cache
def _entries(name: str, informed: Informed) -> tuple[Callable[..., int], Callable[..., None], Callable[..., None]]:
    state, thread, ticket = (np.zeros(1, dtype) for dtype in (kind_named(name).state, informed.thread, informed.ticket))
    return (
        direct(
            bind(_decide, name, decide=informed.decide, is_sound_thread=informed.is_sound_thread),
            type_of(state, thread, NO_CONTEXT, np.zeros(0, np.uint16), ticket, 0),
        ),
        direct(
            bind(_learn, name, learn=informed.learn, is_sound_ticket=informed.is_sound_ticket),
            type_of(state, ticket, 0.0, 0.0, ticket, False),
        ),
        direct(
            bind(_finish, name, finish=informed.finish, is_sound_thread=informed.is_sound_thread),
            type_of(state, thread, 0.0),
        ),
    )
