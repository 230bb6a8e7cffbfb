"""The `bearsword` command. Each subcommand imports what it needs as it runs, so that `--help` is quick."""

import os
import sys
from typing import Annotated

import typer

from bearsword.cli import (
    audit,
    data,
    evaluate,
    fit,
    init,
    mcp,
    notes,
    play,
    report,
    research,
    run,
    scheduler,
    tape,
    train,
    workflow,
)
from bearsword.cli.streams import say, tolerate_any_encoding
from bearsword.support.errors import UserError
from bearsword.version import __version__

app = typer.Typer(
    help="Measure which bandit best learns when to make an agent read and write its memory.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (run.run, init.init, report.report, fit.fit, play.play, train.train, research.research, data.data):
    app.command()(command)
app.command()(audit.audit)
app.command()(evaluate.evaluate)
app.command()(mcp.mcp)
app.add_typer(notes.app, name="notes")
app.add_typer(scheduler.app, name="scheduler")
app.add_typer(tape.app, name="tape")
app.add_typer(workflow.app, name="workflow")

INTERRUPTED = 130


def _print_version(asked: bool) -> None:
    if asked:
        say(f"bearsword {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    tolerate_any_encoding()
    try:
        app()
    except UserError as error:
        say(f"Error: {error}", err=True)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == INTERRUPTED:  # Leave at once, without waiting for worker threads to finish their runs.
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        raise
