"""Drawing the report's figures."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import EngFormatter, MaxNLocator
from matplotlib.transforms import ScaledTranslation, blended_transform_factory
from rich.cells import cell_len

from bearsword.experiments.report import panels, recall, trade_off
from bearsword.experiments.report.choices import Size
from bearsword.experiments.report.findings import Standing, no_memory, reference_rewards
from bearsword.experiments.report.folder import Entrant, ScenarioResults, column
from bearsword.experiments.report.landscapes import Landscape, landscapes
from bearsword.experiments.report.lettering import Lettering
from bearsword.experiments.report.pens import MAX_NAMED, pens_for
from bearsword.experiments.report.saving import SAVING, saved
from bearsword.experiments.results.csv_text import Row
from bearsword.experiments.scoring.statistics import Interval
from bearsword.experiments.scoring.verdicts import Key, key_of
from bearsword.support.kernels import Array

_INK, _FAINT = "#24292f", "#c4c9cf"
STYLE = SAVING | {
    "font.size": 9,
    "text.parse_math": False,
    "text.color": _INK,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.edgecolor": _FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#eef0f2",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.4,
    "legend.handlelength": 3.2,
}
_WIDTH, _HEIGHT = 5.2, 3.0  # Inches, of one chart without its legend.
_LEAST_HEIGHT = 1.7
_OVERVIEW_PANEL = 2.4  # The narrowest, in inches.
_LETTERS_AN_INCH = 14
_TITLE_LETTERS_AN_INCH = 11
_LEGEND_LINE = 0.18  # Inches.
_FEW_POINTS = 20
_MARKERS_A_LINE = 5
_MOST_BANDS = 4  # More would hide each other.
_FEW_TURNS = 100  # A point with fewer turns than this is mostly noise.
_REFERENCES = {
    "best": ("best known", (6, 3)),
    "no-memory": ("nothing forced", (8, 2, 1, 2, 1, 2)),
    "uniform": ("uniform forcing", (1, 2)),
}
_UNNAMED: dict[str, Any] = {"color": _FAINT, "linewidth": 0.7, "zorder": 1.5}

Legend = dict[str, Line2D]


class RenderedFigure(NamedTuple):
    subject: str
    """A word for its file's name."""
    formats: dict[str, bytes]
    caption: str


