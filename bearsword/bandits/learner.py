"""One learner behind `select` and `update`: a built-in one, or a user's class. Both check what they are given."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from operator import index
from typing import Any, Protocol

import numpy as np

from bearsword.bandits.kind import MAX_CONTEXT, Settings
from bearsword.bandits.registry import kind_named
from bearsword.chance import Purpose, new_stream
from bearsword.kernels import Array, HoldsEntries, bind, direct, type_of

NO_CONTEXT = np.zeros(0, np.float32)
MAX_REWARD = 1e100  # Its square, summed over any run, is still finite.


class Bandit(Protocol):
    arms: int

    def select(self, context: Any = None) -> int: ...

    def update(self, arm: int, reward: float) -> None: ...

    def end_episode(self) -> None: ...

    @property
    def probability(self) -> float:
        """The probability with which the last arm was selected, or NaN where the learner has none."""


def checked_arm(arm: Any, arms: int) -> int:
    try:
        if 0 <= (number := index(arm)) < arms:
            return number
    except TypeError:
        pass
    raise ValueError(f"An arm is a whole number from 0 to {arms - 1}, not {arm!r}.")


def checked_reward(reward: Any) -> float:
    try:
        if -MAX_REWARD <= reward <= MAX_REWARD:
            return float(reward)
    except TypeError:
        pass
    raise ValueError(f"A reward is a finite number within ±{MAX_REWARD}, not {reward!r}.")


def checked_context(context: Any) -> Array:
    numbers = NO_CONTEXT if context is None else np.ascontiguousarray(context, np.float32)
    if numbers.ndim != 1 or len(numbers) > MAX_CONTEXT:
        raise ValueError(f"A context is a flat list of at most {MAX_CONTEXT} numbers, not {numbers.shape}.")
    return numbers


# `bind` gives these names a kind's kernels.
select: Callable[..., int]
update: Callable[..., None]
end_episode: Callable[..., None]


def _select(state: Array, context: Array) -> int:
    for value in context:
        if not math.isfinite(value):
            raise ValueError("A context holds only finite numbers.")
    return select(state[0], context)


def _update(state: Array, arm: int, reward: float) -> None:
    if not state[0].frozen:
        state[0].updates += 1
        update(state[0], arm, reward)


def _end_episode(state: Array) -> None:
    if not state[0].frozen:
        end_episode(state[0])


@cache
def _entries(name: str) -> tuple[Callable[..., int], Callable[..., None], Callable[..., None]]:
    kind = kind_named(name)
    state = np.zeros(1, kind.state)
    return (
        direct(bind(_select, name, select=kind.select), type_of(state, NO_CONTEXT)),
        direct(bind(_update, name, update=kind.update), type_of(state, 0, 0.0)),
        direct(bind(_end_episode, name, end_episode=kind.end_episode), type_of(state)),
    )


class Learner(HoldsEntries):
    """A built-in learner. The fields of its state read as attributes, such as `values`, `mean` or `count`."""

    def __init__(self, name: str, arms: int, seed: int, settings: Settings, part: int = 0) -> None:
        self.name, self.arms, self.kind, self.settings = name, arms, kind_named(name), settings
        self.state = np.zeros(1, self.kind.state)
        self.state["arms"], self.state["probability"] = arms, math.nan
        self.state["stream"] = new_stream(seed, Purpose.LEARNER, part)
        settings.apply(self.state)
        self._contextual, self._context_size = self.kind.contextual, -1

    def select(self, context: Any = None) -> int:
        arm: int = self._select(self.state, self._checked(context) if self._contextual else NO_CONTEXT)
        return arm

    def update(self, arm: int, reward: float) -> None:
        self._update(self.state, checked_arm(arm, self.arms), checked_reward(reward))

    def end_episode(self) -> None:
        self._end_episode(self.state)

    @property
    def probability(self) -> float:
        return float(self.state["probability"][0])

    # A compiled sweep never needs these, so they load late.
    @cached_property
    def _select(self) -> Callable[..., int]:
        return _entries(self.name)[0]

    @cached_property
    def _update(self) -> Callable[..., None]:
        return _entries(self.name)[1]

    @cached_property
    def _end_episode(self) -> Callable[..., None]:
        return _entries(self.name)[2]

    def __getattr__(self, name: str) -> Any:
        if "state" not in vars(self) or name not in self.state.dtype.names:
            raise AttributeError(name)
        value = self.state[name][0]
        return value[: self.arms].copy() if value.ndim == 1 else value.copy()

    def _checked(self, context: Any) -> Array:
        numbers = checked_context(context)
        if len(numbers) != self._context_size:
            if self._context_size >= 0:
                raise ValueError(f"This context has {len(numbers)} numbers, and the first had {self._context_size}.")
            self._context_size = len(numbers)
        return numbers


class UserLearner:
    """A user's object with `select` and `update` and, if it likes, `end_episode` and `probability`."""

    def __init__(self, own: Any, arms: int) -> None:
        self.own, self.arms = own, arms

    def select(self, context: Any = None) -> int:
        arm = self.own.select(context)
        try:
            return checked_arm(arm, self.arms)
        except ValueError as error:
            raise ValueError(f"{type(self.own).__name__}.select() returned a bad arm. {error}") from None

    def update(self, arm: int, reward: float) -> None:
        self.own.update(checked_arm(arm, self.arms), checked_reward(reward))

    def end_episode(self) -> None:
        if hasattr(self.own, "end_episode"):
            self.own.end_episode()

    @property
    def probability(self) -> float:
        return float(getattr(self.own, "probability", math.nan))

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("own"), name)
