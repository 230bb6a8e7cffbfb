"""A learner as a config names it, checked and ready to build for any seed."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from bearsword.bandits.arms import ARM_COUNT
from bearsword.bandits.features import USUAL_FEATURES, Assumed, Features
from bearsword.bandits.informed import UNKNOWN_HOST, Host
from bearsword.bandits.kind import MAX_ARMS, MAX_HOLD, LearnerSettings, ScaledSettings
from bearsword.bandits.learner import Learner, Made
from bearsword.bandits.own import InformedUserLearner, UserLearner, asked_for, check_class, decides, picks
from bearsword.bandits.progress import Progress, resume
from bearsword.bandits.registry import KINDS, kind_named, module_of
from bearsword.bandits.saved import SavedLearner, restore
from bearsword.bandits.wrapping import ArmSet, Part, Wrapped, part_arms
from bearsword.support.chance import Purpose, new_stream
from bearsword.support.checked import CheckedKeys
from bearsword.support.errors import UserError, suggest
from bearsword.support.plugins import check_settings, code_digest, load_class, names_a_class
from bearsword.support.sources import code_version


class Options(CheckedKeys):
    """The keys that every learner takes, beside its own settings."""

    hold: int = Field(1, ge=1, le=MAX_HOLD)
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
    resumes: bool = False
    """Whether the saved learner goes on where it was, rather than starting warm in a new scenario."""

    @classmethod
    def of(cls, kind: str | None, **keys: Any) -> Self:
        """Check a learner's keys. A `warm_start` supplies the kind and every key that is not given."""
        options = Options(**{key: keys[key] for key in Options.model_fields if key in keys})
        settings = {key: value for key, value in keys.items() if key not in Options.model_fields}
        hold, arm_set, saved = options.hold, options.arm_set, None
        if options.warm_start is not None:
            saved = SavedLearner.read(options.warm_start)
            # Trained further, a released `default` is saved under today's name for it.
            if kind is not None and kind.casefold() not in (saved.kind, *["default"] * (saved.kind == "discovery")):
                raise UserError(f"{options.warm_start} holds a {saved.kind!r} learner, not {kind!r}.")
            if arm_set not in (None, saved.arm_set):
                raise UserError(f"{options.warm_start} was trained with arm_set {saved.arm_set!r}, not {arm_set!r}.")
            kind, arm_set, settings = saved.kind, saved.arm_set, saved.settings | settings
            hold = hold if "hold" in keys else saved.hold
        elif (is_ppo := str(kind).casefold() == "ppo") or options.frozen:
            raise UserError(f"{'ppo' if is_ppo else 'frozen'} needs warm_start: a file from `bearsword train`.")
        if kind is None:
            raise UserError("the key 'kind' is missing.")
        if names_a_class(kind):
            found = load_class(kind)
            check_class(kind, found)
            check_settings(kind, found, 1, 0, **asked_for(found, (), UNKNOWN_HOST) | settings)
            return cls(kind, settings, hold, arm_set, user_class=found, user_code=code_digest(found))
        if (name := kind.casefold()) not in KINDS:
            raise UserError(f"unknown learner {kind!r}. {suggest(kind, KINDS)}")
        checked = kind_named(name).settings(**settings).model_dump(exclude_none=True)
        return cls(name, checked, hold, arm_set, options.frozen, saved)

    def scaled_to(self, rewards: tuple[float, float] | None) -> Self:
        """Give a learner that assumes rewards in [0, 1] their real range, unless it has been given one."""
        if rewards and self.user_class is None and issubclass(kind_named(self.kind).settings, ScaledSettings):
            return replace(self, settings={"low": rewards[0], "high": rewards[1]} | self.settings)
        return self

    @property
    def code(self) -> list[str | None]:
        """Changes with the code that decides what it does."""
        if self.user_class:
            return [code_version(Wrapped.__module__, __name__), self.user_code]
        return [code_version(Wrapped.__module__, __name__, module_of(self.kind)), kind_named(self.kind).data]

    @property
    def compiles(self) -> bool:
        return self.user_class is None and not kind_named(self.kind).reads_text

    def arm_set_for(self, shape: tuple[int, ...]) -> ArmSet:
        return self.arm_set or ("factored" if self.kind == "history-original" and len(shape) > 1 else "joint")

    def wrapped(self, shape: tuple[int, ...], seed: int, features: Features, host: Host = UNKNOWN_HOST) -> Wrapped:
        arm_set = self.arm_set_for(shape)
        sizes = part_arms(arm_set, shape, features)
        if self.saved is not None:
            self.saved.require_fit(sizes, features)
        is_plain = self.hold == 1 and arm_set == "joint"
        if not is_plain and (picks(self.user_class) if self.user_class else kind_named(self.kind).needs_search):
            raise UserError(f"{self.kind} chooses its notes on each turn, so it takes no `hold` or `arm_set`.")
        parts = [self._part(arms, seed, part, features, host if is_plain else None) for part, arms in enumerate(sizes)]
        return Wrapped(parts, math.prod(shape), seed, self.hold, arm_set, features)

    def check(self, shape: tuple[int, ...], features: Features, searches: bool) -> None:
        """Make sure that the learner fits these arms, features and `Host.searches`, without running a user's code."""
        if self.user_class is None and kind_named(self.kind).needs_search and not searches:
            raise UserError(f"{self.kind} needs a task in which a read is one search, such as conversations.")
        part_arms(self.arm_set_for(shape), shape, features)
        if self.user_class is None:
            self.wrapped(shape, 0, features)

    def build(
        self, shape: tuple[int, ...], seed: int, features: Features | None = None, host: Host = UNKNOWN_HOST
    ) -> Made:
        if features is None and self.saved is not None:
            features = self.saved.features
        if features is None:
            features = Assumed(USUAL_FEATURES if math.prod(shape) == ARM_COUNT else ())
        return self.wrapped(shape, seed, features, host).plainest()

    def resume(self, shape: tuple[int, ...], progress: Progress, host: Host = UNKNOWN_HOST) -> Made:
        bandit = replace(self, resumes=True, frozen=progress.frozen).build(shape, 0, host=host)
        resume(bandit, progress)
        return bandit

    @cached_property
    def _checked_settings(self) -> LearnerSettings:
        return kind_named(self.kind).settings(**self.settings)

    def _part(self, arms: int, seed: int, part: int, features: Features, host: Host | None) -> Part:
        if self.user_class is not None:
            own_seed = int(new_stream(seed, Purpose.LEARNER, part)[0]) % 2**32 if part else seed
            host = host or UNKNOWN_HOST
            own = self.user_class(arms, own_seed, **asked_for(self.user_class, features, host) | self.settings)
            return InformedUserLearner(own, arms, host) if decides(self.user_class) else UserLearner(own, arms)
        learner = Learner(self.kind, arms, seed, self._checked_settings, part, features, host)
        if self.saved is not None:
            restore(learner, self.saved, part)
            if learner.kind.carry_over is not None and not self.resumes:
                learner.kind.carry_over(learner.state)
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
