"""The observation of a live turn: the same numbers, from the same kernels, as a sweep's."""

from collections.abc import Mapping

import numpy as np

from bearsword.bandits.features import MEMORY_FEATURES
from bearsword.scheduling.live.records import Conversation
from bearsword.scheduling.live.settings import Setup
from bearsword.scheduling.memory_state import MEMORY, begin_memory, count_turn, empty_context, observe_memory
from bearsword.scheduling.observer import COMMON_FEATURES
from bearsword.scheduling.text_features import CODES_ROOM, read_letters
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
        self._codes = np.zeros(CODES_ROOM, np.uint16)
        self._code_numbers = self._codes.data
        types = type_of(self._state, True, 0, 0, 0, 0, True, b"", True, self._observation, self._codes)
        self._observe = direct(_observe, types)

    def next_turn(
        self, one: Conversation, letters: bytes, asks: bool, own: Mapping[str, float] | None
    ) -> tuple[bytes, bytes]:
        """Count the conversation's latest turn into its memory, and return the next one's observation and words."""
        (reads, writes), observation = self._operations[one.arm], self._observation
        self._bytes[:] = one.memory or self._blank
        state, is_new, codes = self._state, not one.turns, self._codes
        words = self._observe(
            state, is_new, reads, writes, one.notes, one.exchanges, one.cleared, letters, asks, observation, codes
        )
        one.memory = self._bytes.tobytes()
        if own:
            for name, value in own.items():
                observation[self.places[name]] = value
        return observation.tobytes(), self._code_numbers[:words].tobytes()


@entry
def _observe(
    state: Array,
    is_new: bool,
    reads: int,
    writes: int,
    notes: int,
    exchanges: int,
    cleared: bool,
    letters: bytes,
    asks: bool,
    observation: Array,
    codes: Array,
) -> int:
    memory = state[0]
    if is_new:
        begin_memory(memory, notes)
    else:
        count_turn(memory, reads, writes, notes, exchanges)
    if cleared:
        empty_context(memory)
    observe_memory(memory, observation)
    for place in range(_TEXT, len(observation)):
        observation[place] = 0.0
    return read_letters(letters, asks, observation[_TEXT:], codes)
