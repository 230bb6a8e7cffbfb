"""A user's class as a learner, with `select` and `update` or with `decide` and `learn`."""

import inspect
import math
from array import array
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bearsword.bandits.arms import checked_choice
from bearsword.bandits.candidates import Candidate, Offer, Use, from_records
from bearsword.bandits.features import Features
from bearsword.bandits.informed import Host, Outcome, Turn
from bearsword.bandits.learner import MAX_REWARD, checked_context, checked_reward
from bearsword.bandits.pending import Pending, Select
from bearsword.support.kernels import Array
from bearsword.support.plugins import check_methods


def decides(user_class: Any) -> bool:
    """A class that has `select` may have its own uses for the other names."""
    return hasattr(user_class, "decide") and not hasattr(user_class, "select")


def picks(user_class: Any) -> bool:
    return decides(user_class) and hasattr(user_class, "pick")


def check_class(name: str, user_class: Any) -> None:
    if not decides(user_class):
        return check_methods(name, user_class, {"select": ("context",), "update": ("arm", "reward")})
    possible = {
        "pick": ("record", "candidates", "text"),
        "observe": ("record", "used"),
        "finish": ("episode", "reward"),
    }
    optional = {method: parameters for method, parameters in possible.items() if hasattr(user_class, method)}
    return check_methods(name, user_class, {"decide": ("turn",), "learn": ("record", "outcome"), **optional})


def asked_for(user_class: Any, features: Features, host: Host) -> dict[str, Any]:
    """What a class is told because it has a parameter of that name."""
    known = {"feature_names": tuple(features), "arm_costs": host.costs, "steps_stay": host.steps_stay}
    return {name: value for name, value in known.items() if name in inspect.signature(user_class).parameters}


class UserLearner:
    """A user's object with `select` and `update` and, if it likes, `end_episode`, `hear` and `probability`.

    An `update` with a parameter named `context` is told the context that a caller names.
    """

    offer = Offer.TOP

    def __init__(self, own: Any, arms: int) -> None:
        self.own, self.arms = own, arms
        self.is_informed = self._takes_context = False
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

    def end_episode(self) -> None:
        if hasattr(self.own, "end_episode"):
            self.own.end_episode()

    end_episode_now = end_episode

    @property
    def probability(self) -> float:
        return float(getattr(self.own, "probability", math.nan))

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("own"), name)


class InformedUserLearner(UserLearner):
    """A user's object with `decide` and `learn`, as a `Policy`. Its records and episode states are lists of numbers.

    A stored record starts with its arm plus 1, so that none is all zeros. NaN may pad it.
    """

    def __init__(self, own: Any, arms: int, host: Host) -> None:
        self.own, self.arms, self.costs, self.is_informed = own, arms, host.costs or (0.0,) * arms, True
        self._episode, self._pending = b"", Pending()
        self.offer = Offer.CANDIDATES if picks(own) else Offer.TOP
        self.observes = picks(own) and hasattr(own, "observe")

    def decide(self, turn: Turn) -> tuple[int, bytes]:
        words = None if turn.words is None else turn.words.copy()
        shown = replace(turn, features=turn.features.copy(), words=words, episode=array("d", turn.episode).tolist())
        returned = self.own.decide(shown)
        try:
            arm, record = returned
            arm = checked_choice(arm, self.arms)
            turn.episode = _packed(shown.episode)
            return arm, _packed([arm + 1, *record])
        except (TypeError, ValueError, OverflowError) as error:
            rule = "must return an arm and a record. The record and turn.episode are lists of finite numbers"
            raise ValueError(f"{type(self.own).__name__}.decide() {rule}. {error}") from None

    def pick(self, record: bytes, candidates: Array, texts: Iterable[str], text: str) -> bytes:
        returned = self.own.pick(numbers := _unpacked(record), from_records(candidates, texts), text)
        try:
            candidates["shown"][[_rank_of(one, len(candidates)) for one in returned]] = True
            return _packed([array("d", record)[0], *numbers])
        except (TypeError, ValueError, OverflowError) as error:
            rule = "must return the candidates to show, or their ranks, and add only finite numbers to the record"
            raise ValueError(f"{type(self.own).__name__}.pick() {rule}. {error}") from None

    def observe(self, record: bytes, candidates: Array) -> None:
        judged = [(rank, use) for rank, use in enumerate(candidates["use"].tolist()) if use != Use.UNKNOWN]
        self.own.observe(_unpacked(record), {rank: use == Use.USED for rank, use in judged})

    def overruled(self, record: bytes, arm: int) -> bytes:
        return _packed([arm + 1, *_unpacked(record)])

    def learn(self, record: bytes, outcome: Outcome) -> None:
        recalled = [one and _unpacked(one) for one in outcome.recalled]
        self.own.learn(_unpacked(record), replace(outcome, recalled=recalled, arm=int(array("d", record)[0]) - 1))

    def finish(self, episode: bytes, reward: float) -> None:
        if hasattr(self.own, "finish"):
            self.own.finish(array("d", episode).tolist(), reward)

    def select(self, context: Any = None) -> int:
        arm, record = self.decide(turn := Turn(checked_context(context), episode=self._episode))
        self._episode = turn.episode
        self._pending.add(Select(arm, turn.features.tobytes(), record))
        return arm

    def update(self, arm: int, reward: float, context: Any = None) -> None:
        arm, reward = checked_choice(arm, self.arms), checked_reward(reward)
        if (select := self._take(arm, context)) is None:
            raise ValueError(f"No select of arm {arm} is waiting for a reward.")
        self.learn(self.overruled(select.record, arm), Outcome(reward, reward + self.costs[arm], self.costs[arm]))

    def _take(self, arm: int, context: Any = None) -> Select | None:
        return self._pending.take(arm, None if context is None else checked_context(context).tobytes())

    def give_up(self, arm: int, context: Any = None) -> None:
        self._take(arm, context)

    def end_episode(self) -> None:
        self.finish(self._episode, 0.0)
        self._episode = b""

    end_episode_now = end_episode


def _rank_of(picked: Any, count: int) -> int:
    if isinstance(picked, bool):  # A mask would pass for the ranks 0 and 1.
        raise ValueError(f"A rank is a whole number, not {picked}.")
    return checked_choice(picked.rank if isinstance(picked, Candidate) else picked, count, "A rank")


def _packed(numbers: Any) -> bytes:
    packed = array("d", list(numbers))
    if not all(map(math.isfinite, packed)):
        raise ValueError("One is not finite.")
    return packed.tobytes()


def _unpacked(record: bytes) -> list[float]:
    return [number for number in array("d", record)[1:] if not math.isnan(number)]
