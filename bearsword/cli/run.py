import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

STOPPED_EXIT = 3


def run(
    config: Annotated[Path | None, typer.Argument(help="A YAML config. Without one, the default sweep runs.")] = None,
    out: Annotated[Path | None, typer.Option(help="The results folder. [default: results/NAME_OF_CONFIG]")] = None,
    workers: Annotated[int | None, typer.Option(help="How many cores to use. [default: all]")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what it would cost and what it could detect.")
    ] = False,
    pilot: Annotated[Path | None, typer.Option(help="A dry run, from this results folder.")] = None,
    difference: Annotated[
        float | None, typer.Option(help="A dry run, with the seeds needed to detect this difference in reward a turn.")
    ] = None,
) -> None:
    """Run a sweep, or what is left of it, and write its CSV files."""
    from rich.console import Console

    from bearsword.experiments.results.terminal import print_result
    from bearsword.experiments.sweep import run_sweep

    if dry_run or pilot or difference is not None:
        from bearsword.experiments.dry_run import print_dry_run

        print_dry_run(config, out, pilot, difference, Console(highlight=False))
        return
    gc.set_threshold(50_000)  # Compiling makes millions of objects, and little garbage.
    sys.setswitchinterval(0.0005)  # A thread that comes back from a kernel would wait 5 ms for one that compiles.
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
