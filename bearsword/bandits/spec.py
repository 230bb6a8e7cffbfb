"""A learner as a config names it, checked and ready to build for any seed."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from bearsword.arms import ARM_SHAPE
from bearsword.bandits.kind import MAX_ARMS, ScaledSettings, Settings
from bearsword.bandits.learner import Bandit, Learner, UserLearner
from bearsword.bandits.registry import KINDS, kind_named
from bearsword.bandits.saved import SavedLearner, read_saved, restore
from bearsword.bandits.wrapping import ArmSet, Wrapped, part_arms
from bearsword.chance import Purpose, new_stream
from bearsword.checked import CheckedKeys
from bearsword.errors import UserError, suggest
from bearsword.plugins import check_settings, code_digest, load_class, names_a_class


class Options(CheckedKeys):
    """The keys that every learner takes, beside its own settings."""

    hold: int = Field(1, ge=1, le=10**9)
    arm_set: ArmSet | None = None
    """`joint`, but `factored` for `history-original` on arms that have a shape."""
    warm_start: Path | None = None
    frozen: bool = False


@dataclass(frozen=True)
class LearnerSpec:
    kind: str
    settings: dict[str, Any]
    hold: int = 1
    arm_set: ArmSet | None = None
    frozen: bool = False
    saved: SavedLearner | None = None
    user_class: Any = None
    user_code: str | None = None

    @classmethod
    def of(cls, kind: str | None, **keys: Any) -> Self:
        """Check a learner's keys. A `warm_start` supplies the kind and every key that is not given."""
        options = Options(**{key: keys[key] for key in Options.model_fields if key in keys})
        settings = {key: value for key, value in keys.items() if key not in Options.model_fields}
        hold, arm_set, saved = options.hold, options.arm_set, None
        if options.warm_start is not None:
            saved = read_saved(options.warm_start)
            if kind is not None and kind.casefold() != saved.kind:
                raise UserError(f"{options.warm_start} holds a {saved.kind!r} learner, not {kind!r}.")
            if arm_set not in (None, saved.arm_set):
                raise UserError(f"{options.warm_start} was trained with arm_set {saved.arm_set!r}, not {arm_set!r}.")
            kind, arm_set, settings = saved.kind, saved.arm_set, saved.settings | settings
            hold = hold if "hold" in keys else saved.hold
        elif options.frozen or kind == "ppo":
            raise UserError(f"{'ppo' if kind == 'ppo' else 'frozen'} needs warm_start: a file from `bearsword train`.")
        if kind is None:
            raise UserError("the key 'kind' is missing.")
        if names_a_class(kind):
            found = load_class(kind, ["select", "update"])
            check_settings(kind, found, 1, 0, **settings)
            return cls(kind, settings, hold, arm_set, user_class=found, user_code=code_digest(found))
        if (name := kind.casefold()) not in KINDS:
            raise UserError(f"unknown learner {kind!r}. {suggest(kind, KINDS)}")
        checked = kind_named(name).settings(**settings).model_dump(exclude_none=True)
        return cls(name, checked, hold, arm_set, options.frozen, saved)

    def scaled_to(self, low: float, high: float) -> Self:
        """Give a learner that assumes rewards in [0, 1] their real range, unless it has been given one."""
        if self.user_class is None and issubclass(kind_named(self.kind).settings, ScaledSettings):
            return replace(self, settings={"low": low, "high": high} | self.settings)
        return self

    def arm_set_for(self, shape: tuple[int, ...]) -> ArmSet:
        return self.arm_set or ("factored" if self.kind == "history-original" and len(shape) > 1 else "joint")

    def wrapped(self, shape: tuple[int, ...] = ARM_SHAPE, seed: int = 0) -> Wrapped:
        arm_set = self.arm_set_for(shape)
        sizes = part_arms(arm_set, shape)
        if self.saved is not None and sizes != (trained := tuple(part.arms for part in self.saved.parts)):
            raise UserError(f"The warm start was trained on {math.prod(trained)} arms, not {math.prod(sizes)}.")
        parts = [self._part(arms, seed, part) for part, arms in enumerate(sizes)]
        return Wrapped(parts, math.prod(shape), seed, self.hold, arm_set)

    def check(self, shape: tuple[int, ...]) -> None:
        """Make sure that the learner fits these arms, without running a user's code."""
        part_arms(self.arm_set_for(shape), shape)
        if self.user_class is None:
            self.wrapped(shape)

    def build(self, shape: tuple[int, ...] = ARM_SHAPE, seed: int = 0) -> Bandit:
        wrapped = self.wrapped(shape, seed)
        return wrapped.parts[0] if self.hold == 1 and self.arm_set_for(shape) == "joint" else wrapped

    @cached_property
    def _checked_settings(self) -> Settings:
        return kind_named(self.kind).settings(**self.settings)

    def _part(self, arms: int, seed: int, part: int) -> Bandit:
        if self.user_class is not None:
            own_seed = int(new_stream(seed, Purpose.LEARNER, part)[0]) % 2**32 if part else seed
            return UserLearner(self.user_class(arms, own_seed, **self.settings), arms)
        learner = Learner(self.kind, arms, seed, self._checked_settings, part)
        if self.saved is not None:
            restore(learner, self.saved.parts[part])
            learner.state["frozen"] = self.frozen
        return learner


def setting_names(kind: str | None) -> list[str]:
    own = kind_named(kind.casefold()).settings.model_fields if kind and kind.casefold() in KINDS else {}
    return [*own, *Options.model_fields]


def shape_of(arms: Any) -> tuple[int, ...]:
    shape = tuple(arms) if isinstance(arms, tuple | list) else (arms,)
    if not shape or not all(hasattr(size, "__index__") and size >= 1 for size in shape) or math.prod(shape) > MAX_ARMS:
        raise UserError(f"arms is a count or a shape such as (4, 3), of 1 to {MAX_ARMS} arms in all, not {arms!r}.")
    return tuple(map(int, shape))
