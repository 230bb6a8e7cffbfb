"""The colour and dashes that stand for a learner, in every figure and table."""

from collections.abc import Iterable
from itertools import cycle, product
from typing import NamedTuple

from bearsword.experiments.report.folder import Key

# Okabe and Ito's palette for colour-blind readers, with its yellow darkened, and three more.
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#6a3d9a",
    "#9a9a1e",
    "#8c564b",
    "#b2182b",
)
_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2))

MAX_NAMED = len(_COLOURS)
"""A figure names this many learners. More would be a tangle."""


class Pen(NamedTuple):
    colour: str
    dashes: tuple[float, ...]


def pens_for(keys: Iterable[Key]) -> dict[Key, Pen]:
    pens = cycle(Pen(colour, dashes) for dashes, colour in product(_DASHES, _COLOURS))
    return dict(zip(keys, pens, strict=False))
