"""Fit each model of a results folder, and write the config that simulates them."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.fitting.pilots import pilots_in
from bearsword.experiments.fitting.traits import Fit, fit_pilot
from bearsword.experiments.fitting.wording import in_words
from bearsword.support.errors import UserError
from bearsword.support.files import FileKind, require_ours, seal_holds, sealed, writing
from bearsword.support.yamlfile import dump_yaml

_NAME_PART = 90  # Two fit in the longest name that a config takes.
_HEADING = "# Scenarios whose simulated agent was fitted to a model's tapes. Running them costs nothing."
_opens = FileKind.opening("", _HEADING).recognises
FITTED = FileKind("a fitted config", lambda path: _opens(path) and bool(seal_holds(path)))


def fit(folder: str | Path, out: str | Path | None = None, *, bandits: str | Collection[str] = ()) -> list[Fit]:
    """The traits of each model in each scenario, from the tapes in `folder`. It calls no model.

    `out` is a config to write, with a scenario for each. `bandits` names the only ones whose runs count.
    """
    pilots = pilots_in(Path(folder), [bandits] if isinstance(bandits, str) else bandits)
    if out is not None:
        require_ours(Path(out), FITTED)
    fits = list(map(fit_pilot, pilots))
    if out is not None:
        _write([one for one in fits if one.found_any], Path(out))
    return fits


def _write(fits: list[Fit], out: Path) -> None:
    if not fits:
        raise UserError(f"The tapes are too short to estimate any trait, so {out} was not written.")
    with writing(out, FITTED) as file:
        file.write(sealed(_config(fits)))
    try:
        load_plan(out)
    except UserError as error:  # The pilot's data may have moved.
        raise UserError(f"Wrote {out} with the traits, but it needs an edit before it can run. {error}") from None


def _config(fits: list[Fit]) -> str:
    scenarios, taken = [], Counter[str]()
    for one in fits:
        name = f"{one.agent[:_NAME_PART]} in {one.scenario[:_NAME_PART]}"
        taken[name] += 1
        scenarios.append({"name": name if taken[name] == 1 else f"{name} ({taken[name]})"} | one.keys)
    findings = [line for one in fits for line in ("", *in_words(one))]
    # A line break in a name would end its comment.
    comments = ["".join(letter if letter.isprintable() else " " for letter in f"# {line}") for line in findings]
    return "\n".join([_HEADING, *map(str.rstrip, comments), dump_yaml({"scenarios": scenarios})])
