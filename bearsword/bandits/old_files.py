"""The converter for saved learners of versions 1 and 2. Its numbers are those of the releases, and never change.

In version 1, `default` named the learner that is now `discovery`. Version 2 added `features` and `progress`. Version 3
added `hyperparameters`, and gave each waiting select its decision record.
"""

import json
from copy import deepcopy
from importlib.resources import files
from typing import Any

_GONE = {
    "default": {"watching", "turn", "clues", "recalled", "tickets", "doubt", "room"},
    "discovery": {"watching"},
    "memcon": {"situation"},
}
_PLANS, _KEPT_RECORDS = 18, 2048
_RENAMED = {
    "read_chances": "read_probabilities",
    "cue_count": "hashed_count",
    "word_weight": "word_value",
    "cues": "hashed",
}


def upgraded(saved: Any) -> Any:
    if not isinstance(saved, dict) or saved.get("version") not in (1, 2):
        return saved
    kind = "discovery" if (saved["version"], saved.get("kind")) == (1, "default") else saved.get("kind")
    saved = deepcopy(saved) | {"version": 3, "kind": kind}
    if kind == "default":
        saved["hyperparameters"] = json.loads((files(__package__) / "default" / "version-2.json").read_text("ascii"))
    try:
        if progress := saved.get("progress"):
            for part in progress["parts"]:
                for select in part["pending"]["selects"]:
                    select["record"] = _record(kind, select, part["state"])
                for name in [name for name in part["state"] if name.partition(".")[0] in _GONE.get(str(kind), ())]:
                    del part["state"][name]
            for select in progress["wrapper"]["pending"]["selects"] if progress["wrapper"] else ():
                select["record"] = select.pop("memo")
    except (LookupError, TypeError, AttributeError, OverflowError):
        raise ValueError("its progress is damaged") from None
    return saved


def _record(kind: Any, select: dict[str, Any], state: dict[str, Any]) -> dict[str, Any]:
    """A select kept one number. That of `default` held its plan and its turn, by which its record lay in a ring."""
    memo, fields = select.pop("memo") or 0, {}
    if kind == "exp3":
        fields = {"drawn": select["arm"], "probability": memo}
    elif kind == "discovery":
        fields = {"rule": memo}
    elif kind == "default":
        turn, plan = divmod(int(memo), _PLANS)
        for name in (*_RENAMED, "grade") if state.get("turn", 0) - turn <= _KEPT_RECORDS else ():
            for value in state.get(f"tickets.{name}", [])[turn % _KEPT_RECORDS :][:1]:
                fields[_RENAMED.get(name, name)] = value
        fields |= {"plan": plan, "by_thompson": not select["context"]}
    return {f"decision.{name}": value for name, value in fields.items()}
