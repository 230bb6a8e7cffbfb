"""The fields of a learner's record as nested lists, and the checks that a file's numbers pass on their way back.

Kernels check no index, so nothing else may put a file's numbers into a record.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bearsword.bandits.kind import MAX_COUNT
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


def trimmed(values: Array) -> Any:
    """Zeros at the end of each axis are left out."""
    ends = [max(used, default=0) + 1 for used in np.nonzero(values)] if values.ndim else []
    return values[tuple(slice(end) for end in ends)].tolist()


def fill(learner: Learner, name: str, saved: Any) -> None:
    field, limits = dict(fields_of(learner.state)).get(name), {**_COUNTERS, **learner.kind.limits}
    if field is None or (field.dtype.kind in "iu" and name not in limits):
        raise UserError(f"A saved {learner.name} has no field {name!r}.")
    try:
        values = np.array([saved], float)
        values = np.pad(values, [(0, room - size) for room, size in zip(field.shape, values.shape, strict=True)])
    except (TypeError, ValueError, OverflowError):
        raise UserError(f"The saved field {name!r} is not numbers that fit the shape {field.shape[1:]}.") from None
    if not (abs(values) <= np.finfo(field.dtype if field.dtype.kind == "f" else float).max).all():
        raise UserError(f"The saved field {name!r} holds a number that is not finite.")
    if name in limits and not ((values >= 0) & (values < limits[name]) & (values % 1 == 0)).all():
        raise UserError(f"The saved field {name!r} takes whole numbers from 0 to {limits[name] - 1}.")
    if name in _NEVER_NEGATIVE and (values < 0).any():
        raise UserError(f"The saved field {name!r} holds a negative number.")
    field[...] = values
