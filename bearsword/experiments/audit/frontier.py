"""The report's figure: use kept against prompt tokens."""

import io

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from bearsword.experiments.audit.findings import Findings
from bearsword.experiments.audit.policies import BASELINE
from bearsword.experiments.audit.replay import TOTALS
from bearsword.experiments.report.figures import STYLE
from bearsword.experiments.report.pens import pens_for
from bearsword.experiments.report.trade_off import GREY, frontier

WIDEST = 2.0
"""As a multiple of the baseline's tokens. A policy that costs more is left off, or it would crowd the rest together."""

_AXES = TOTALS.index("tokens"), TOTALS.index("use_kept")


def drawn(findings: Findings) -> bytes:
    """As a PNG."""
    shown = [one for one in findings.standings if one.figures["relative_tokens"].mean <= WIDEST]
    pens, tried = pens_for(("", one.policy.name) for one in findings.standings), findings.measured.tried
    with matplotlib.style.context(["default", STYLE]):
        figure = Figure((8, 3.8), layout="constrained")
        axes, points = figure.subplots(), []
        for one in shown:
            name, x, y = one.policy.name, one.figures["relative_tokens"], one.figures["use_kept"]
            colour, _, marker = pens["", name]
            others = [tuple(totals[[*_AXES]] / tried[0][1][[*_AXES]]) for each, totals in tried if each.name == name]
            if others[1:]:
                line = zip(*frontier([pair for pair in others if pair[0] <= WIDEST] or others), strict=True)
                axes.plot(*line, color=colour, linewidth=0.8, linestyle=":")
            axes.plot([x.low, x.high], [y.mean] * 2, [x.mean] * 2, [y.low, y.high], color=colour, linewidth=0.9)
            label = name + " (recommended)" * (one is findings.recommended)
            axes.plot(x.mean, y.mean, color=colour, marker=marker, linestyle="", markersize=7, label=label)
            points.append((x.mean, y.mean))
        best = frontier(points)
        steps = zip(*best, (axes.get_xlim()[1], best[-1][1]), strict=True)
        axes.step(*steps, where="post", color=GREY, linewidth=3, alpha=0.35, zorder=1.5, label="frontier")
        axes.set(xlabel=f"prompt tokens (× {BASELINE})", ylabel=f"use kept (× {BASELINE})", xlim=0, ylim=0)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        figure.legend(loc="outside right upper")
        figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()
