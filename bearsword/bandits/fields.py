"""The fields of a learner's record as a file holds them, and the checks that its numbers pass on their way back.

Kernels check no index, so nothing else may put a file's numbers into a record.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bearsword.bandits.kind import MAX_COUNT, Kind
from bearsword.bandits.learner import Learner
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array

_COUNTERS = {"updates": MAX_COUNT, "turn": MAX_COUNT}
_NEVER_NEGATIVE = {"count", "turns", "tried", "wins", "losses", "share", "probabilities", "trials", "scenarios"}


def fields_of(state: Array, prefix: str = "") -> Iterator[tuple[str, Array]]:
    """A view of each field. One inside another is named `outer.inner`."""
    for name in state.dtype.names or ():
        if state[name].dtype.names:
            yield from fields_of(state[name], f"{prefix}{name}.")
        else:
            yield prefix + name, state[name]


def saved_name(kind: Kind, name: str) -> str:
    outer, dot, inner = name.partition(".")
    return kind.saved_as.get(name) or kind.saved_as.get(outer, outer) + dot + inner


def trimmed(values: Array) -> Any:
    """Zeros at the end of each axis are left out."""
    ends = [max(used, default=0) + 1 for used in np.nonzero(values)] if values.ndim else []
    return values[tuple(slice(end) for end in ends)].tolist()


def fill(learner: Learner, saved: Mapping[str, Any]) -> None:
    limits = {**_COUNTERS, "decision.arm": learner.arms, **learner.kind.limits}
    fields = {saved_name(learner.kind, name): (field, limits.get(name)) for name, field in fields_of(learner.state)}
    for name, values in saved.items():
        field, limit = fields.get(name, (None, None))
        if field is None or (field.dtype.kind in "iu" and limit is None):
            raise UserError(f"A saved {learner.name} has no field {name!r}.")
        _fill(field, limit, name, values)


def _fill(field: Array, limit: int | None, name: str, saved: Any) -> None:
    try:
        values = np.array([saved], float)
        values = np.pad(values, [(0, whole - size) for whole, size in zip(field.shape, values.shape, strict=True)])
    except (TypeError, ValueError, OverflowError):
        raise UserError(f"The saved field {name!r} is not numbers that fit the shape {field.shape[1:]}.") from None
    if not (abs(values) <= np.finfo(field.dtype if field.dtype.kind == "f" else float).max).all():
        raise UserError(f"The saved field {name!r} holds a number that is not finite.")
    if limit and not ((values >= 0) & (values < limit) & (values % 1 == 0)).all():
        raise UserError(f"The saved field {name!r} takes whole numbers from 0 to {limit - 1}.")
    if name in _NEVER_NEGATIVE and (values < 0).any():
        raise UserError(f"The saved field {name!r} holds a negative number.")
    field[...] = values
