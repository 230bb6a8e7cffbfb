"""Recall against a cost, as a frontier. Many entries are drawn in families, and numbered as in their table."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.scale import SymmetricalLogTransform
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from bearsword.experiments.report.folder import ScenarioResults, column
from bearsword.experiments.report.pens import MAX_NAMED, Pen, pens_for
from bearsword.experiments.report.trade_off import GREY, frontier
from bearsword.experiments.results.csv_text import Row
from bearsword.experiments.scoring.verdicts import Key, key_of

COSTS = {"tokens": "tokens of notes a turn", "write_calls": "write calls a turn"}

_WIDE_RANGE = 5  # Where the highest cost is this many times the median, the axis is logarithmic.
_LABEL_ROOM = np.array([0.16, 0.14])  # Inches, as is the next.
_MARGINS = 1.3
_LABEL_PLACES = ((-1, 1), (1, -1), (1, 1), (-1, -1))


def baseline_name(scenario: ScenarioResults, rows: list[Row]) -> str:
    return scenario.name_of((rows[0]["agent"], rows[0]["baseline"])) if rows[0]["baseline"] else ""


def method(rows: list[Row]) -> str:
    unit, count = rows[0]["unit"], max(row["units"] for row in rows)
    if count < 2:
        return "One seed gives no interval."
    averaged = "" if unit == "seed" else f", with seeds averaged within a {unit}"
    return f"Intervals are 95%, over {count:,} {unit}s{averaged}."


def caption(rows: list[Row], drawn: int) -> str:
    families = " A thin line joins the best of each kind. Numbers are the table's, where there is room." * (
        drawn > MAX_NAMED
    )
    return f"No entry's mean is above or left of the frontier. {method(rows)}{families}"


def draw(
    axes: Axes, numbered: Mapping[int, Row], cost: str, names: Mapping[Key, str], pens: Mapping[Key, Pen]
) -> dict[str, Line2D]:
    """`numbered` has rows of recall.csv by their numbers in the table. Return the legend."""
    rows, legend = list(numbered.values()), {}
    for name, family, (colour, _, marker) in _families(rows, names, pens):
        x, y = column(family, cost), column(family, "recall")
        bars: dict[str, Any] = {"color": colour, "linewidth": 0.8, "alpha": 0.3 if len(rows) > MAX_NAMED else 0.6}
        axes.vlines(x, column(family, "recall_low").clip(0), column(family, "recall_high").clip(0, 1), **bars)
        axes.hlines(y, column(family, f"{cost}_low").clip(0), column(family, f"{cost}_high"), **bars)
        axes.plot(*zip(*frontier(list(zip(x, y, strict=True))), strict=True), color=colour, linewidth=0.9)
        legend[name] = axes.plot(x, y, color=colour, marker=marker, markersize=5, linestyle="")[0]
    best = frontier([(row[cost], row["recall"]) for row in rows])
    steps = zip(*best, (max(row[cost] for row in rows), best[-1][1]), strict=True)
    legend["frontier"] = axes.step(*steps, where="post", color=GREY, linewidth=3, alpha=0.35, zorder=1.5)[0]
    axes.set(xlabel=COSTS[cost], ylabel="recall")
    spent = [row[cost] for row in rows if row[cost] > 0]
    if spent and max(spent) > _WIDE_RANGE * np.median(spent):
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(np.quantile(spent, 0.25))), linscale=0.4)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axes.set_xlabel(f"{COSTS[cost]} (logarithmic)")
    axes.update_datalim([(0, best[0][1])])
    axes.autoscale_view()
    if len(rows) > MAX_NAMED:
        _number(axes, numbered, cost)
    return legend


def add_relative_axes(axes: Axes, baseline: Row, cost: str, name: str) -> None:
    """The same two scales, as multiples of the baseline's figures."""
    if (recall := baseline["recall"]) > 0:
        right = axes.secondary_yaxis(
            "right", functions=(lambda y: np.divide(y, recall), lambda y: np.multiply(y, recall))
        )
        right.set_ylabel(f"× {name}")
        right.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if (spent := baseline[cost]) > 0:
        top = axes.twiny()  # A secondary axis would stay linear.
        if isinstance(scale := axes.xaxis.get_transform(), SymmetricalLogTransform):
            top.set_xscale("symlog", linthresh=scale.linthresh / spent, linscale=scale.linscale)
            powers = [10.0**power for power in range(-4, 7)]
            top.set_xticks([0, *(power for power in powers if power * spent >= scale.linthresh / 2)])
        top.set(xlim=np.divide(axes.get_xlim(), spent), xlabel=f"× {name}")
        top.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        top.grid(False)
        top.minorticks_off()


def _families(rows: list[Row], names: Mapping[Key, str], pens: Mapping[Key, Pen]) -> list[tuple[str, list[Row], Pen]]:
    """A few entries keep their own names and pens."""
    if len(rows) <= MAX_NAMED:
        return [(names[key_of(row)], [row], pens[key_of(row)]) for row in rows]
    kinds = defaultdict(list)
    for row in rows:
        kinds[row["kind"]].append(row)
    own = pens_for(key_of(family[0]) for family in kinds.values())
    return [
        (f"{kind} ({len(family)})" if family[1:] else names[key_of(family[0])], family, own[key_of(family[0])])
        for kind, family in kinds.items()
    ]


def _number(axes: Axes, numbered: Mapping[int, Row], cost: str) -> None:
    """Each number takes a free corner of its point, if there is one. Those on the frontier choose first."""
    to_chart = axes.transScale + axes.transLimits
    points = {number: to_chart.transform((row[cost], row["recall"])) for number, row in numbered.items()}
    taken, room = list(points.values()), _LABEL_ROOM / (np.divide(axes.figure.bbox.size, axes.figure.dpi) - _MARGINS)
    for number in sorted(numbered, key=lambda number: not numbered[number]["frontier"]):
        for corner in _LABEL_PLACES:
            place = points[number] + 0.55 * room * corner
            others = [other for other in taken if other is not points[number]]
            if not (abs(np.array(others) - place) < 0.75 * room).all(axis=1).any():
                taken.append(place)
                axes.annotate(str(number), place, xycoords="axes fraction", fontsize=6.5, ha="center", va="center")
                break
