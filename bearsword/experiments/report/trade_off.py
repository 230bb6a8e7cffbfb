"""A task's gain against its cost, with the frontier: the learners that no other beats on both."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bearsword.experiments.report.folder import Entrant, column
from bearsword.experiments.report.pens import Pen
from bearsword.experiments.scoring.statistics import interval
from bearsword.experiments.scoring.verdicts import Key
from bearsword.tasks.protocol import Column

CAPTION = "Each learner's mean, with its 95% interval over seeds. No learner is above or left of the frontier."

GREY = "#8c959f"


def frontier(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Of pairs of a cost and a gain, those that gain more than every cheaper one.

    >>> frontier([(3, 0.5), (0, 0.1), (1, 0.6), (1, 0.4), (4, 0.7), (5, 0.7)])
    [(0, 0.1), (1, 0.6), (4, 0.7)]
    """
    best: list[tuple[float, float]] = []
    for cost, gain in sorted(points, key=lambda point: (point[0], -point[1])):
        if not best or gain > best[-1][1]:
            best.append((cost, gain))
    return best


def draw(axes: Axes, entrants: list[Entrant], pens: Mapping[Key, Pen], cost: Column, gain: Column) -> dict[str, Line2D]:
    """Learners that have no pen are grey. Return the legend."""
    legend, points = {}, []
    for entrant in entrants:
        costs, gains = column(entrant.finished, cost.name), column(entrant.finished, gain.name)
        if not (measured := ~np.isnan(gains)).any():
            continue
        x, (y, low, high) = costs[measured].mean(), interval(gains[measured])
        colour, _, marker = pens.get(entrant.key, Pen(GREY, (), "."))
        axes.plot([x, x], [low, high], color=colour, linewidth=1)
        name = entrant.name if entrant.key in pens else "other learners"
        legend[name] = axes.plot(x, y, color=colour, marker=marker, linestyle="")[0]
        points.append((x, y))
    if points:
        steps = zip(*frontier(points), strict=True)
        legend["frontier"] = axes.step(*steps, where="post", color=GREY, linewidth=1, zorder=1.8)[0]
    axes.set(xlabel=f"{cost.title.lower()} of a run", ylabel=gain.title.lower())
    return legend
