"""What a user asks of a report: which entries its figures draw, what they are called, and how large the figures are."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real

from bearsword.experiments.report.folder import ScenarioResults
from bearsword.experiments.scoring.verdicts import Key
from bearsword.support.errors import UserError, suggest

SMALLEST, LARGEST = 2, 20  # Inches.

Size = tuple[float, float]


def chosen(scenarios: list[ScenarioResults], entries: Iterable[str] | None) -> list[Key] | None:
    if entries is None:
        return None
    keys = _keys(scenarios)
    found = [_key(name, keys) for name in ([entries] if isinstance(entries, str) else entries)]
    if not found:
        raise UserError("`entries` is empty. Name one at least, or leave it out to draw them all.")
    return list(dict.fromkeys(found))


def renamed(scenarios: list[ScenarioResults], rename: Mapping[str, str] | Iterable[str]) -> list[ScenarioResults]:
    """`rename` is a mapping, or texts of the form `OLD=NEW`."""
    keys = _keys(scenarios)
    texts = [rename] if isinstance(rename, str) else rename
    pairs = rename.items() if isinstance(rename, Mapping) else (_split(text, keys) for text in texts)
    names = {key: name for name, key in keys.items()}
    for old, new in pairs:
        if not isinstance(new, str) or not new.strip():
            raise UserError(f"The new name of {old!r} must be some text, not {new!r}.")
        names[_key(old, keys)] = new
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise UserError(f"{count} entries would be called {name!r}. Give each a name of its own.")
    return [replace(one, entrants=[replace(e, name=names[e.key]) for e in one.entrants]) for one in scenarios]


def checked_size(size: Sequence[float] | None) -> Size | None:
    if size is None:
        return None
    sides = list(size) if isinstance(size, Iterable) else []
    if len(sides) != 2 or not all(isinstance(side, Real) and SMALLEST <= side <= LARGEST for side in sides):
        raise UserError(f"A size is a width and a height, each from {SMALLEST} to {LARGEST} inches, not {size!r}.")
    return float(sides[0]), float(sides[1])


def _keys(scenarios: list[ScenarioResults]) -> dict[str, Key]:
    return {entrant.name: entrant.key for scenario in scenarios for entrant in scenario.entrants}


def _key(name: str, keys: Mapping[str, Key]) -> Key:
    if name not in keys:
        raise UserError(f"These results have no entry {name!r}. {suggest(name, keys)}")
    return keys[name]


def _split(text: str, names: Collection[str]) -> tuple[str, str]:
    """Either name may hold an equals sign, so the old one is the longest that fits.

    >>> _split("rule(read=2)=k=2", ["rule", "rule(read=2)"])
    ('rule(read=2)', 'k=2')
    """
    if text in names or "=" not in text:
        raise UserError(f"{text!r} gives no new name. Write it as OLD=NEW.")
    old = max((name for name in names if text.startswith(f"{name}=")), key=len, default=text.rpartition("=")[0])
    return old, text[len(old) + 1 :]
