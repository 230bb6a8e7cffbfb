"""The observation of a live turn: the same numbers, from the same kernels, as a sweep's."""

from collections.abc import Mapping

import numpy as np

from bearsword.bandits.features import MEMORY_FEATURES
from bearsword.bandits.informed import Turn
from bearsword.scheduling.live.records import ConversationState
from bearsword.scheduling.live.settings import SchedulerSetup
from bearsword.scheduling.memory_state import MEMORY, begin_memory, count_turn, empty_context, observe_memory
from bearsword.scheduling.observer import COMMON_FEATURES
from bearsword.scheduling.text_features import CODES_ROOM, read_letters
from bearsword.support.kernels import Array, entry, type_of, typed

_TEXT = len(MEMORY_FEATURES)


class Observing:
    """For one thread at a time."""

    def __init__(self, setup: SchedulerSetup) -> None:
        self.places = {name: place for place, name in enumerate(setup.own_features, len(COMMON_FEATURES))}
        self._state, self._observation = np.zeros(1, MEMORY), np.zeros(len(setup.layout), np.float32)
        self._state["context"] = setup.settings.context
        self._blank, self._bytes = self._state.tobytes(), self._state.view(np.uint8).data
        self._operations = setup.settings.operations()
        self._codes = np.zeros(CODES_ROOM, np.uint16)
        self._words = [self._codes[:count] for count in range(CODES_ROOM + 1)]
        self._turn = Turn(self._observation, safeguard=int(setup.settings.safeguard))
        types = type_of(self._state, True, 0, 0, 0, 0, True, b"", True, self._observation, self._codes)
        self._observe = typed(_observe, types)

    def next_turn(self, one: ConversationState, letters: bytes, asks: bool, own: Mapping[str, float] | None) -> Turn:
        """Count the conversation's latest turn into its memory, and return the next one, which the next call reuses."""
        (reads, writes), observation = self._operations[one.arm], self._observation
        self._bytes[:] = one.memory or self._blank
        state, is_new, codes = self._state, not one.memory, self._codes
        words = self._observe(
            state, is_new, reads, writes, one.notes, one.exchanges, one.cleared, letters, asks, observation, codes
        )
        one.memory = self._bytes.tobytes()
        if own:
            for name, value in own.items():
                observation[self.places[name]] = value
        self._turn.words, self._turn.episode = self._words[words], one.episode
        return self._turn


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
