"""A task as the loop of a run sees it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Any, ClassVar, TypeVar

import numpy as np

from bearsword.bandits.candidates import Candidate, Offer
from bearsword.bandits.informed import CLUES, Vocabulary
from bearsword.support.kernel_pointers import StatePointer, dereference
from bearsword.support.kernels import Array, bind, function_type, type_of, typed, whole

T = TypeVar("T")

RESET = -1
"""In place of an arm: begin the next episode."""
SEARCH = -2
"""In place of an arm, for a compiled play that `searches`: put the coming turn's candidates in its clues."""

Result = tuple[float, bool, bool, int, int, tuple[float, ...]]
"""The reward less prices; whether the episode came to its end, or was cut off; the reads; the writes; the info.

The info is whatever else the task records of a turn, for its own columns.
"""
NO_INFO = (0.0,)  # A kernel cannot index an empty tuple.
MAX_DELAY = 5000  # Well within the selects that a learner keeps waiting for their rewards.
_NO_CLUES = np.zeros(1, CLUES)


class Play(ABC):
    """A task with its agent, played for one seed at a time."""

    width: int
    """The numbers in an observation."""
    info_size = len(NO_INFO)
    reward_delay = 0
    """How many more turns are played before a learner is told a turn's reward."""
    withholds_rewards = False
    """Whether its clues ever say that a turn is `unrewarded`."""
    searches = False
    """Whether it has `candidates`."""
    has_replies = False
    """Whether its clues then give the `use` of each that the turn just taken showed."""

    @abstractmethod
    def start(self, seed: int) -> None:
        """Make the next episode the first of this seed."""

    @abstractmethod
    def advance(self, arm: int, observation: Array) -> Result:
        """Take a turn with the arm's forced steps, or `RESET`. Write what comes next into `observation`."""

    def stepper(self) -> Callable[[int, Array], Result]:
        """`advance`, for a loop to call while it keeps this play."""
        return self.advance

    def watching(self, work: Callable[[], T]) -> T:
        """Do `work`, which takes turns. A play that calls a user's code raises an error here if that hangs."""
        return work()

    def close(self) -> None:  # noqa: B027 - most plays hold nothing
        """The run is over, whether or not it has finished."""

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

    def candidates(self) -> list[Candidate]:
        """What a search finds for the coming turn."""
        return []

    def show(self, offer: Offer, ranks: Sequence[int] = ()) -> None:
        """Have the coming turn's read bring these of its `candidates`, or all the notes."""
        self.clues["offer"] = offer
        self.clues["candidates"]["shown"][0] = False
        self.clues["candidates"]["shown"][0, list(ranks)] = True

    def surcharge_and_ages(self) -> tuple[float, list[int]]:
        """Of the turn just taken, as `CLUES` has them."""
        clues = self.clues[0]
        return float(clues["surcharge"]), clues["recalled"][: clues["recalled_count"]].tolist()

    def vocabulary(self) -> Vocabulary:
        """Words that its turns have shown, by which to say what a learner has learned."""
        return Vocabulary({}, {})

    def info(self, info: tuple[Any, ...]) -> dict[str, Any]:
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
        result: Result = self._advance(self.state_pointer.address, arm, observation)
        return result

    def stepper(self) -> Callable[[int, Array], Result]:
        return partial(self._advance, self.state_pointer.address)

    @cached_property
    def state_pointer(self) -> StatePointer:
        """`state`, in the one type that every task's has. So a learner's loop is compiled once for them all."""
        return StatePointer(self.state)

    @cached_property
    def function(self) -> Callable[..., Any]:
        """`_advance_noting_info`, as the argument of another kernel."""
        return _entry(_advance_noting_info, type(self), self.state_pointer.state_type, FUNCTION_TYPE.signature)

    @cached_property
    def _advance(self) -> Callable[..., Any]:
        return _entry(_advance, type(self), self.state_pointer.state_type, _TYPES)

    def __getstate__(self) -> dict[str, Any]:
        derived = "state_pointer", "function", "_advance"
        return {name: value for name, value in vars(self).items() if name not in derived}


_TYPES = type_of(0, 0, np.zeros(1, np.float32))
FUNCTION_TYPE = function_type((0.0, True, True, 0, 0), (*_TYPES, *type_of(np.zeros(1))))


@cache
def _entry(function: Callable[..., Any], play: type[CompiledPlay], state_type: Any, types: Any) -> Callable[..., Any]:
    return typed(bind(function, play.__name__, advance=play.kernel, state_type=state_type), types)


# `bind` gives these names a play's kernel, and the type of its state.
advance: Callable[[Any, int, Array], Result]
state_type: Any


def _advance(address: int, arm: int, observation: Array) -> Result:
    return advance(dereference(address, state_type), arm, observation)


def _advance_noting_info(
    address: int, arm: int, observation: Array, noted: Array
) -> tuple[float, bool, bool, int, int]:
    reward, won, cut_off, reads, writes, info = advance(dereference(address, state_type), arm, observation)
    for column in range(len(info) if len(noted) else 0):
        noted[column] = info[column]
    return reward, won, cut_off, whole(reads), whole(writes)
