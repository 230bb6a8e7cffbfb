"""A Scheduler's settings, and the setup in which a store remembers them."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError, field_validator

from bearsword.bandits.candidates import MAX_RECALL
from bearsword.bandits.features import Features
from bearsword.bandits.informed import Safeguard
from bearsword.bandits.own import check_class
from bearsword.bandits.registry import kind_named
from bearsword.bandits.spec import LearnerSpec, Options, setting_names
from bearsword.bandits.wrapping import ArmSet
from bearsword.scheduling.live.checks import MAX_REWARD
from bearsword.scheduling.live.records import DEFAULTED, SIDES, UNREWARDED
from bearsword.scheduling.memory_state import MAX_CONTEXT
from bearsword.scheduling.observer import COMMON_FEATURES, feature_names
from bearsword.scheduling.prices import Price, Prices, steps
from bearsword.support.checked import CheckedKeys
from bearsword.support.errors import UserError
from bearsword.support.plugins import class_name
from bearsword.support.yamlfile import explaining

Named = str | os.PathLike[str] | type | Mapping[str, Any]
"""A kind, a trained learner's file, a class, or the keys of an entry in a sweep's `bandits`."""

Model = TypeVar("Model", bound=BaseModel)

OF_A_PERIOD = ("recall", "op_cost", "read_cost", "append_cost", "summary_cost", "token_cost")
"""The settings that start a new period when they change."""
_MAY_CHANGE = {"share", "max_ops", "reward_wait", "default_reward", "lossy_writes", *OF_A_PERIOD}
_BUILT_IN_NAMES = set(feature_names(()))


class Settings(Prices):
    context: int = Field(20, ge=1, le=MAX_CONTEXT)
    token_cost: Price = 0.0
    one_search: bool = False
    features: tuple[str, ...] = ()
    share: float = Field(1.0, ge=0, le=1)
    max_ops: Annotated[float, Field(ge=0, le=1e6)] | None = None
    reward_wait: float = Field(3600.0, gt=0)
    default_reward: Annotated[float, Field(ge=-MAX_REWARD, le=MAX_REWARD)] | None = None
    lossy_writes: bool = False
    recall: float = Field(1.0, gt=0, le=MAX_RECALL)
    seed: int = Field(0, ge=0)

    @field_validator("reward_wait", mode="before")
    @classmethod
    def _in_seconds(cls, wait: Any) -> Any:
        return wait.total_seconds() if isinstance(wait, timedelta) else wait

    @property
    def status_after_wait(self) -> int:
        return UNREWARDED if self.default_reward is None else DEFAULTED

    @property
    def safeguard(self) -> Safeguard:
        """The stock price is made up, so no recall is traded for it."""
        if self.lossy_writes:
            return Safeguard.NONE
        is_stock = not self.token_cost and self.charges() == list(Prices().costs(one_search=self.one_search))
        return Safeguard.RECALL if is_stock else Safeguard.WRITES

    def operations(self) -> list[tuple[int, int]]:
        """The reads and the writes that each arm counts as."""
        return [(reads, min(write, 1)) for reads, write in steps(self.one_search)]

    def charges(self) -> list[float]:
        """What each arm costs, tokens aside."""
        return list(self.costs(one_search=self.one_search))


class Identity(CheckedKeys):
    """Which learner a store belongs to."""

    name: str
    is_class: bool
    settings: dict[str, Any]
    hold: int
    frozen: bool
    arms: ArmSet | None
    trained: str | None
    """A digest of what it had learned beforehand."""

    @classmethod
    def of(cls, spec: LearnerSpec) -> Self:
        if is_class := spec.user_class is not None:
            # Its module may be named otherwise in a child process, and its settings may be any objects.
            name, settings = spec.user_class.__name__, {}
        else:
            name, settings = (
                spec.kind,
                kind_named(spec.kind).settings(**spec.settings).model_dump(exclude_defaults=True),
            )
        trained = spec.saved and hashlib.sha256(spec.saved.model_dump_json(include={"parts"}).encode()).hexdigest()[:16]
        keys = {"hold": spec.hold, "frozen": spec.frozen, "arms": spec.arm_set, "trained": trained}
        return cls(name=name, is_class=is_class, settings=settings, **keys)

    def spec(self, side: str) -> LearnerSpec:
        if self.is_class:  # A file never chooses which code is run.
            raise UserError(f"This Scheduler's {side} is the class {self.name}. Give that class as {side}=.")
        return LearnerSpec(self.name, self.settings, self.hold, self.arms, self.frozen)

    def __str__(self) -> str:
        keys = self.settings | {"hold": self.hold > 1 and self.hold, "arm_set": self.arms, "frozen": self.frozen}
        listed = [f"{key}={value}" for key, value in keys.items() if value is not None and value is not False]
        listed += [f"trained {self.trained[:6]}"] if self.trained else []
        return self.name + (f" ({', '.join(listed)})" if listed else "")


class SchedulerSetup(CheckedKeys):
    settings: Settings
    learners: tuple[Identity, ...] = Field(min_length=1, max_length=len(SIDES))
    """The learner, then any baseline."""
    layout: Features
    """The names that the learners were built with, spare places among them."""
    own_features: Features
    """Those of the settings, then the rest in the order that they came."""
    rewarded: bool = False
    """Whether any reward has ever come."""
    paused: bool = False
    period: int = 0
    """How often the prices, the recall target or `paused` have changed. Turns of two periods are not comparable."""
    pinned: tuple[str, ...] = ()
    """The settings that an operator has changed, which the arguments of a worker that starts leave alone."""

    @classmethod
    def new(cls, given: dict[str, Any], specs: Sequence[LearnerSpec]) -> Self:
        has_baseline, trained_with = len(specs) > 1, (specs[0].saved and specs[0].saved.features) or ()
        implied: dict[str, Any] = {"share": 0.5} if has_baseline else {}
        if trained_with[: len(COMMON_FEATURES)] == COMMON_FEATURES:
            implied["features"] = [name for name in trained_with if name not in _BUILT_IN_NAMES]
        # Of the tasks with text, only conversations have no features of their own.
        implied["one_search"] = on_conversations = trained_with == COMMON_FEATURES
        settings = _checked(implied | given, has_baseline)
        layout = feature_names(settings.features)
        if on_conversations and not settings.features and _goes_by_position(specs[0]):
            layout = COMMON_FEATURES
        learners = tuple(map(Identity.of, specs))
        return cls(settings=settings, learners=learners, layout=layout, own_features=settings.features)

    def reopened(self, given: dict[str, Any], specs: Sequence[LearnerSpec | None]) -> Self:
        """What is not given stays as it was. A change that would mix two experiments in one log is refused."""
        for side, spec, known in zip(SIDES, specs, (*self.learners, None), strict=False):
            if spec is not None and Identity.of(spec) != known:
                raise _differs(side, known, Identity.of(spec))
        return self._with({name: value for name, value in given.items() if name not in self.pinned})

    def changed(self, given: dict[str, Any]) -> Self:
        """By an operator."""
        return self._with(given).model_copy(update={"pinned": tuple(sorted({*self.pinned, *given} & _MAY_CHANGE))})

    def switched(self, *, paused: bool) -> Self:
        return self.model_copy(update={"paused": paused, "period": self.period + (paused != self.paused)})

    def _with(self, given: dict[str, Any]) -> Self:
        settings = _checked(dict(self.settings) | given, len(self.learners) > 1)
        changes = [name for name, value in settings if value != getattr(self.settings, name)]
        for name in (name for name in changes if name not in _MAY_CHANGE):
            raise _differs(name, getattr(self.settings, name), getattr(settings, name))
        return self.model_copy(update={"settings": settings, "period": self.period + bool({*changes} & {*OF_A_PERIOD})})

    @property
    def has_class(self) -> bool:
        """A user's class cannot be saved, so it is rebuilt from all of its calls."""
        return any(learner.is_class for learner in self.learners)

    def with_features(self, names: Sequence[str]) -> Self:
        own = tuple(dict.fromkeys((*self.own_features, *names)))
        if len(feature_names(own)) > len(self.layout):
            raise UserError(f"The learner was trained with no features of your own, so it cannot take {names[0]!r}.")
        return self.model_copy(update={"own_features": own})

    @property
    def features(self) -> Features:
        """The names of an observation's numbers, as far as they are in use."""
        return (*COMMON_FEATURES, *self.own_features)


