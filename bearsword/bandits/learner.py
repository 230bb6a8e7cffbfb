"""One learner behind `select` and `update`: a built-in one, or a user's class. Both check what they are given."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np

from bearsword.bandits.arms import checked_choice
from bearsword.bandits.features import Features, named_context, places_in, require
from bearsword.bandits.informed import CLUES, Host, Informed
from bearsword.bandits.kind import MAX_CONTEXT, Settings
from bearsword.bandits.pending import Pending, Select, numbers_of
from bearsword.bandits.registry import kind_named
from bearsword.support.chance import Purpose, new_stream
from bearsword.support.kernels import Array, HoldsEntries, bind, direct, inline, type_of

NO_CONTEXT = np.zeros(0, np.float32)
MAX_REWARD = 1e100  # Its square, summed over any run, is still finite.


class Bandit(Protocol):
    """A learner, as `make` returns it."""

    arms: int

    def select(self, context: Any = None) -> int:
        """The arm for this turn. `context` holds the turn's features."""

    def update(self, arm: int, reward: float) -> None:
        """Credit a reward to a turn on which `arm` was selected."""

    def end_episode(self) -> None:
        """Say that the episode is over."""

    @property
    def probability(self) -> float:
        """The probability with which the last arm was selected, or NaN where the learner has none."""


class Made(Bandit, Protocol):
    """A learner as `make` gives it, whose rewards may come late."""

    def update(self, arm: int, reward: float, context: Any = None) -> None:
        """Credit the oldest select of this arm that has no reward yet or, with `context`, the one that was given it."""

    def give_up(self, arm: int, context: Any = None) -> None:
        """Say that no reward will come for the select that `update` would credit."""


def checked_reward(reward: Any) -> float:
    try:
        if math.fabs(reward) <= MAX_REWARD:
            return float(reward)
    except (TypeError, OverflowError):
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
late_update: Callable[..., None]
end_episode: Callable[..., None]
hear: Callable[..., None]


@inline
def _need_finite(context: Array) -> None:
    for value in context:
        if not math.isfinite(value):
            raise ValueError("A context holds only finite numbers.")


def _select(state: Array, context: Array) -> int:
    _need_finite(context)
    return select(state[0], context)


def _update(state: Array, arm: int, reward: float) -> None:
    if not state[0].frozen:
        state[0].updates += 1
        update(state[0], arm, reward)


def _late_update(state: Array, arm: int, reward: float, context: Array, following: Array, memo: float) -> None:
    _need_finite(context)
    if not state[0].frozen:
        state[0].updates += 1
        late_update(state[0], arm, reward, context, following, memo)


def _end_episode(state: Array) -> None:
    end_episode(state[0])


def _hear(state: Array, clues: Array) -> None:
    hear(state[0], clues[0])


@cache
def _entries(name: str) -> tuple[Callable[..., int], Callable[..., None], Callable[..., None]]:
    kind = kind_named(name)
    state = np.zeros(1, kind.state)
    return (
        direct(bind(_select, name, select=kind.select), type_of(state, NO_CONTEXT)),
        direct(bind(_update, name, update=kind.update), type_of(state, 0, 0.0)),
        direct(bind(_end_episode, name, end_episode=kind.end_episode), type_of(state)),
    )


@cache
def _late_entry(name: str) -> Callable[..., None]:
    kind = kind_named(name)
    types = type_of(np.zeros(1, kind.state), 0, 0.0, NO_CONTEXT, NO_CONTEXT, 0.0)
    return direct(bind(_late_update, name, late_update=kind.late_update), types)


@cache
def _hear_entry(name: str, informed: Informed) -> Callable[..., None]:
    types = type_of(np.zeros(1, kind_named(name).state), np.zeros(1, CLUES))
    return direct(bind(_hear, name, hear=informed.hear), types)


