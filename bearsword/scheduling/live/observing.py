"""The observation of a live turn: the same numbers, from the same kernels, as a sweep's."""

from collections.abc import Mapping

import numpy as np

from bearsword.bandits.features import MEMORY_FEATURES
from bearsword.scheduling.live.records import Conversation
from bearsword.scheduling.live.settings import Setup
from bearsword.scheduling.memory_state import MEMORY, begin_memory, count_turn, empty_context, observe_memory
from bearsword.scheduling.observer import COMMON_FEATURES
from bearsword.support.kernels import Array, direct, entry, type_of

_TEXT = len(MEMORY_FEATURES)


class Observing:
    """For one thread at a time."""

    def __init__(self, setup: Setup) -> None:
        self.places = {name: place for place, name in enumerate(setup.own_features, len(COMMON_FEATURES))}
        self._state, self._observation = np.zeros(1, MEMORY), np.zeros(len(setup.layout), np.float32)
        self._state["context"] = setup.settings.context
        self._blank, self._bytes = self._state.tobytes(), self._state.view(np.uint8).data
        self._operations = setup.settings.operations()
        types = type_of(self._state, True, 0, 0, 0, 0, True, self._observation, self._observation)
        self._observe = direct(_observe, types)

    def next_turn(self, conversation: Conversation, text: Array, own: Mapping[str, float] | None) -> bytes:
        """Count the conversation's latest turn into its memory, and return the observation of the next."""
        one, (reads, writes) = conversation, self._operations[conversation.arm]
        self._bytes[:] = one.memory or self._blank
        self._observe(
            self._state, not one.turns, reads, writes, one.notes, one.exchanges, one.cleared, text, self._observation
        )
        one.memory = self._bytes.tobytes()
        if own:
            for name, value in own.items():
                self._observation[self.places[name]] = value
        return self._observation.tobytes()


@entry
def _observe(
    state: Array,
    is_new: bool,
    reads: int,
    writes: int,
    notes: int,
    exchanges: int,
    cleared: bool,
    text: Array,
    observation: Array,
) -> None:
    memory = state[0]
    if is_new:
        begin_memory(memory, notes)
    else:
        count_turn(memory, reads, writes, notes, exchanges)
    if cleared:
        empty_context(memory)
    observe_memory(memory, observation)
    for place in range(len(observation) - _TEXT):
        observation[_TEXT + place] = text[place] if place < len(text) else 0.0