def stored(model: type[Model], text: str) -> Model:
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        cause = " ".join([*map(str, (first := error.errors()[0])["loc"]), first["msg"]])
        raise UserError(f"The Scheduler's file is damaged, or a later version wrote it: {cause}.") from None


def spec_of(named: Named, side: str) -> LearnerSpec:
    if isinstance(named, os.PathLike) or (isinstance(named, str) and named.casefold().endswith(".json")):
        named = {"warm_start": named}
    keys = dict(named) if isinstance(named, Mapping) else {"kind": named}
    kind = keys.pop("kind", None)
    if not isinstance(kind, str | type | None):
        raise UserError(f"{side} is a kind such as 'default', a trained file, a class or a dict, not {kind!r:.200}.")
    with explaining(keys, side, setting_names(kind if isinstance(kind, str) else None)):
        if not isinstance(kind, type):
            return LearnerSpec.of(kind, **keys)
        # The class itself is used, since one that was made in a function cannot be imported by its name.
        check_class(kind.__name__, kind)
        options = Options(**{key: keys.pop(key) for key in ("hold", "arm_set") if key in keys})
        return LearnerSpec(class_name(kind), keys, options.hold, options.arm_set, user_class=kind)


def _goes_by_position(spec: LearnerSpec) -> bool:
    return kind_named(spec.kind).contextual and not kind_named(spec.kind).watches


def _checked(keys: dict[str, Any], has_baseline: bool) -> Settings:
    with explaining(keys, "Scheduler", Settings.model_fields):
        settings = Settings(**keys)
    feature_names(settings.features)
    if len(set(settings.features)) < len(settings.features):
        raise UserError(f"features names one feature twice: {settings.features}.")
    if settings.share < 1 and not has_baseline:
        raise UserError("share needs a baseline for the other conversations, such as baseline='each-turn'.")
    return settings


def _differs(name: str, known: object, given: object) -> UserError:
    return UserError(
        f"This Scheduler was started with {name} {known}, not {given}. Leave {name} out, or name a new file or schema."
    )
