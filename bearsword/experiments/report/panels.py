"""One small chart for each learner, for lines that would hide each other on one."""

import math
from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from bearsword.experiments.report.folder import Entrant, column
from bearsword.experiments.report.lettering import Lettering
from bearsword.experiments.report.pens import Pen
from bearsword.experiments.scoring.verdicts import Key

_NARROWEST = 1.4  # Inches, as is the next.
ROW_HEIGHT = 0.95
_LETTERS_AN_INCH = 13


def grid(count: int, width: float) -> tuple[int, int]:
    """Rows and columns.

    >>> grid(9, 5.2), grid(4, 5.2), grid(1, 2)
    ((3, 3), (2, 2), (1, 1))
    """
    rows = math.ceil(count / max(int(width / _NARROWEST), 1))
    return rows, math.ceil(count / rows)


def draw(figure: Figure, entrants: list[Entrant], pens: Mapping[Key, Pen], measure: str, letter: Lettering) -> None:
    """A column of curves.csv that is never negative. All the charts have the same scales."""
    rows, columns = grid(len(entrants), figure.get_figwidth())
    last_turn = max(entrant.curve[-1]["turn"] for entrant in entrants)
    top = 1.08 * max(column(entrant.curve, measure).max() for entrant in entrants) or 1
    for index, entrant in enumerate(entrants):
        axes, colour = figure.add_subplot(rows, columns, index + 1), pens[entrant.key].colour
        turns, values = column(entrant.curve, "turn"), column(entrant.curve, measure)
        axes.plot(turns, values, color=colour, linewidth=1.1, marker="." * (len(turns) == 1), clip_on=False, zorder=3)
        axes.fill_between(turns, values, color=colour, alpha=0.12, linewidth=0)
        length = int((figure.get_figwidth() - 0.5) / columns * _LETTERS_AN_INCH)
        axes.set_title(letter(entrant.name, length), fontsize=8, pad=3)
        axes.set(xlim=(0, last_turn), ylim=(0, top))
        axes.xaxis.set_major_locator(MaxNLocator(2, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.tick_params(labelsize=7.5, labelleft=index % columns == 0, labelbottom=index + columns >= len(entrants))
    figure.supxlabel("turn", fontsize=9)
