"""The observations of a host that works in Python: the memory state, the turn's text, and features of its own."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from bearsword.bandits.features import MEMORY_FEATURES, Features
from bearsword.scheduling.memory_state import MEMORY, begin_memory, count_turn, observe_memory
from bearsword.scheduling.prices import PRICES, charge
from bearsword.scheduling.text_features import TEXT_FEATURES, text_features
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array, entry, record

COMMON_FEATURES = (*MEMORY_FEATURES, *TEXT_FEATURES)
OWN_FEATURES = 16
SPARE_FEATURES = tuple(f"own_{place}" for place in range(OWN_FEATURES))

_STATE = record(memory=MEMORY, prices=PRICES)
_TEXT, _OWN = slice(len(MEMORY_FEATURES), len(COMMON_FEATURES)), slice(len(COMMON_FEATURES), None)
_BEGIN = -1
_LARGEST = float(np.finfo(np.float32).max)


def feature_names(own: Iterable[str]) -> Features:
    """Own features that are known beforehand keep their names. The rest take spare places as they first appear."""
    known = [_checked_name(name) for name in own]
    if len(known) > OWN_FEATURES:
        raise UserError(f"there are {len(known)} features, and the limit is {OWN_FEATURES}.")
    return (*COMMON_FEATURES, *known, *SPARE_FEATURES[len(known) :])


class Observer:
    def __init__(self, context: int, prices: Array, own: Iterable[str]) -> None:
        self._state = np.zeros(1, _STATE)
        self._state["memory"]["context"], self._state["prices"] = context, prices
        self._places = {name: place for place, name in enumerate(own, start=len(COMMON_FEATURES))}

    @property
    def own_features(self) -> list[str]:
        """In the order of their places."""
        return list(self._places)

    def begin(self, observation: Array, notes: int = 0) -> None:
        """Start a conversation with these notes from earlier ones, and put its memory state in `observation`."""
        _count(self._state, _BEGIN, 0, False, notes, observation)

    def count(self, reads: int, writes: int, summarised: bool, new_notes: int, observation: Array) -> float:
        """Count a turn, put the memory state after it in `observation`, and return its price."""
        price: float = _count(self._state, reads, writes, summarised, new_notes, observation)
        return price

    def show(self, text: str, own: Mapping[str, Any] | None, observation: Array) -> None:
        """Fill in the rest of `observation`."""
        observation[_TEXT], observation[_OWN] = text_features(text), 0.0
        if own:
            for name in sorted(map(_checked_name, own.keys() - self._places.keys())):
                if len(self._places) == OWN_FEATURES:
                    raise UserError(f"{name!r} is one more than the limit of {OWN_FEATURES} features.")
                self._places[name] = len(COMMON_FEATURES) + len(self._places)
            for name, value in own.items():
                observation[self._places[name]] = checked_number(value, f"the feature {name!r}")


def checked_number(value: Any, what: str) -> float:
    try:
        if math.fabs(value) <= _LARGEST:
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise UserError(f"{what} must be a finite number, not {value!r}.")


def _checked_name(name: Any) -> str:
    if not isinstance(name, str) or name in COMMON_FEATURES:
        raise UserError(f"a feature's name is text that no built-in feature has, not {name!r}.")
    return name


@entry
def _count(state: Array, reads: int, writes: int, summarised: bool, new_notes: int, observation: Array) -> float:
    memory = state[0].memory
    if reads == _BEGIN:
        begin_memory(memory, new_notes)
    else:
        count_turn(memory, reads, writes, memory.notes + new_notes, 1)
    observe_memory(memory, observation)
    return charge(state[0].prices, reads, writes, summarised)
