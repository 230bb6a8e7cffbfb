import json
from pathlib import Path
from typing import Annotated

import typer


def data(
    name: Annotated[str, typer.Argument(help="locomo, prefeval or realmem.")],
    out: Annotated[Path | None, typer.Option(help="The folder to save it in. Default: data/NAME.")] = None,
    mirror: Annotated[str | None, typer.Option(help="The address of another web folder with the same files.")] = None,
) -> None:
    """Download a public set of conversations, check it, and show its licence."""
    from bearsword.tasks.conversation.data import load
    from bearsword.tasks.conversation.data.public import public_set

    chosen = public_set(name)
    typer.echo(f"{chosen.credit}\nLicence: {chosen.licence}")
    path = chosen.download(out or Path("data", name.casefold()), mirror)
    dataset = load(path)
    typer.echo(f"\n{path} matches its published checksums. {dataset.summary}")
    quoted = json.dumps(str(path.resolve()), ensure_ascii=False)
    first = "base: realmem" if dataset.has_users else "task: conversation"
    typer.echo(f"\nTo use it, give a scenario in your config these keys:\n  {first}\n  data: {quoted}")