class Painter:
    """Draws within `style()`."""

    def __init__(
        self, scenarios: list[ScenarioResults], standings: list[Standing], chosen: list[Key] | None, size: Size | None
    ) -> None:
        self.scenarios, self._chosen, self._size = scenarios, chosen, size
        self._order = chosen or [standing.key for standing in standings]
        self.pens = pens_for(dict.fromkeys([*self._order, *(standing.key for standing in standings)]))
        self._names = {standing.key: standing.name for standing in standings}
        self._most_named = len(chosen) if chosen else MAX_NAMED
        self._width = size[0] if size else _WIDTH
        self._letter = Lettering([one.name for one in scenarios] + [one.name for one in standings])

    def style(self) -> AbstractContextManager[Any]:
        return matplotlib.style.context(["default", STYLE | {"font.family": self._letter.families}])

    def overview(self) -> RenderedFigure | None:
        """Every scenario's score so far, or its reward where some learner has no score, with one legend."""
        scenarios = [scenario for scenario in map(self._drawn, self.scenarios) if scenario.ranked]
        if not scenarios:
            return None
        width = self._width if self._size else 10.6 if len(scenarios) > 1 else 7.5
        rows = math.ceil(len(scenarios) / max(int(width / _OVERVIEW_PANEL), 1))
        columns = math.ceil(len(scenarios) / rows)
        height = rows * (_LEAST_HEIGHT if self._size else min(width / columns * 0.8, 3.6))
        figure = Figure((width, height), layout="constrained")
        named = self._order[: self._most_named]
        learners: Legend = {}
        references: Legend = {}
        for index, scenario in enumerate(scenarios):
            axes = figure.add_subplot(rows, columns, index + 1)
            if all(entrant.has_running_score for entrant in scenario.ranked):
                learners |= self._scores(axes, scenario, named)
                baseline = no_memory(scenario)
                references |= _reference_lines(
                    axes, {"best": 1, "uniform": 0} | ({"no-memory": baseline.score} if baseline else {})
                )
                axes.set_ylabel("score so far")
            else:
                learners |= self._rewards(axes, scenario, named)
                references |= _reward_references(axes, scenario)
                axes.set_ylabel(_reward_title(scenario))
            axes.set_title(self._letter(scenario.name, int(width / columns * 10)))
        places = {self._names[key]: place for place, key in enumerate(named)}
        self._add_legend(figure, sorted(learners.items(), key=lambda one: places.get(one[0], math.inf)), references)
        caption = (
            "The score that a run would have had if stopped at each turn. The strip beside a chart has the whole "
            "run's, with 95% intervals over seeds. A scenario in which some learner has no score shows the reward."
        )
        return RenderedFigure("overview", self._saved(figure), caption)

    def _drawn(self, scenario: ScenarioResults) -> ScenarioResults:
        if self._chosen is None:
            return scenario
        return replace(scenario, entrants=list(filter(None, map(scenario.entrant, self._chosen))))

    def _saved(self, figure: Any) -> dict[str, bytes]:
        """A figure is taller than was asked only where its charts and its legend need more."""
        if self._size:
            figure.set_figheight(max(self._size[1], figure.get_figheight()))
        return saved(figure)

    def pictures(self, whole: ScenarioResults) -> Iterator[RenderedFigure]:
        scenario = self._drawn(whole)
        if not scenario.ranked:
            return
        for rows in whole.recall:
            yield from self._recall(scenario, rows)
        named = [entrant.key for entrant in scenario.ranked[: self._most_named]]

        def chart(title: str, draw: Callable[[Axes], Legend], references: bool = False) -> dict[str, bytes]:
            axes = self._new_chart(scenario, title)
            learners = draw(axes)
            self._add_legend(
                axes.figure, list(learners.items()), _reward_references(axes, scenario) if references else {}
            )
            return self._saved(axes.figure)

        caption = "Mean reward a turn in each hundredth of the run, with 95% bands over seeds."
        if _is_short(scenario):
            caption = "Mean reward a turn so far. The strip has the whole run's, with 95% intervals over seeds."
        elif len(scenario.ranked) > _MOST_BANDS:
            caption = (
                "Mean reward a turn in each twentieth. The strip has the whole run's, with 95% intervals over seeds."
            )
        if scenario.references:
            caption += " The level lines are the scripted agent's means over a whole run."
        formats = chart(_reward_title(scenario), lambda axes: self._rewards(axes, scenario, named), references=True)
        yield RenderedFigure("reward", formats, caption)
        if scenario.plain_arms:
            formats = chart("share of turns on each arm", lambda axes: self._arm_shares(axes, scenario, named))
            yield RenderedFigure("arms", formats, "How often each learner played each arm, over all its finished runs.")
            return
        if columns := scenario.description.words.trade_off:
            (cost, gain), pens = columns, {key: self.pens[key] for key in named}
            title = f"{gain.title} against {cost.title}".lower()
            formats = chart(title, lambda axes: trade_off.draw(axes, scenario.ranked, pens, cost, gain))
            yield RenderedFigure("frontier", formats, trade_off.CAPTION)
        for landscape in landscapes(whole):
            axes = self._new_chart(scenario, landscape.title, height=_HEIGHT + 0.8)
            _heat_map(axes, landscape)
            yield RenderedFigure("landscape", self._saved(axes.figure), landscape.caption)
        for operation in ("read", "write"):
            formats = self._rates(scenario, named, operation)
            caption = f"Each learner's mean {operation}s a turn, forced or voluntary, as the run goes on."
            if operation == "write" and scenario.description.words.unit == "user":
                caption += " Write calls also count those that no decision asked for, as when a conversation ends."
            yield RenderedFigure(f"{operation}s", formats, caption)

    def _recall(self, scenario: ScenarioResults, rows: list[Row]) -> Iterator[RenderedFigure]:
        numbers = {key_of(row): number for number, row in enumerate(rows, start=1)}
        drawn = {numbers[key]: rows[numbers[key] - 1] for key in self._order if key in numbers}
        baseline = next((row for row in rows if row["bandit"] == row["baseline"]), None)
        for cost in recall.COSTS if drawn else ():
            words = cost.replace("_", " ")
            height = (_LEAST_HEIGHT if self._size else _HEIGHT + 0.8) + 2 * _LEGEND_LINE * bool(baseline)
            axes = self._new_figure(scenario, f"recall against {words}", height).add_subplot()
            legend = recall.draw(axes, drawn, cost, self._names, self.pens)
            if baseline:
                recall.add_relative_axes(axes, baseline, cost, self._letter(self._names[key_of(baseline)], 30))
            self._add_legend(axes.figure, list(legend.items()), {})
            subject = f"recall-{words.replace(' ', '-')}"
            yield RenderedFigure(subject, self._saved(axes.figure), recall.caption(rows, len(drawn)))

    def _new_chart(self, scenario: ScenarioResults, title: str, height: float = _HEIGHT) -> Axes:
        return self._new_figure(scenario, title, _LEAST_HEIGHT if self._size else height).add_subplot()

    def _new_figure(self, scenario: ScenarioResults, title: str, height: float) -> Figure:
        figure = Figure((self._width, height), layout="constrained")
        title = self._letter(f"{scenario.name}: {title}", int(self._width * _TITLE_LETTERS_AN_INCH))
        figure.suptitle(title, x=0.01, ha="left", fontsize=10)
        return figure

    def _rewards(self, axes: Axes, scenario: ScenarioResults, named: list[Key]) -> Legend:
        if _is_short(scenario):
            self._end_bars(axes, scenario, named, lambda entrant: entrant.reward)
            return self._over_turns(axes, scenario, named, _reward_so_far)
        if len(scenario.ranked) > _MOST_BANDS:
            self._end_bars(axes, scenario, named, lambda entrant: entrant.reward)
            entrants = [replace(one, curve=_twentieths(one.curve)) for one in scenario.ranked]
            return self._over_turns(axes, replace(scenario, entrants=entrants), named, partial(column, name="reward"))
        for entrant in scenario.ranked:
            if entrant.key in named:
                turn, low, high = (column(entrant.curve, name) for name in ("turn", "reward_low", "reward_high"))
                axes.fill_between(turn, low, high, color=self.pens[entrant.key].colour, alpha=0.15, linewidth=0)
        return self._over_turns(axes, scenario, named, partial(column, name="reward"))

    def _end_bars(
        self, axes: Axes, scenario: ScenarioResults, named: list[Key], of: Callable[[Entrant], Interval]
    ) -> None:
        """On axes of their own, since side by side they have no place among the turns."""
        entrants = [one for one in scenario.ranked if one.key in named]
        # A width in inches, since the layout would cut off one that grew with the chart.
        inches = axes.figure.dpi_scale_trans + ScaledTranslation(1, 0, axes.transAxes)  # type: ignore[arg-type]
        beside = blended_transform_factory(inches, axes.transAxes)
        strip = axes.inset_axes((0.12, 0, min(0.1 + 0.04 * len(entrants), 0.6), 1), transform=beside, sharey=axes)
        for place, entrant in enumerate(entrants):
            (mean, low, high), (colour, _, marker) = of(entrant), self.pens[entrant.key]
            marks: dict[str, Any] = {"marker": marker, "markevery": [1], "markersize": 3}
            strip.plot([place] * 3, [low, mean, high], color=colour, linewidth=1, **marks)
        strip.set(xlim=(-1, len(entrants)), xticks=[], facecolor="#f3f5f7")
        strip.set_title("run", loc="center", fontsize=7.5, pad=2)
        strip.tick_params(labelleft=False)
        strip.spines[:].set_visible(False)

    def _scores(self, axes: Axes, scenario: ScenarioResults, named: list[Key]) -> Legend:
        self._end_bars(axes, scenario, named, lambda entrant: entrant.score)
        legend = self._over_turns(axes, scenario, named, partial(column, name="score_so_far"))
        # Scores over a run's first few turns can be wild, and would flatten the rest.
        baseline = no_memory(scenario)
        ends = [entrant.score.mean for entrant in scenario.ranked] + ([baseline.score] if baseline else [])
        ends += [end for one in scenario.ranked for end in one.score if abs(end - one.score.mean) < 1]
        low, high = max(axes.dataLim.y0, min(*ends, 0) - 0.3), min(axes.dataLim.y1, max(*ends, 1) + 0.3)
        axes.set_ylim(min(low, 0, *ends) - 0.06, max(high, 1, *ends) + 0.06)
        return legend

    def _rates(self, scenario: ScenarioResults, named: list[Key], operation: str) -> dict[str, bytes]:
        rows, _ = panels.grid(len(named), self._width)
        height = 0.6 + rows * panels.ROW_HEIGHT * (0.65 if self._size else 1)
        figure = self._new_figure(scenario, f"{operation}s a turn", max(height, _LEAST_HEIGHT))
        panels.draw(figure, scenario.ranked[: len(named)], self.pens, f"{operation}_rate", self._letter)
        return self._saved(figure)

    def _over_turns(
        self, axes: Axes, scenario: ScenarioResults, named: list[Key], values: Callable[[list[Row]], Array]
    ) -> Legend:
        legend = self._lines(axes, scenario, named, lambda one: (column(one.curve, "turn"), values(one.curve)))
        axes.set(xlabel="turn", xlim=(0, max(one.curve[-1]["turn"] for one in scenario.ranked)))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        return legend

    def _arm_shares(self, axes: Axes, scenario: ScenarioResults, named: list[Key]) -> Legend:
        axes.set_xlabel("arm")
        return self._lines(axes, scenario, named, lambda one: (column(one.arms, "arm"), column(one.arms, "share")))

    def _lines(
        self, axes: Axes, scenario: ScenarioResults, named: list[Key], points: Callable[[Entrant], tuple[Array, Array]]
    ) -> Legend:
        legend: Legend = {}
        others: Legend = {}
        for place, entrant in enumerate(scenario.ranked, start=1):
            x, y = points(entrant)
            if entrant.key in named:
                colour, dashes, marker = self.pens[entrant.key]
                step = 1 if len(x) < _FEW_POINTS else len(x) // _MARKERS_A_LINE
                # Each line's markers start at another point, so that close lines can be told apart.
                marks: dict[str, Any] = {"marker": marker, "markevery": (place * 7 % step, step), "markersize": 4.5}
                legend[entrant.name] = axes.plot(x, y, color=colour, dashes=dashes, zorder=2 + 1 / place, **marks)[0]
            else:
                others["other learners"] = axes.plot(x, y, **_UNNAMED)[0]
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        axes.locator_params("y", nbins=5)
        return legend | others

    def _add_legend(self, figure: Any, learners: Sequence[tuple[str, Line2D]], references: Legend) -> None:
        """Below the charts, in as many columns as fit. The figure grows to make room."""
        line_length = int(figure.get_figwidth() * _LETTERS_AN_INCH)
        entries = [*learners, *references.items()]
        # The space keeps matplotlib from hiding a name that starts with an underscore.
        labels = [f" {self._letter(name, min(line_length, 72) - 8)}" for name, _ in entries]
        widths = [max(map(cell_len, label.split("\n"))) + 8 for label in labels]
        fitting = [
            count
            for count in range(1, min(len(labels), 5) + 1)
            if sum(part.max() for part in np.array_split(np.array(widths), count)) <= line_length
        ]
        columns = max(fitting, default=1)
        lines = math.ceil(len(labels) / columns) + sum(label.count("\n") for label in labels)
        figure.set_figheight(figure.get_figheight() + lines * _LEGEND_LINE)
        handles = [line for _, line in entries]
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, handletextpad=0.3, columnspacing=1.2)


