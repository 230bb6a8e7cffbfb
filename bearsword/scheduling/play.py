"""A task as the loop of a run sees it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from bearsword.bandits.informed import CLUES, Vocabulary
from bearsword.support.kernels import Array, HoldsEntries, direct, pointer_to, type_of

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
        """`advance`, for a loop to call."""
        return self.advance

    @property
    def clues(self) -> Array:
        """One record of `CLUES`, as of the last `advance`. A compiled play keeps the same array up to date."""
        return _NO_CLUES

    def vocabulary(self) -> Vocabulary:
        """Words that its turns have shown, by which to say what a learner has learned."""
        return Vocabulary({}, {})

    def info(self, facts: tuple[Any, ...]) -> dict[str, Any]:
        """For Gymnasium."""
        return {}

    def render(self, mode: str) -> Any:
        return None


class CompiledPlay(HoldsEntries, Play):
    """A play that is all in one entry, so that a whole run can stay out of Python."""

    state: Any
    kernel: ClassVar[Callable[[Any, int, Array], Result]]
    """`advance`, given `state`."""

    @property
    @abstractmethod
    def seeding(self) -> Array:
        """A view of one record of the state, with the fields `seed` and `episodes`, which counts those begun."""

    def start(self, seed: int) -> None:
        self.seeding["seed"], self.seeding["episodes"] = seed, 0

    def advance(self, arm: int, observation: Array) -> Result:
        result: Result = self._advance(self.state, arm, observation)
        return result

    def stepper(self) -> Callable[[int, Array], Result]:
        return partial(self._advance, self.state)

    @property
    def pointer(self) -> Any:
        """The kernel, as the argument of another."""
        if type(self) not in _pointers:
            _pointers[type(self)] = pointer_to(type(self).kernel, self._types())
        return _pointers[type(self)]

    @cached_property
    def _advance(self) -> Callable[..., Any]:
        return direct(type(self).kernel, self._types())

    def _types(self) -> tuple[Any, ...]:
        return type_of(self.state, 0, np.zeros(1, np.float32))


_pointers: dict[type, Any] = {}