class Learner(HoldsEntries):
    """A built-in learner. The fields of its state read as attributes, such as `values`, `mean` or `count`."""

    def __init__(
        self,
        name: str,
        arms: int,
        seed: int,
        settings: Settings,
        part: int = 0,
        features: Features = (),
        host: Host | None = None,
    ) -> None:
        """A learner with no `host` chooses among something other than one turn's arms."""
        require(settings.needs(), features, name)
        self.features = features
        self.name, self.arms, self.kind, self.settings = name, arms, kind_named(name), settings
        self.state = np.zeros(1, self.kind.state)
        self.state["arms"], self.state["probability"] = arms, math.nan
        self.state["stream"] = new_stream(seed, Purpose.LEARNER, part)
        self.state["places"] = places_in(features)
        settings.apply(self.state)
        self.is_informed = bool(self.kind.informed and host and self.kind.informed.meet(self.state, features, host))
        self._contextual, self.context_length = self.kind.contextual, -1
        self._pending = Pending()
        # The last select joins the pending ones only if its reward is not the next thing to come.
        self._latest: tuple[int, bytes] | None = None

    def select(self, context: Any = None) -> int:
        if self._latest:
            self._queue_latest()
        numbers = self._checked(context) if self._contextual else NO_CONTEXT
        arm: int = self._select(self.state, numbers)
        self._latest = arm, numbers.tobytes() if self._contextual else b""
        if self._pending:
            self._pending.follow_with(self._latest[1])
        return arm

    def update(self, arm: int, reward: float, context: Any = None) -> None:
        arm, reward = checked_choice(arm, self.arms), checked_reward(reward)
        named = self._checked(context).tobytes() if context is not None and self._contextual else None
        if not self._pending and (named is None or (self._latest and self._latest[1] == named)):
            self._latest = None
            self._update(self.state, arm, reward)
        elif select := self.pending().take(arm, named):
            self._count_waiting(select.arm, -1)
            self._credit(arm, reward, select if select.arm == arm else replace(select, memo=math.nan))
        elif named is None:
            self._update(self.state, arm, reward)
        else:
            self._credit(arm, reward, Select(arm, named, math.nan))

    def give_up(self, arm: int, context: Any = None) -> None:
        named = self._checked(context).tobytes() if context is not None and self._contextual else None
        if select := self.pending().take(arm, named):
            self._count_waiting(select.arm, -1)
            if select.ends_episode:
                self.end_episode_now()

    def hear(self, clues: Array) -> None:
        """Take one record of `CLUES`, after each turn and before its reward, and at the start of each episode."""
        if clues.dtype != CLUES or clues.shape != (1,):
            raise ValueError("Clues are one record of CLUES.")
        if self.kind.informed:
            _hear_entry(self.name, self.kind.informed)(self.state, clues)

    def end_episode(self) -> None:
        if not self.pending().defer_end():
            self.end_episode_now()

    def end_episode_now(self) -> None:
        self._end_episode(self.state)

    def pending(self) -> Pending:
        self._queue_latest()
        return self._pending

    def wait_for(self, select: Select) -> None:
        self._count_waiting(select.arm, 1)
        if given_up := self._pending.add(select):
            self._count_waiting(given_up.arm, -1)

    def _queue_latest(self) -> None:
        if self._latest:
            self.wait_for(Select(*self._latest, self.kind.memo(self.state[0])))
            self._latest = None

    def _count_waiting(self, arm: int, change: int) -> None:
        self.state["waiting"][0, arm] += change
        self.state["waits"][0] += change

    def _credit(self, arm: int, reward: float, select: Select) -> None:
        if self.kind.late_update is None:
            self._update(self.state, arm, reward)
        else:
            contexts = numbers_of(select.context), numbers_of(select.following)
            _late_entry(self.name)(self.state, arm, reward, *contexts, select.memo)
        if select.ends_episode:
            self.end_episode_now()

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
        if self.kind.watches and len(numbers) != len(self.features):
            return named_context(numbers, self.features, self.name, needed=bool(self.settings.needs()))
        if len(numbers) != self.context_length:
            if self.context_length >= 0:
                raise ValueError(f"This context has {len(numbers)} numbers, and the first had {self.context_length}.")
            self.context_length = len(numbers)
        return numbers


class UserLearner:
    """A user's object with `select` and `update` and, if it likes, `end_episode`, `hear` and `probability`.

    An `update` with a parameter named `context` is told the context that a caller names.
    """

    def __init__(self, own: Any, arms: int) -> None:
        self.own, self.arms = own, arms
        self.is_informed, self._takes_context = hasattr(own, "hear"), False
        with suppress(ValueError):  # A compiled extension's method may have no signature.
            self._takes_context = "context" in inspect.signature(own.update).parameters

    def select(self, context: Any = None) -> int:
        arm = self.own.select(context)
        if type(arm) is int and 0 <= arm < self.arms:  # Here and in `update`, the usual case is spared a call.
            return arm
        try:
            return checked_choice(arm, self.arms)
        except ValueError as error:
            raise ValueError(f"{type(self.own).__name__}.select() returned a bad arm. {error}") from None

    def update(self, arm: int, reward: float, context: Any = None) -> None:
        if not (type(arm) is int and 0 <= arm < self.arms and type(reward) is float and abs(reward) <= MAX_REWARD):
            arm, reward = checked_choice(arm, self.arms), checked_reward(reward)
        if self._takes_context:
            self.own.update(arm, reward, context=context)
        else:
            self.own.update(arm, reward)

    def give_up(self, arm: int, context: Any = None) -> None:
        pass

    def hear(self, clues: Array) -> None:
        self.own.hear(clues[0].copy())

    def end_episode(self) -> None:
        if hasattr(self.own, "end_episode"):
            self.own.end_episode()

    end_episode_now = end_episode

    @property
    def probability(self) -> float:
        return float(getattr(self.own, "probability", math.nan))

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("own"), name)
