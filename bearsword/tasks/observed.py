"""A play in Python whose turns are text: what it shows and tells a learner."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bearsword.bandits.features import Features
from bearsword.bandits.informed import CLUES, MAX_RECALLED, Vocabulary
from bearsword.scheduling.explaining import vocabulary_of
from bearsword.scheduling.observer import COMMON_FEATURES, Observer
from bearsword.scheduling.play import Play
from bearsword.scheduling.text_features import word_codes
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array

_NAMING_TEXTS = 2000


class ObservedPlay(Play):
    _recalled: list[int]
    """For each note that the last turn read, best first, how many turns earlier it was written."""

    def __init__(self, features: Features) -> None:
        self._features, self.width = features, len(features)

    def text_and_words(self) -> tuple[str, Array]:
        return self._text, word_codes(self._text)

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
        return {"text": self._text}

    def _observe_with(self, observer: Observer) -> None:
        """Begin a run."""
        self._observer, self._recalled, self._texts = observer, [], list[str]()

    def _show(self, text: str, features: Mapping[str, Any] | None, observation: Array, where: str) -> None:
        """`where` names the features in an error."""
        self._text: str = text
        if len(self._texts) < _NAMING_TEXTS:
            self._texts.append(text)
        try:
            self._observer.show(text, features, observation)
        except UserError as error:
            raise UserError(f"{where}: {error}") from None