def _is_short(scenario: ScenarioResults) -> bool:
    curve = scenario.ranked[0].curve
    return bool(curve[-1]["turn"] < _FEW_TURNS * len(curve))


def _reward_title(scenario: ScenarioResults) -> str:
    return "reward a turn so far" if _is_short(scenario) else "reward a turn"


def _reward_so_far(curve: list[Row]) -> Array:
    turns = column(curve, "turn")
    so_far: Array = (column(curve, "reward") * np.diff(turns, prepend=0)).cumsum() / turns
    return so_far


def _twentieths(curve: list[Row]) -> list[Row]:
    turns, rewards = column(curve, "turn"), column(curve, "reward")
    lengths, parts = np.diff(turns, prepend=0), np.array_split(np.arange(len(curve)), _FEW_POINTS)
    return [{"turn": turns[part[-1]], "reward": np.average(rewards[part], weights=lengths[part])} for part in parts]


def _reward_references(axes: Axes, scenario: ScenarioResults) -> Legend:
    legend = _reference_lines(axes, reference_rewards(scenario))
    axes.autoscale(axis="y")
    return legend


def _reference_lines(axes: Axes, levels: dict[str, float]) -> Legend:
    return {
        title: axes.axhline(levels[name], color=_INK, linewidth=0.9, dashes=dashes)
        for name, (title, dashes) in _REFERENCES.items()
        if name in levels
    }


def _heat_map(axes: Axes, landscape: Landscape) -> None:
    rewards = landscape.rewards.T
    mesh = axes.pcolormesh(rewards, cmap="YlGnBu", edgecolors="white", linewidth=1)
    for (row, place), reward in np.ndenumerate(rewards):
        if not math.isnan(reward):
            colour = "white" if np.asarray(mesh.norm(reward)) > 0.55 else _INK
            axes.text(
                place + 0.5,
                row + 0.5,
                f"{reward:z.2f}".replace("-", "−"),
                ha="center",
                va="center",
                color=colour,
                in_layout=False,
            )
    row, place = divmod(int(np.nanargmax(rewards)), rewards.shape[1])
    axes.add_patch(Rectangle((place, row), 1, 1, fill=False, edgecolor="#d55e00", linewidth=2, clip_on=False))
    for axis, (title, levels) in ((axes.xaxis, landscape.reading), (axes.yaxis, landscape.writing)):
        axis.set_ticks(np.arange(len(levels)) + 0.5, levels)
        axis.set_label_text(title)
    axes.grid(False)
    axes.spines[:].set_visible(False)
