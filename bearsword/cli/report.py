from pathlib import Path
from typing import Annotated

import typer


def report(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `bearsword run` wrote.")]) -> None:
    """Write a sweep's results as one web page, and its figures as PNG files."""
    from bearsword.experiments.report.page import write_report

    typer.echo(f"Open {write_report(folder)} in a browser. Its figures are also in {folder / 'figures'}.")
