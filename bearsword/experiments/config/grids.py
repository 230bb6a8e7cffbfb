"""An entry's keys: their letter case, the grid that their lists make, and the label of each point."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import product
from typing import Any

from bearsword.support.errors import UserError
from bearsword.support.plugins import class_name

MAX_GRID = 1_000
MAX_NAME = 200


def folded_keys(entry: Any, only: list[str] | None = None) -> dict[str, Any]:
    """The mapping with its keys, or `only` those, in lower case."""
    if not isinstance(entry, Mapping):
        raise UserError(f"expected keys with values, not {entry!r}.")
    keys = [key.casefold() if only is None or key.casefold() in only else key for key in map(str, entry)]
    if twice := [key for key, count in Counter(keys).items() if count > 1]:
        raise UserError(f"duplicate key {twice[0]!r}, in two letter cases.")
    return dict(zip(keys, entry.values(), strict=True))


def checked_name(name: Any) -> str | None:
    if name is None:
        return None
    if isinstance(name, list | dict) or not 0 < len(str(name).strip()) <= MAX_NAME:
        raise UserError(f"a name is text of 1 to {MAX_NAME} characters, not {name!r}.")
    return str(name).strip()


def grid_of(keys: dict[str, Any]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Each combination of the listed values: all its keys, and those that tell it from the others."""
    axes = {key: value if isinstance(value, list) else [value] for key, value in keys.items()}
    if empty := [key for key, values in axes.items() if not values]:
        raise UserError(f"the list for {empty[0]!r} is empty.")
    if (size := math.prod(map(len, axes.values()))) > MAX_GRID:
        raise UserError(f"this grid has {size:,} combinations. The limit is {MAX_GRID:,}.")
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return [(point, {key: value for key, value in point.items() if len(axes[key]) > 1}) for point in points]


def label_of(stem: str, settings: dict[str, Any], checked: Mapping[str, Any] | None = None) -> str:
    """A choice that was `checked` reads in lower case, however it was written."""
    folded = {key: value.strip().casefold() for key, value in settings.items() if isinstance(value, str)}
    choices = {key: value for key, value in folded.items() if (checked or {}).get(key) == value}
    shown = [f"{key}={_shown(value)}" for key, value in (settings | choices).items()]
    return f"{stem}({', '.join(shown)})" if shown else stem


def _shown(value: Any) -> str:
    """A value as it reads in a label, however it was spelled in the config."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if callable(value):
        return str(class_name(value))
    if isinstance(value, bool):
        return str(value).lower()
    return "/".join(value.split()) if isinstance(value, str) and "\n" in value else str(value)
