import shlex
from pathlib import Path
from typing import Annotated

import typer

from bearsword.cli.streams import say


def fit(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `bearsword run` wrote with a model.")],
    out: Annotated[Path | None, typer.Option(help="Write a config that simulates each model, at no cost.")] = None,
    bandit: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Use only this bandit's runs. It can be repeated.")
    ] = None,
) -> None:
    """Estimate a model's traits from its tapes, so that the simulated agent can stand in for it."""
    from bearsword.experiments.fitting import fit as fitting
    from bearsword.experiments.fitting.wording import in_words

    for fitted in fitting.fit(folder, out, bandits=bandit or ()):
        say("\n".join([*in_words(fitted), ""]))
    if out is None:
        say("Add --out FILE to write a config with these traits.")
    else:
        say(f"Wrote {out}. To simulate, run: bearsword run {shlex.quote(str(out))}")
