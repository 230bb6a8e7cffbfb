"""The colour, dashes and marker that stand for a learner, in every figure and table."""

from collections.abc import Iterable
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.markers import MarkerStyle

from bearsword.experiments.scoring.verdicts import Key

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
_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (8, 2))
_MARKERS = "os^Dv*PX<>p"  # Their number shares no factor with the dashes', so 55 pens differ without colour.

MAX_NAMED = len(_COLOURS)
"""A figure names this many learners. More would be a tangle."""


class Pen(NamedTuple):
    colour: str
    dashes: tuple[float, ...]
    marker: str

    @property
    def outline(self) -> str:
        """The marker, as the points of an SVG polygon around (0, 0)."""
        style = MarkerStyle(self.marker)
        corners = style.get_path().to_polygons(style.get_transform().frozen().scale(90, -90))[0]  # type: ignore[attr-defined]
        return " ".join(f"{x / 10:.1f},{y / 10:.1f}" for x, y in np.asarray(corners))


def pens_for(keys: Iterable[Key]) -> dict[Key, Pen]:
    pens = map(Pen, cycle(_COLOURS), cycle(_DASHES), cycle(_MARKERS))
    return dict(zip(keys, pens, strict=False))
