"""Plays a user's class, and checks all that it returns."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from bearsword.bandits.arms import FORCED, Write
from bearsword.scheduling.observer import Observer, checked_number
from bearsword.scheduling.play import NO_FACTS, RESET, Play, Result
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array

_STEPS = [(reads, write, int(write > 0), write == Write.SUMMARY) for reads, write in FORCED.tolist()]


class OwnPlay(Play):
    def __init__(self, task: type, settings: dict[str, Any], new_observer: Callable[[], Observer], width: int) -> None:
        self._class, self._settings, self._new_observer, self.width = task, settings, new_observer, width
        self._reward_name = f"The reward from {task.__name__}.step()"

    def start(self, seed: int) -> None:
        self.task, self._observer = self._class(seed, **self._settings), self._new_observer()

    def advance(self, arm: int, observation: Array) -> Result:
        if arm == RESET:
            self._text = self.task.reset()
            if not isinstance(self._text, str):
                raise self._wrong("reset() must return the episode's first text", self._text)
            self._observer.begin(observation)
            self._show(self._text, observation)
            return 0.0, False, False, 0, 0, NO_FACTS
        reads, write, writes, summarised = _STEPS[arm]
        returned = self.task.step(reads, write)
        if not (isinstance(returned, tuple | list) and len(returned) == 2 and isinstance(returned[0], str | None)):
            raise self._wrong("step() must return the next text, or None at the end, and the reward", returned)
        self._text, reward = returned[0], checked_number(returned[1], self._reward_name)
        if reads:
            self._ids("read")
        wrote = self._ids("wrote") if writes else None
        price = self._observer.count(reads, writes, summarised, writes if wrote is None else len(wrote), observation)
        self._show(self._text or "", observation)
        return reward - price, self._text is None, False, reads, writes, NO_FACTS

    def info(self, facts: tuple[Any, ...]) -> dict[str, Any]:
        return {"text": self._text or ""}

    def _show(self, text: str, observation: Array) -> None:
        features = getattr(self.task, "features", None)
        if features is not None and not isinstance(features, Mapping):
            raise self._wrong("features must be numbers by name", features)
        try:
            self._observer.show(text, features, observation)
        except UserError as error:
            raise UserError(f"{self._class.__name__}.features: {error}") from None

    def _ids(self, name: str) -> Collection[Any] | None:
        ids = getattr(self.task, name, None)
        if callable(ids):  # A method that happens to have the name.
            return None
        if ids is not None and (isinstance(ids, str) or not isinstance(ids, Collection)):
            raise self._wrong(f"{name} must be a list of note ids", ids)
        return ids

    def _wrong(self, rule: str, value: Any) -> UserError:
        return UserError(f"{self._class.__name__}.{rule}, not {value!r:.200}.")
