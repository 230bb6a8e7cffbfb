"""A task as the loop of a run sees it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any, ClassVar

import numpy as np

from bearsword.bandits.informed import CLUES, Vocabulary
from bearsword.support.kernel_parcels import Parcel, Parcels, opened
from bearsword.support.kernels import Array, bind, direct, pointer_to, pointer_type, type_of, whole

RESET = -1
"""In place of an arm: begin the next episode."""

Result = tuple[float, bool, bool, int, int, tuple[float, ...]]
"""The reward less prices; whether the episode came to its end, or was cut off; the reads; the writes; the facts.

Facts are whatever else the task records of a turn, for its own columns.
"""
NO_FACTS = (0.0,)  # A kernel cannot index an empty tuple.
_NO_CLUES = np.zeros(1, CLUES)


class Play(ABC):
    """A task with its agent, played for one seed at a time."""

    width: int
    """The numbers in an observation."""
    fact_count = len(NO_FACTS)

    @abstractmethod
    def start(self, seed: int) -> None:
        """Make the next episode the first of this seed."""

    @abstractmethod
    def advance(self, arm: int, observation: Array) -> Result:
        """Take a turn with the arm's forced steps, or `RESET`. Write what comes next into `observation`."""

    def stepper(self) -> Callable[[int, Array], Result]:
        """`advance`, for a loop to call while it keeps this play."""
        return self.advance

    @property
    def clues(self) -> Array:
        """One record of `CLUES`, as of the last `advance`. A compiled play keeps the same array up to date."""
        return _NO_CLUES

    @property
    def text(self) -> str | None:
        """Of the coming turn."""
        return None

    def text_and_words(self) -> tuple[str | None, Array | None]:
        clues = self.clues[0]
        return self.text, clues["words"][: clues["word_count"]] if clues["has_words"] else None

    def surcharge_and_ages(self) -> tuple[float, list[int]]:
        """Of the turn just taken, as `CLUES` has them."""
        clues = self.clues[0]
        return float(clues["surcharge"]), clues["recalled"][: clues["recalled_count"]].tolist()

    def vocabulary(self) -> Vocabulary:
        """Words that its turns have shown, by which to say what a learner has learned."""
        return Vocabulary({}, {})

    def info(self, facts: tuple[Any, ...]) -> dict[str, Any]:
        """For Gymnasium."""
        return {}

    def render(self, mode: str) -> Any:
        return None


class CompiledPlay(Play):
    """A play that is all in one kernel, so that a whole run can stay out of Python."""

    state: Any
    """Arrays, whose types are the same for every play of the class."""
    kernel: ClassVar[Callable[[Any, int, Array], Result]]
    """`advance`, given `state`."""

    @property
    @abstractmethod
    def seeding(self) -> Array:
        """A view of one record of the state, with the fields `seed` and `episodes`, which counts those begun."""

    def start(self, seed: int) -> None:
        self.seeding["seed"], self.seeding["episodes"] = seed, 0

    def advance(self, arm: int, observation: Array) -> Result:
        result: Result = self._advance(self.parcel.address, arm, observation)
        return result

    def stepper(self) -> Callable[[int, Array], Result]:
        return partial(self._advance, self.parcel.address)

    @cached_property
    def parcel(self) -> Parcel:
        """`state`, in the one type that every task's has. So a learner's loop is compiled once for them all."""
        return self._parcels.of(self.state)

    @property
    def pointer(self) -> Any:
        """`_advance_noting_facts`, as the argument of another kernel."""
        return _pointer(type(self), self._parcels)

    @cached_property
    def _advance(self) -> Callable[..., Any]:
        return _entry(type(self), self._parcels)

    @property
    def _parcels(self) -> Parcels:
        if type(self) not in _parcels:
            _parcels[type(self)] = Parcels(self.state)
        return _parcels[type(self)]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("parcel", "_advance")}


_parcels: dict[type, Parcels] = {}
_TYPES = type_of(0, 0, np.zeros(1, np.float32))
POINTER_TYPE = pointer_type((0.0, True, True, 0, 0), (*_TYPES, *type_of(np.zeros(1))))


@cache
def _entry(play: type[CompiledPlay], parcels: Parcels) -> Callable[..., Any]:
    return direct(bind(_advance, play.__name__, advance=play.kernel, state_type=parcels.content_type), _TYPES)


@cache
def _pointer(play: type[CompiledPlay], parcels: Parcels) -> Any:
    names = {"advance": play.kernel, "state_type": parcels.content_type}
    return pointer_to(bind(_advance_noting_facts, play.__name__, has_pointer=True, **names), POINTER_TYPE)


# `bind` gives these names a play's kernel, and the type of its state.
advance: Callable[[Any, int, Array], Result]
state_type: Any


def _advance(parcel: int, arm: int, observation: Array) -> Result:
    return advance(opened(parcel, state_type), arm, observation)


def _advance_noting_facts(
    parcel: int, arm: int, observation: Array, noted: Array
) -> tuple[float, bool, bool, int, int]:
    reward, won, cut_off, reads, writes, facts = advance(opened(parcel, state_type), arm, observation)
    for fact in range(len(facts) if len(noted) else 0):
        noted[fact] = facts[fact]
    return reward, won, cut_off, whole(reads), whole(writes)
