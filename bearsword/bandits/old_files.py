"""The converter for saved learners of versions 1 and 2. Its numbers are those of the releases, and never change.

In version 1, `default` named the learner that is now `discovery`. Version 2 added `features` and `progress`. Version 3
added `hyperparameters`, gave each waiting select its decision record, and took some parts out of `default`.
"""

import json
import math
from copy import deepcopy
from importlib.resources import files
from typing import Any

import numpy as np

_GONE = {
    "default": {"watching", "turn", "clues", "recalled", "tickets", "doubt", "room"},
    "discovery": {"watching"},
    "memcon": {"situation"},
}
_PLANS, _KEPT_RECORDS, _MEAN_GRADE = 18, 2048, 7
_RENAMED = {
    "read_chances": "read_probabilities",
    "cue_count": "hashed_count",
    "word_weight": "word_value",
    "cues": "hashed",
}


def upgraded(saved: Any) -> Any:
    if isinstance(saved, dict) and saved.get("version") in (1, 2):
        saved = _with_records(saved)
    try:
        is_old = saved["kind"] == "default" and "beyond_unit" in saved["parts"][0]["state"]
    except (LookupError, TypeError):
        return saved  # Its validation says what is wrong.
    return _with_fewer_parts(deepcopy(saved)) if is_old else saved


def _with_records(saved: dict[str, Any]) -> dict[str, Any]:
    kind = "discovery" if (saved["version"], saved.get("kind")) == (1, "default") else saved.get("kind")
    saved = deepcopy(saved) | {"version": 3, "kind": kind}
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
        fields |= {
            "grade": int(fields.get("grade", 0) > _MEAN_GRADE),
            "plan": plan,
            "by_thompson": not select["context"],
        }
    return {f"decision.{name}": value for name, value in fields.items()}


def _with_fewer_parts(saved: dict[str, Any]) -> dict[str, Any]:
    """It keeps the hyperparameters that give its reward model's numbers their meaning. The rest are today's."""
    saved["hyperparameters"] = json.loads((files(__package__) / "default" / "version-2.json").read_text("ascii"))
    try:
        for part in saved["parts"]:
            state = part["state"]
            state |= _scale(state) | _reward_model(state, saved["hyperparameters"]["prior_gap"]) | _credit(state)
        for part in saved["progress"]["parts"] if saved.get("progress") else ():
            part["state"] = {name: value for name, value in part["state"].items() if name not in ("has_guess", "drift")}
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError):
        raise ValueError("its state is damaged") from None
    return saved


def _padded(values: Any, *shape: int) -> np.ndarray[Any, Any]:
    """A file leaves out the zeros at the end of each axis."""
    array = np.array(values, float)
    return np.pad(array, [(0, whole - size) for whole, size in zip(shape, array.shape, strict=True)])


def _scale(state: dict[str, Any]) -> dict[str, Any]:
    """It kept the rewards' moments and, where reads last one turn, how far they had gone beyond 0 and 1."""
    count, total, squares = _padded(state.pop("moments"), 3).tolist()
    below, above = _padded(state.pop("beyond_unit"), 2).tolist()
    mean = total / max(count, 1.0)
    variance = max(squares / max(count, 1.0) - mean * mean, 0.0)
    deviation = math.sqrt(variance)
    low, high = (-below, 1.0 + above) if state["gated_turns"] else (mean - deviation, mean + deviation)
    size = min(deviation, 2 * variance / (high - low)) if variance else 0.0
    return {
        "range": [low, high],
        "last_reward": min(max(state.pop("gross")[0], low), high),
        "differences": [count, count * size, 2 * count * variance],
        "extremes": [[0.0]],
        "block_length": 0.0,
        "most_variation": size,
    }


def _reward_model(state: dict[str, Any], prior_gap: float) -> dict[str, Any]:
    """All logits had a learned scale. With that in the weights, the predictions are the same."""
    scale, weights = min(max(1.0 + state.pop("sharpness")[0], 0.5), 4.0), state["weights"]
    scaled = _padded(weights, len(weights), 2, 2) * [scale, 1.0]
    scaled[0, 1, 0] += (scale - 1.0) * prior_gap
    return {"weights": scaled.tolist()}


def _credit(state: dict[str, Any]) -> dict[str, Any]:
    """Messages had twelve grades. Those above the mean count as picked."""
    grades = np.split(_padded(state.pop("grade_credit"), 12, 3), [_MEAN_GRADE + 1])
    del state["all_credit"]
    return {"group_credit": [some.sum(axis=0).tolist() for some in grades], "scores": [0.0]}
