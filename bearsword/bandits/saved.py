"""A built-in learner as a JSON file of plain numbers, from which another run can start warm."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from bearsword.bandits.kind import MAX_ARMS
from bearsword.bandits.learner import Bandit, Learner
from bearsword.bandits.registry import KINDS
from bearsword.bandits.wrapping import ArmSet, Wrapped
from bearsword.errors import UserError
from bearsword.files import replacing
from bearsword.kernels import Array
from bearsword.yamlfile import read_text

MAX_SAVED_BYTES = 50_000_000


class SavedPart(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    arms: int = Field(ge=1, le=MAX_ARMS)
    state: dict[str, Any]
    """Each learned field as nested lists. Zeros at the end of each axis are left out."""


class SavedLearner(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal["bearsword-learner"] = "bearsword-learner"
    version: Literal[1] = 1
    kind: str
    settings: dict[str, Any] = {}
    hold: int = Field(1, ge=1)
    arm_set: ArmSet = "joint"
    training_turns: int = Field(ge=0)
    trained_on: list[str] = []
    parts: list[SavedPart]

    @field_validator("kind")
    @classmethod
    def _is_built_in(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is no built-in learner")
        return kind

    def write(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(self.model_dump_json() + "\n")


def read_saved(path: Path) -> SavedLearner:
    try:
        return SavedLearner.model_validate_json(read_text(path, MAX_SAVED_BYTES))
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
        raise UserError(f"{path} is not a saved learner that this version can read: {cause}.") from None


def snapshot(bandit: Bandit, training_turns: int | None = None, trained_on: list[str] | None = None) -> SavedLearner:
    """What a learner has learned. `training_turns` defaults to the number of rewards that it was given."""
    parts = bandit.parts if isinstance(bandit, Wrapped) else [bandit]
    learners = [part for part in parts if isinstance(part, Learner)]
    if not learners:
        raise UserError("Only built-in learners can be saved.")
    first, hold = learners[0], bandit.hold if isinstance(bandit, Wrapped) else 1
    return SavedLearner(
        kind=first.name,
        settings=first.settings.model_dump(exclude_none=True),
        hold=hold,
        arm_set=bandit.arm_set if isinstance(bandit, Wrapped) else "joint",
        training_turns=int(first.state["updates"][0]) * hold if training_turns is None else training_turns,
        trained_on=trained_on or [],
        parts=[
            SavedPart(arms=part.arms, state={name: _trimmed(part.state[name][0]) for name in part.kind.learned})
            for part in learners
        ],
    )


def restore(learner: Learner, part: SavedPart) -> None:
    if set(part.state) != set(learner.kind.learned):
        raise UserError(f"A saved {learner.name} needs the fields {', '.join(learner.kind.learned)}.")
    for name, saved in part.state.items():
        field = learner.state[name]
        try:
            values = np.array([saved], field.dtype)
            field[...] = np.pad(
                values, [(0, room - size) for room, size in zip(field.shape, values.shape, strict=True)]
            )
        except (TypeError, ValueError):
            raise UserError(f"The saved field {name!r} is not numbers that fit the shape {field.shape[1:]}.") from None
        if not np.isfinite(field).all():
            raise UserError(f"The saved field {name!r} holds a number that is not finite.")
    if learner.kind.carry_over is not None:
        learner.kind.carry_over(learner.state)


def _trimmed(values: Array) -> Any:
    ends = [max(used, default=0) + 1 for used in np.nonzero(values)] if values.ndim else []
    return values[tuple(slice(end) for end in ends)].tolist()
