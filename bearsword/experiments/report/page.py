"""Writing report.html and its figures."""

import math
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from bearsword.errors import UserError
from bearsword.experiments.report import findings
from bearsword.experiments.report.figures import Painter, Picture
from bearsword.experiments.report.folder import ScenarioResults, read_folder
from bearsword.experiments.report.pens import MAX_NAMED
from bearsword.files import replacing

_OUR_FIGURE = re.compile(r"overview\.png|\d\d+-.*-(reward|arms|landscape|reads|writes)(-\d+)?\.png")


def write_report(folder: str | Path) -> Path:
    """Write `report.html` and `figures/*.png` into a results folder, from its CSV files. Return the page's path."""
    folder = Path(folder)
    scenarios = read_folder(folder)
    standings = findings.standings(scenarios)
    painter = Painter(scenarios, standings)
    with painter.style():
        overview, pictures = painter.overview(), [list(painter.pictures(scenario)) for scenario in scenarios]
    page = (
        _environment()
        .get_template("page.html")
        .render(
            title=folder.resolve().name,
            scenarios=scenarios,
            standings=standings,
            pens=painter.pens,
            overview=overview,
            pictures=pictures,
        )
    )
    files = {"overview.png": overview.png} if overview else {}
    for number, (scenario, own) in enumerate(zip(scenarios, pictures, strict=True), start=1):
        files |= _figure_files(number, scenario.name, own)
    try:
        _replace_figures(folder / "figures", files)
        with replacing(folder / "report.html") as file:
            file.write(page)
    except OSError as error:
        raise UserError(f"Cannot write the report into {folder}: {error}") from None
    return folder / "report.html"


def _figure_files(number: int, scenario: str, pictures: list[Picture]) -> dict[str, bytes]:
    stem = "-".join(re.findall(r"[^\W_]+", scenario))[:40].rstrip("-") or "scenario"
    files, seen = {}, Counter[str]()
    for subject, png, _ in pictures:
        seen[subject] += 1
        files[f"{number:02}-{stem}-{subject}{f'-{seen[subject]}' * (seen[subject] > 1)}.png"] = png
    return files


def _replace_figures(folder: Path, files: dict[str, bytes]) -> None:
    """An earlier report's figures go, so that none outlives its scenario. Other files stay."""
    folder.mkdir(exist_ok=True)
    for path in folder.iterdir():
        if _OUR_FIGURE.fullmatch(path.name):
            path.unlink()
    for name, png in files.items():
        (folder / name).write_bytes(png)


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("bearsword.experiments.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": _figure, "base64": lambda data: b64encode(data).decode()}
    environment.tests["known"] = lambda value: isinstance(value, float) and not math.isnan(value)
    environment.globals |= {"findings": findings, "bar_scale": _bar_scale, "MAX_NAMED": MAX_NAMED, "inf": math.inf}
    return environment


def _figure(value: float, digits: int = 0, sign: str = "-") -> str:
    return "–" if math.isnan(value) else f"{value:{sign}z,.{digits}f}".replace("-", "−")


def _bar_scale(scenario: ScenarioResults) -> Callable[[float], str]:
    """From a reward to its place, as a percentage, on an axis that holds all the scenario's intervals."""
    ends = [entrant.reward for entrant in scenario.ranked]
    low, high = np.nanmin(ends), np.nanmax(ends)
    return lambda reward: f"{4 + 92 * (reward - low) / (high - low) if high > low else 50:.1f}%"
