"""Rules for reading that can be tried on a log, and the features that they may watch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bearsword.bandits.arms import MAX_READS
from bearsword.support.errors import UserError, suggest
from bearsword.support.kernels import Array

ReadRule = Callable[[Mapping[str, Array]], Any]
"""From each feature's values on many turns, the reads on each of those turns, or one number for them all."""

_SET_BY_EARLIER_READS = ("since_read", "read_held")


def read_when(feature: str) -> ReadRule:
    """The deepest read where a feature is above zero, and none elsewhere."""
    return lambda turns: MAX_READS * (turns[feature] > 0)


def _always(reads: int) -> ReadRule:
    return lambda turns: reads


USUAL_RULES = {
    "never": _always(0),
    **{f"always {reads}": _always(reads) for reads in range(1, MAX_READS + 1)},
    "when question_mark": read_when("question_mark"),
}


class _Columns(dict[str, Array]):
    def __missing__(self, name: str) -> Array:
        if name in _SET_BY_EARLIER_READS:
            raise UserError(f"A read rule cannot watch {name!r}: it would have had other values under that rule.")
        names = [known for known in self if not known.startswith(("word_", "own_"))]
        raise UserError(f"The log has no feature {name!r}. {suggest(name, names)}")


def reads_by(rules: Mapping[str, ReadRule], names: Sequence[str], features: Array) -> dict[str, Array]:
    """`features` has a row for each turn, and a column for each name."""
    columns = _Columns(each for each in zip(names, features.T, strict=True) if each[0] not in _SET_BY_EARLIER_READS)
    return {name: _checked(rule(columns), len(features), name) for name, rule in rules.items()}


def _checked(answer: Any, turns: int, name: str) -> Array:
    reads = np.asarray(answer)
    if reads.shape not in ((), (turns,)) or not np.isin(reads, range(MAX_READS + 1)).all():
        raise UserError(f"The read rule {name!r} must give a whole number from 0 to {MAX_READS} for each turn.")
    return np.broadcast_to(reads, turns).astype(np.int8)
