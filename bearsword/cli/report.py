from pathlib import Path
from typing import Annotated

import typer


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `bearsword run` wrote.")],
    entry: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Draw only this entry in the figures. Repeat for more.")
    ] = None,
    rename: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Show an entry under another name. Repeat for more.")
    ] = None,
    size: Annotated[
        tuple[float, float] | None, typer.Option(metavar="WIDTH HEIGHT", help="The size of each figure, in inches.")
    ] = None,
) -> None:
    """Write a sweep's results as one web page, with its figures as PNG, PDF and SVG, and its tables as LaTeX."""
    from bearsword.experiments.report.page import write_report

    page = write_report(folder, entries=entry or None, rename=rename or (), size=size)
    typer.echo(f"Open {page} in a browser. Beside it are figures/ and tables/.")
