"""The named scenarios. Their best schedules differ, so a learner cannot do well by guessing one."""

from typing import Any

from bearsword.envs.scenario import Scenario
from bearsword.errors import UserError, suggest

# Raised whenever a scenario is added, dropped or changed.
SUITE_VERSION = 1

_LARGE: dict[str, Any] = {"maze": "generated", "size": 15, "map_note": False, "context": 8, "slip": 0.1}

SUITE: dict[str, dict[str, Any]] = {
    "classic": {},
    "large": _LARGE,
    "large-map": _LARGE | {"map_note": True, "context": 4},
    "small-notes": _LARGE | {"note_size": 9, "op_cost": 0.05},
    "unreliable": _LARGE | {"wrong_note": 0.5},
    "distracting": _LARGE | {"size": 13, "context": 12, "distraction": 0.3, "op_cost": 0.05},
    "no-need": _LARGE | {"context": 2000},
    "shrinking": _LARGE | {"context": 2000, "change_turn": 8000, "later_context": 6},
    "goal-only": _LARGE | {"size": 11, "context": 4, "reward": "goal"},
    "irregular": _LARGE | {"context": 64, "interrupt": 0.12, "op_cost": 0.1},
}


def named_keys(name: str) -> dict[str, Any]:
    if name.casefold() not in SUITE:
        raise UserError(f"unknown scenario {name!r}. {suggest(name, SUITE)}")
    return SUITE[name.casefold()]


def make_scenario(scenario: str | Scenario = "classic", **keys: Any) -> Scenario:
    """A named scenario, with any of its keys changed."""
    return Scenario(**((dict(scenario) if isinstance(scenario, Scenario) else named_keys(scenario)) | keys))
