from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from bearsword.cli.streams import say
from bearsword.support.phrases import counted

_DATES = [
    "%Y-%m-%d",
    "%Y-%m-%dT%H:%M",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S%z",
]


class Per(StrEnum):
    TURN = "turn"
    CONVERSATION = "conversation"


def evaluate(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A Scheduler's file or URL. It may be in use.")],
    per: Annotated[
        Per | None, typer.Option(help="What the figures are for. By default a turn, unless rewards come at the end.")
    ] = None,
    period: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Which period. By default the latest that was not paused.")
    ] = None,
    since: Annotated[
        datetime | None,
        typer.Option(formats=_DATES, metavar="DATE", help="Leave out conversations begun before this, as 2027-01-31."),
    ] = None,
    final: Annotated[bool, typer.Option("--final", help="No more rewards will come, so count every turn.")] = False,
    read_when: Annotated[
        list[str] | None,
        typer.Option(metavar="FEATURE", help="Also estimate reading only when this is above 0. It can be repeated."),
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="OUT", help="Also write the whole log as CSV.")] = None,
) -> None:
    """Say whether a Scheduler's learner beats its baseline, and what other read rules would have earned."""
    from bearsword.experiments.evaluation import evaluation, export, read_rules

    rules = {f"when {feature}": read_rules.read_when(feature) for feature in read_when or ()}
    unit: Any = per and per.value
    found = evaluation.evaluate(file, per=unit, period=period, since=since, final=final, read_rules=rules)
    written = None if csv is None else export.export_csv(file, csv)
    say(str(found))
    if written is not None:
        say(f"\nWrote {counted(written, 'decision')} to {csv}.")
