from pathlib import Path
from typing import Annotated

import typer

STOPPED_EXIT = 3


def run(
    config: Annotated[Path | None, typer.Argument(help="A YAML config. Without one, the default sweep runs.")] = None,
    out: Annotated[Path | None, typer.Option(help="The results folder. [default: results/NAME_OF_CONFIG]")] = None,
    workers: Annotated[int | None, typer.Option(help="How many cores to use. [default: all]")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate calls, tokens and cost; run nothing.")] = False,
    pilot: Annotated[Path | None, typer.Option(help="A dry run, from this results folder's tapes.")] = None,
) -> None:
    """Run a sweep, or what is left of it, and write its CSV files."""
    from rich.console import Console

    from bearsword.experiments.sweep import run_sweep
    from bearsword.experiments.terminal import print_result

    if dry_run or pilot:
        from bearsword.experiments.model_estimate import print_estimate

        print_estimate(config, out, pilot, Console(highlight=False))
        return
    try:
        result = run_sweep(config, out, workers=workers, cluster=cluster, progress=True)
    except KeyboardInterrupt:
        typer.echo("Stopped. The same command carries on from the finished runs.", err=True)
        raise
    print_result(result, Console(highlight=False))
    if result.stopped:
        raise typer.Exit(STOPPED_EXIT)
    if result.failures:
        raise typer.Exit(1)
