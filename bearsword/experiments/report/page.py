"""Writing report.html, its figures and its tables."""

import math
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from bearsword.experiments.report import choices, findings, latex, recall
from bearsword.experiments.report.figures import Painter, RenderedFigure
from bearsword.experiments.report.folder import ScenarioResults, read_folder
from bearsword.experiments.report.outputs import PAGE, REPORT, stem_of, write_all
from bearsword.experiments.report.pens import MAX_NAMED
from bearsword.experiments.report.setup import SweepSetup, read_setup, seeds_in_words
from bearsword.experiments.scoring import verdicts
from bearsword.support.files import require_ours
from bearsword.version import __version__


def write_report(
    folder: str | Path,
    *,
    entries: Iterable[str] | None = None,
    rename: Mapping[str, str] | Iterable[str] = (),
    size: Sequence[float] | None = None,
) -> Path:
    """Write `report.html`, `figures/` and `tables/` into a results folder, from its files. Return the page's path.

    The figures draw only `entries`, in that order, and have the width and height of `size`, in inches. `rename` maps
    an entry's name to the one to show. Tables and tests always have every entry.
    """
    folder, inches = Path(folder), choices.checked_size(size)
    setup = read_setup(folder)
    scenarios = read_folder(folder, setup)
    chosen, scenarios = choices.chosen(scenarios, entries), choices.renamed(scenarios, rename)
    require_ours(folder / PAGE, REPORT)
    standings = findings.standings(scenarios)
    painter = Painter(scenarios, standings, chosen, inches)
    with painter.style():
        overview, pictures = painter.overview(), [list(painter.pictures(scenario)) for scenario in scenarios]
    source = _source(scenarios, setup)
    page = environment().get_template("page.html")
    texts = {
        PAGE: page.render(
            title=folder.resolve().name,
            scenarios=scenarios,
            standings=standings,
            setup=setup,
            source=source,
            pens=painter.pens,
            chosen=chosen,
            overview=overview,
            pictures=pictures,
        )
    }
    figures: dict[str, bytes] = {}
    if overview:
        figures |= _figure_files("", [overview])
    if any(scenario.ranked for scenario in scenarios):
        texts["tables/overview.tex"] = latex.overview(scenarios, standings, source)
    for number, (scenario, own) in enumerate(zip(scenarios, pictures, strict=True), start=1):
        if scenario.ranked:
            stem = stem_of(number, scenario.name)
            figures |= _figure_files(f"{stem}-", own)
            texts[f"tables/{stem}-ranking.tex"] = latex.ranking(scenario, source)
            if scenario.recall:
                texts[f"tables/{stem}-recall.tex"] = latex.recall_against_cost(scenario, source)
    write_all(folder, figures | {name: text.encode(errors="replace") for name, text in texts.items()})
    return folder / PAGE


def _source(scenarios: list[ScenarioResults], setup: SweepSetup) -> str:
    """What a reader needs to get the same figures."""
    runs = [run for scenario in scenarios for entrant in scenario.entrants for run in entrant.runs]
    seeds, lengths = {run["seed"] for run in runs}, sorted({one.entrants[0].summary["turns"] for one in scenarios})
    turns = " or ".join(f"{length:,.0f}" for length in lengths)
    parts = [f"Runs of {turns} turns, on seed{'s' * (len(seeds) > 1)} {seeds_in_words(seeds)}."]
    if setup.models:
        parts.append(f"Played by {', '.join(dict.fromkeys(setup.models.values()))}.")
    ours = [f"{name} {setup.versions[name]}" for name in ("bearsword", "simulation", "suite") if name in setup.versions]
    return " ".join([*parts, f"Made with {', '.join(ours)}." if ours else "The folder records no version."])


def _figure_files(prefix: str, pictures: list[RenderedFigure]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    seen = Counter[str]()
    for subject, formats, _ in pictures:
        seen[subject] += 1
        stem = f"figures/{prefix}{subject}{f'-{seen[subject]}' * (seen[subject] > 1)}"
        files |= {f"{stem}.{suffix}": content for suffix, content in formats.items()}
    return files


def environment(*packages: str) -> Environment:
    """For the report's templates, and those of other packages."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (__package__, *packages)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": _figure, "base64": lambda data: b64encode(data).decode()}
    environment.tests["known"] = lambda value: isinstance(value, float) and not math.isnan(value)
    environment.globals |= {"findings": findings, "recall": recall, "verdicts": verdicts, "bar_scale": _bar_scale}
    environment.globals |= {"MAX_NAMED": MAX_NAMED, "inf": math.inf, "version": __version__}
    return environment


def _figure(value: float, digits: int = 0, sign: str = "-") -> str:
    return "–" if math.isnan(value) else f"{value:{sign}z,.{digits}f}".replace("-", "−")


def _bar_scale(scenario: ScenarioResults) -> Callable[[float], str]:
    """From a reward to its place, as a percentage, on an axis that holds all the scenario's intervals."""
    ends = [end for entrant in scenario.ranked for end in entrant.reward]
    if baseline := findings.no_memory(scenario):
        ends.append(baseline.reward)
    low, high = np.nanmin(ends), np.nanmax(ends)
    return lambda reward: f"{4 + 92 * (reward - low) / (high - low) if high > low else 50:.1f}%"
