"""The rows that a store's search gives, and the candidates that a learner is shown of them."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np

from bearsword.bandits.candidates import CANDIDATE, tokens_in
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array

_LAST_YEAR = 2e11  # In Unix seconds. A later time is in milliseconds, or no time at all.
_DAY = 86_400


def parts_of(row: Any) -> tuple[str, float | None, float | None]:
    """Its text, its score and its time in Unix seconds. A score or a time that is no such thing is unknown.

    >>> parts_of((7, "Tea.")), parts_of((7, "Tea.", float("nan"), 86_400))
    (('Tea.', None, None), ('Tea.', None, 86400.0))
    """
    is_row = hasattr(row, "__len__") and not isinstance(row, (str, dict, set))
    if not is_row or not 2 <= len(row) <= 4 or not isinstance(row[1], str):
        raise UserError("A store's search gives tuples of an id and a text, and perhaps a score and a time.")
    score, time = [*row, None, None][2:4]
    seconds = _finite(time)
    return row[1], _finite(score), seconds if seconds is not None and 0 <= seconds < _LAST_YEAR else None


def candidates_of(rows: Sequence[Any], now: float) -> Array:
    """Records of `CANDIDATE`."""
    candidates = np.zeros(len(rows), CANDIDATE)  # Zeros, so that no stray bytes pad what is logged.
    if rows:
        texts, scores, times = zip(*map(parts_of, rows), strict=True)
        candidates["score"], candidates["tokens"] = np.array(scores, float), list(map(tokens_in, texts))
        candidates["age"] = np.maximum(now - np.array(times, float), 0.0) / _DAY
    return candidates


def _finite(value: Any) -> float | None:
    if value is None or type(value) is float:  # The usual cases, and far quicker.
        return value if value is None or math.isfinite(value) else None
    with suppress(TypeError, ValueError, OverflowError):
        number = value.timestamp() if isinstance(value, datetime) else float(value)
        return number if math.isfinite(number) else None
    return None
