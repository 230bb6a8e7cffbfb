"""The named scenarios. Their best schedules differ, so a learner cannot do well by guessing one."""

from typing import Any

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
    "nearly-free": _LARGE | {"op_cost": 0.01},
    "tiny-context": _LARGE | {"context": 2},
    "poor-summaries": _LARGE | {"summary_loss": 0.5},
    "branched": _LARGE | {"force": "branch"},
}
