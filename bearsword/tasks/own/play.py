"""Plays a user's class, and checks all that it returns."""

from collections.abc import Callable, Collection, Hashable, Mapping, Set
from typing import Any

from bearsword.bandits.arms import FORCED, Write
from bearsword.bandits.features import Features
from bearsword.scheduling.observer import Observer, checked_number
from bearsword.scheduling.play import NO_INFO, RESET, Result
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array
from bearsword.tasks.observed import ObservedPlay

_STEPS = [(reads, write, int(write > 0), write == Write.SUMMARY) for reads, write in FORCED.tolist()]
_TRACED_NOTES = 100_000


class OwnPlay(ObservedPlay):
    def __init__(
        self, task: type, settings: dict[str, Any], new_observer: Callable[[], Observer], features: Features
    ) -> None:
        self._class, self._settings, self._new_observer = task, settings, new_observer
        super().__init__(features)
        self._reward_name, self._features_name = f"The reward from {task.__name__}.step()", f"{task.__name__}.features"

    def start(self, seed: int) -> None:
        self.task, self._turn, self._written = self._class(seed, **self._settings), 0, dict[Hashable, int]()
        self._observe_with(self._new_observer())

    def advance(self, arm: int, observation: Array) -> Result:
        if arm == RESET:
            if not isinstance(first := self.task.reset(), str):
                raise self._wrong("reset() must return the episode's first text", first)
            self._observer.begin(observation)
            self._show_text(first, observation)
            return 0.0, False, False, 0, 0, NO_INFO
        reads, write, writes, summarised = _STEPS[arm]
        returned = self.task.step(reads, write)
        if not (isinstance(returned, tuple | list) and len(returned) == 2 and isinstance(returned[0], str | None)):
            raise self._wrong("step() must return the next text, or None at the end, and the reward", returned)
        text, reward = returned[0], checked_number(returned[1], self._reward_name)
        read, wrote = self._ids("read") if reads else None, self._ids("wrote") if writes else None
        self._turn += 1
        self._recalled = [self._turn - self._written.get(note, self._turn) for note in read] if read else []
        if wrote:
            self._written.update(dict.fromkeys(wrote, self._turn))
            while len(self._written) > _TRACED_NOTES:
                self._written = dict(list(self._written.items())[_TRACED_NOTES // 2 :])
        price = self._observer.count(reads, writes, summarised, writes if wrote is None else len(wrote), observation)
        self._show_text(text or "", observation)
        return reward - price, text is None, False, reads, writes, NO_INFO

    def _show_text(self, text: str, observation: Array) -> None:
        features = getattr(self.task, "features", None)
        if features is not None and not isinstance(features, Mapping):
            raise self._wrong("features must be numbers by name", features)
        self._show(text, features, observation, self._features_name)

    def _ids(self, name: str) -> list[Hashable] | None:
        ids = getattr(self.task, name, None)
        if ids is None or callable(ids):  # The latter is a method that happens to have the name.
            return None
        if isinstance(ids, str) or not isinstance(ids, Collection) or not all(isinstance(one, Hashable) for one in ids):
            raise self._wrong(f"{name} must be a list of note ids", ids)
        # A set's order differs from one process to the next.
        return sorted(ids, key=repr) if isinstance(ids, Set) else list(ids)

    def _wrong(self, rule: str, value: Any) -> UserError:
        return UserError(f"{self._class.__name__}.{rule}, not {value!r:.200}.")
