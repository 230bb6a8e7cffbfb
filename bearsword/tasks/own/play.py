"""Plays a user's class, and checks all that it returns."""

from collections.abc import Callable, Collection, Hashable, Mapping, Set
from typing import Any

import numpy as np

from bearsword.bandits.arms import FORCED, Write
from bearsword.bandits.features import Features
from bearsword.bandits.informed import CLUES, MAX_RECALLED, Vocabulary
from bearsword.scheduling.explaining import vocabulary_of
from bearsword.scheduling.observer import COMMON_FEATURES, Observer, checked_number
from bearsword.scheduling.play import NO_INFO, RESET, Play, Result
from bearsword.scheduling.text_features import word_codes
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array

_STEPS = [(reads, write, int(write > 0), write == Write.SUMMARY) for reads, write in FORCED.tolist()]
_TRACED_NOTES, _NAMING_TEXTS = 100_000, 2000


class OwnPlay(Play):
    def __init__(
        self, task: type, settings: dict[str, Any], new_observer: Callable[[], Observer], features: Features
    ) -> None:
        self._class, self._settings, self._new_observer = task, settings, new_observer
        self._features, self.width = features, len(features)
        self._reward_name = f"The reward from {task.__name__}.step()"

    def start(self, seed: int) -> None:
        self.task, self._observer = self._class(seed, **self._settings), self._new_observer()
        self._turn, self._written, self._recalled = 0, dict[Hashable, int](), list[int]()
        self._texts: list[str] = []

    def advance(self, arm: int, observation: Array) -> Result:
        if arm == RESET:
            self._text = self.task.reset()
            if not isinstance(self._text, str):
                raise self._wrong("reset() must return the episode's first text", self._text)
            self._observer.begin(observation)
            self._show(self._text, observation)
            return 0.0, False, False, 0, 0, NO_INFO
        reads, write, writes, summarised = _STEPS[arm]
        returned = self.task.step(reads, write)
        if not (isinstance(returned, tuple | list) and len(returned) == 2 and isinstance(returned[0], str | None)):
            raise self._wrong("step() must return the next text, or None at the end, and the reward", returned)
        self._text, reward = returned[0], checked_number(returned[1], self._reward_name)
        read, wrote = self._ids("read") if reads else None, self._ids("wrote") if writes else None
        self._turn += 1
        self._recalled = [self._turn - self._written.get(note, self._turn) for note in read] if read else []
        if wrote:
            self._written.update(dict.fromkeys(wrote, self._turn))
            while len(self._written) > _TRACED_NOTES:
                self._written = dict(list(self._written.items())[_TRACED_NOTES // 2 :])
        price = self._observer.count(reads, writes, summarised, writes if wrote is None else len(wrote), observation)
        self._show(self._text or "", observation)
        return reward - price, self._text is None, False, reads, writes, NO_INFO

    def text_and_words(self) -> tuple[str, Array]:
        return self._text or "", word_codes(self._text or "")

    def surcharge_and_ages(self) -> tuple[float, list[int]]:
        return 0.0, self._recalled[:MAX_RECALLED]

    @property
    def clues(self) -> Array:
        codes, recalled = self.text_and_words()[1], self.surcharge_and_ages()[1]
        clues = np.zeros(1, CLUES)
        clues["has_words"], clues["word_count"], clues["recalled_count"] = True, len(codes), len(recalled)
        clues["words"][0, : len(codes)], clues["recalled"][0, : len(recalled)] = codes, recalled
        return clues

    def vocabulary(self) -> Vocabulary:
        in_use = zip(self._features[len(COMMON_FEATURES) :], self._observer.own_features, strict=False)
        return vocabulary_of(self._texts)._replace(features=tuple(in_use))

    def info(self, info: tuple[Any, ...]) -> dict[str, Any]:
        return {"text": self._text or ""}

    def _show(self, text: str, observation: Array) -> None:
        if len(self._texts) < _NAMING_TEXTS:
            self._texts.append(text)
        features = getattr(self.task, "features", None)
        if features is not None and not isinstance(features, Mapping):
            raise self._wrong("features must be numbers by name", features)
        try:
            self._observer.show(text, features, observation)
        except UserError as error:
            raise UserError(f"{self._class.__name__}.features: {error}") from None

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
