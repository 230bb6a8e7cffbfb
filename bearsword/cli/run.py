from pathlib import Path
from typing import Annotated

import typer


def run(
    config: Annotated[Path | None, typer.Argument(help="A YAML config. Without one, the default sweep runs.")] = None,
    out: Annotated[Path | None, typer.Option(help="The results folder. [default: results/NAME_OF_CONFIG]")] = None,
    workers: Annotated[int | None, typer.Option(help="How many cores to use. [default: all]")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
) -> None:
    """Run a sweep, or what is left of it, and write its CSV files."""
    from rich.console import Console

    from bearsword.experiments.sweep import run_sweep
    from bearsword.experiments.terminal import print_result

    try:
        result = run_sweep(config, out, workers=workers, cluster=cluster, progress=True)
    except KeyboardInterrupt:
        typer.echo("Stopped. The same command carries on from the finished runs.", err=True)
        raise
    print_result(result, Console(highlight=False))
    if result.failures:
        raise typer.Exit(1)
