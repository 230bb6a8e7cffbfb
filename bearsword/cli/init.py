from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from bearsword.cli.streams import say
from bearsword.support.errors import UserError


def init(path: Annotated[Path, typer.Argument(help="The file to write.")] = Path("sweep.yaml")) -> None:
    """Write a commented config to start from."""
    try:
        with path.open("xb") as file:
            file.write((files("bearsword.cli") / "starter.yaml").read_bytes())
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    say(f"Wrote {path}. Edit it, then run: bearsword run {path}")
