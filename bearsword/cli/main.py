"""The `bearsword` command. Each subcommand imports what it needs as it runs, so that `--help` is quick."""

import os
import sys

import typer

from bearsword.cli import init, play, report, research, run, tape, train, workflow
from bearsword.errors import UserError

app = typer.Typer(
    help="Measure which bandit best learns when to make an agent read and write its memory.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (run.run, init.init, report.report, play.play, train.train, research.research):
    app.command()(command)
app.add_typer(tape.app, name="tape")
app.add_typer(workflow.app, name="workflow")

INTERRUPTED = 130


def main() -> None:
    try:
        app()
    except UserError as error:
        shown = "".join(char if char.isprintable() or char in "\n　" else "?" for char in str(error))
        typer.echo(f"Error: {shown}", err=True)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == INTERRUPTED:  # Leave at once, without waiting for worker threads to finish their runs.
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        raise
