from pathlib import Path
from typing import Annotated

import typer


def report(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `bearsword run` wrote.")]) -> None:
    """Write a sweep's results as one web page, with its figures as PNG, PDF and SVG, and its tables as LaTeX."""
    from bearsword.experiments.report.page import write_report

    typer.echo(f"Open {write_report(folder)} in a browser. Beside it are figures/ and tables/.")
