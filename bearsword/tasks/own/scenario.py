"""A user's class as a scenario. The host keeps `context` and the prices, and the class gets the other keys."""

import inspect
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import Field
from pydantic_core import to_jsonable_python

from bearsword.bandits.features import Features
from bearsword.bandits.informed import Host
from bearsword.scheduling.memory_state import MAX_CONTEXT
from bearsword.scheduling.observer import Observer, feature_names
from bearsword.scheduling.prices import Prices
from bearsword.support.errors import UserError
from bearsword.support.plugins import check_methods, check_settings, class_name, code_digest, load_class
from bearsword.tasks.own.play import OwnPlay
from bearsword.tasks.protocol import AgentSort, Description, Keys, Scenario

METHODS = {"reset": (), "step": ("reads", "write")}


class OwnScenario(Scenario, Prices):
    task_name = "own"

    task: type = Field(exclude=True)
    settings: dict[str, Any] = Field(exclude=True)
    """What the class is built with, after its seed."""
    digest: str = Field(exclude=True)
    context: int = Field(20, ge=1, le=MAX_CONTEXT)
    """How many turns the agent's prompt holds."""

    @classmethod
    def of(cls, keys: Keys, folder: Path = Path()) -> Self:
        """A class that names one of the host's keys gets its value, and lends its default."""
        found = keys["task"] if isinstance(keys["task"], type) else load_class(keys["task"].strip())
        name, parameters = class_name(found), inspect.signature(found).parameters
        check_methods(name, found, METHODS)
        hosts = set(cls.key_names()) - {"task"}
        given = {
            key.casefold() if key.casefold() in hosts else key: value for key, value in keys.items() if key != "task"
        }
        shared = {key: parameters[key].default for key in hosts & parameters.keys()}
        lent = {key: default for key, default in shared.items() if default not in (inspect.Parameter.empty, None)}
        for_host = lent | {key: value for key, value in given.items() if key in hosts}
        host = cls(task=found, settings={}, digest=code_digest(found), **for_host)
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        settings = {key: value for key, value in given.items() if key not in hosts}
        settings |= {key: getattr(host, key) for key in sorted(hosts) if key in shared or (takes_any and key in given)}
        check_settings(name, found, 0, **settings)
        try:
            feature_names(host.declared_features)
        except UserError as error:
            raise UserError(f"{name}.features: {error}") from None
        return host.model_copy(update={"settings": settings})

    @classmethod
    def key_names(cls) -> list[str]:
        return ["task", "context", *Prices.model_fields]

    def columns_for(self, given: Iterable[str]) -> tuple[str, ...]:
        return tuple(key if key in self.settings else key.casefold() for key in given)

    def resolved(self) -> dict[str, Any]:
        settings = to_jsonable_python(self.settings, serialize_unknown=True)
        return {"task": class_name(self.task), **settings, **super().resolved()}

    def entry(self) -> dict[str, Any]:
        return {key: [value] if isinstance(value, list) else value for key, value in self.resolved().items()}

    @classmethod
    def deciding(cls, resolved: Keys, *, simulated: bool) -> dict[str, Any]:
        return dict(resolved)

    def idle_keys(self, agent: AgentSort) -> dict[str, str]:
        return {key: reason for key, reason in self.idle_prices().items() if key not in self.settings}

    def inputs(self) -> str:
        # Whether the class is told a host's key can change what it does.
        return f"{self.digest} {sorted(self.settings)}"

    @property
    def user_class(self) -> type:
        return self.task

    @property
    def declared_features(self) -> list[str]:
        """Those that the class itself has, before any object of it does."""
        declared = getattr(self.task, "features", None)
        return list(declared) if isinstance(declared, dict) else []

    @property
    def features(self) -> Features:
        return feature_names(self.declared_features)

    @property
    def host(self) -> Host:
        return Host(self.costs(), steps_stay=False)

    @property
    def context_sizes(self) -> list[int]:
        return [self.context]

    def play(self, agent: Any = None, turns: int | None = None) -> OwnPlay:
        return OwnPlay(self.task, self.settings, self._observer, self.features)

    def _observer(self) -> Observer:
        return Observer(self.context, self.prices(), self.declared_features)

    @classmethod
    def describe(cls, keys: Keys) -> Description:
        setting = f"The task {keys['task']}, with a context of {keys['context']:,} turns."
        return Description(
            setting, f"The task pays its own reward. {Prices.in_words(keys, 'a read')}", calls_each_step=False
        )
