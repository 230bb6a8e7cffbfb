"""The `research` command, run in this process."""

import typer
from typer.testing import CliRunner

from bearsword.cli.research import research

app = typer.Typer()
app.command()(research)


def bearsword_research(*words):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output
