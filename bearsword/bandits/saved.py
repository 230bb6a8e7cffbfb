"""A built-in learner as a JSON file of plain numbers, from which it can go on or another run can start warm."""

import math
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from bearsword.bandits.arms import ARM_SHAPE
from bearsword.bandits.features import USUAL_FEATURES, Assumed, Features
from bearsword.bandits.fields import fill, saved_name, trimmed
from bearsword.bandits.kind import MAX_ARMS, MAX_HOLD
from bearsword.bandits.learner import Bandit, Learner
from bearsword.bandits.old_files import upgraded
from bearsword.bandits.progress import Progress, Saved, learners_of
from bearsword.bandits.registry import KINDS, kind_named
from bearsword.bandits.wrapping import ArmSet, Wrapped
from bearsword.support.databases import application_id
from bearsword.support.errors import UserError
from bearsword.support.files import FileKind, replacing
from bearsword.support.yamlfile import read_text

MAX_SAVED_BYTES = 250_000_000
TRAINED = FileKind.opening("a trained learner or player", r'\{\s*"format":\s*"bearsword-(learner|player)",')


class Trained(Saved):
    """What a file holds."""

    noun: ClassVar[str]

    @classmethod
    def read(cls, path: Path) -> Self:
        if application_id(path):
            raise UserError(f"{path} is a database, not a saved {cls.noun}. `Scheduler.save` writes a learner's file.")
        try:
            return cls.model_validate_json(read_text(path, MAX_SAVED_BYTES))
        except ValidationError as error:
            newest = cls.model_fields["version"].default
            for each in error.errors():
                if each["loc"] == ("version",) and isinstance(each["input"], int) and each["input"] > newest:
                    reads = f"This version reads a saved {cls.noun} up to format {newest}."
                    raise UserError(f"{path} has format {each['input']}. {reads}") from None
            first = error.errors()[0]
            cause = " ".join([*map(str, first["loc"]), first["msg"]])
            raise UserError(f"{path} is not a saved {cls.noun} that this version can read: {cause}.") from None

    def write(self, path: Path) -> None:
        with replacing(path, TRAINED) as file:
            file.write(self.model_dump_json() + "\n")


class SavedPart(Saved):
    arms: int = Field(ge=1, le=MAX_ARMS)
    state: dict[str, Any]
    """Each learned field as nested lists. Zeros at the end of each axis are left out."""


class SavedLearner(Trained):
    noun = "learner"

    format: Literal["bearsword-learner"] = "bearsword-learner"
    version: Literal[3] = 3
    kind: str
    settings: dict[str, Any] = Field(default_factory=dict)
    hyperparameters: dict[str, Any] = Field(default_factory=dict)
    """Those that it learned under, which give its numbers their meaning."""
    hold: int = Field(1, ge=1, le=MAX_HOLD)
    arm_set: ArmSet = "joint"
    training_turns: int = Field(ge=0)
    trained_on: list[str] = Field(default_factory=list)
    parts: list[SavedPart] = Field(min_length=1)
    features: Features | None = None
    """The names of the numbers that it saw, if it was told them."""
    progress: Progress | None = None
    """The rest of its state. A warm start does without, and `bearsword train` leaves it out."""

    @field_validator("kind")
    @classmethod
    def _is_built_in(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is no built-in learner")
        return kind

    _upgraded = model_validator(mode="before")(upgraded)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(part.arms for part in self.parts) if self.arm_set in ("joint", "factored") else ARM_SHAPE

    def require_fit(self, sizes: tuple[int, ...], features: Features) -> None:
        if sizes != (trained := tuple(part.arms for part in self.parts)):
            raise UserError(f"The warm start was trained on {math.prod(trained)} arms, not {math.prod(sizes)}.")
        kind, known = kind_named(self.kind), [(), USUAL_FEATURES] if self.features is None else [self.features]
        if kind.contextual and not kind.watches and features not in known:
            raise UserError("The warm start was trained on other features than this task has.")


def snapshot(bandit: Bandit, training_turns: int | None = None, trained_on: list[str] | None = None) -> SavedLearner:
    """What a learner has learned. `training_turns` defaults to the number of rewards that it was given."""
    learners = learners_of(bandit)
    first, hold = learners[0], bandit.hold if isinstance(bandit, Wrapped) else 1
    return SavedLearner(
        kind=first.name,
        settings=first.settings.model_dump(exclude_none=True),
        hyperparameters={name: first.state["hyper"][name][0].tolist() for name in first.kind.hyperparameters},
        hold=hold,
        arm_set=bandit.arm_set if isinstance(bandit, Wrapped) else "joint",
        training_turns=int(first.state["updates"][0]) * hold if training_turns is None else training_turns,
        trained_on=trained_on or [],
        features=None if isinstance(first.features, Assumed) else first.features,
        parts=[SavedPart(arms=part.arms, state=_learned(part)) for part in learners],
    )


def _learned(learner: Learner) -> dict[str, Any]:
    return {saved_name(learner.kind, name): trimmed(learner.state[name][0]) for name in learner.kind.learned}


def restore(learner: Learner, saved: SavedLearner, part: int) -> None:
    state, names = saved.parts[part].state, [saved_name(learner.kind, name) for name in learner.kind.learned]
    if not set(names) - set(learner.kind.optional) <= set(state) <= set(names):
        raise UserError(f"A saved {learner.name} needs the fields {', '.join(names)}.")
    fill(learner, state | {f"hyper.{name}": value for name, value in saved.hyperparameters.items()})
