"""A user's environment: how its name is found, and a check of all that it returns."""

from collections.abc import Callable, Collection, Mapping, Set
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from bearsword.scheduling.observer import checked_number
from bearsword.support.errors import UserError, suggest
from bearsword.support.plugins import code_digest, load_module
from bearsword.tasks.text.prompt import quoted
from bearsword.tasks.text.watchdog import CallError, Watchdog

MAX_CHARACTERS = 200_000
ACTION_KEYS = ("valid_actions", "admissible_commands")

_FLAGS = (bool, np.bool_, int)


class Source(NamedTuple):
    make: Callable[..., Any]
    creator: Any
    """The class or function that builds it."""
    digest: str


def source_of(env: Any) -> Source:
    """From a factory, or from `module:factory`, `module:Id-v0` or an id that is already registered."""
    if callable(env):
        return Source(env, env, code_digest(env))
    module_name, _, name = env.strip().rpartition(":")
    module = load_module(module_name) if module_name else None
    if callable(factory := getattr(module, name, None)):
        return source_of(factory)
    if name not in gymnasium.registry:
        own = [key for key, value in vars(module).items() if callable(value)] if module else []
        advice = suggest(name, [*gymnasium.registry, *own]).partition("Valid")[0]
        raise UserError(
            f"{env!r} is not a registered environment, nor a function or class that makes one. "
            + (advice or "Name it as module:Id-v0 or module:factory.")
        )
    spec = gymnasium.registry[name]
    try:
        creator = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
    except Exception as error:
        raise UserError(f"cannot load {name}: {type(error).__name__}: {error}") from error
    return Source(partial(_make, spec), creator, f"{code_digest(creator)} {module and code_digest(module)}")


def _make(spec: EnvSpec, /, **arguments: Any) -> Any:
    # Gymnasium's own checks only warn, and take more time than ours.
    return gymnasium.make(spec, **{"disable_env_checker": True} | arguments)


class Environment:
    """The attributes are as of the last `reset` or `step`. Their text is ready for a prompt, but for `actions`."""

    observation: str
    actions: list[str]
    features: Mapping[str, Any] | None
    instructions: str

    def __init__(self, name: str, source: Source, arguments: Mapping[str, Any], watchdog: Watchdog) -> None:
        self._name, self._watchdog = name, watchdog
        self._stepping, self._resetting = f"step() of {name}", f"reset() of {name}"
        self._reward_name = f"The reward from {self._stepping}"
        self._env = watchdog.call(f"Making {name}", partial(source.make, **deepcopy(arguments)))
        if not all(callable(getattr(self._env, method, None)) for method in ("reset", "step")):
            raise UserError(f"{name} must make an environment, with reset() and step(), not {_shown(self._env)}.")

    def reset(self, seed: int) -> None:
        returned = self._watchdog.call(self._resetting, partial(self._env.reset, seed=seed))
        if not isinstance(returned, tuple) or len(returned) != 2:
            raise _wrong(self._resetting, "(observation, info)", returned)
        self._take(self._resetting, *returned)
        if not isinstance(instructions := returned[1].get("instructions", ""), str):
            raise _wrong(self._resetting, "text as info['instructions']", instructions)
        self.instructions = quoted(instructions)

    def step(self, action: str) -> tuple[float, bool, bool]:
        """The reward, and whether the episode has terminated or been truncated."""
        returned = self._watchdog.call(self._stepping, self._env.step, action)
        if not isinstance(returned, tuple) or len(returned) != 5:
            raise _wrong(self._stepping, "(observation, reward, terminated, truncated, info)", returned)
        observation, reward, terminated, truncated, info = returned
        if not (isinstance(terminated, _FLAGS) and isinstance(truncated, _FLAGS)):
            raise _wrong(self._stepping, "True or False as terminated and truncated", (terminated, truncated))
        self._take(self._stepping, observation, info)
        return checked_number(reward, self._reward_name), bool(terminated), bool(truncated)

    def close(self) -> None:
        with suppress(CallError):  # It must not undo a finished run, or hide why one failed.
            self._watchdog.call(f"close() of {self._name}", getattr(self._env, "close", tuple))

    def _take(self, call: str, observation: Any, info: Any) -> None:
        if not isinstance(observation, str):
            raise _wrong(call, "text (a str) as its observation", observation)
        if len(observation) > MAX_CHARACTERS:
            raise UserError(f"{call} gave {len(observation):,} characters. The limit is {MAX_CHARACTERS:,}.")
        if type(info) is not dict and not isinstance(info, Mapping):
            raise _wrong(call, "a dict as its info", info)
        self.observation, self.actions, self.features = quoted(observation), [], info.get("features")
        if self.features is not None and not isinstance(self.features, Mapping):
            raise _wrong(call, "numbers by name as info['features']", self.features)
        for key in ACTION_KEYS:
            if (listed := info.get(key)) is not None:
                self.actions = _checked_actions(call, key, listed)
                break


def _checked_actions(call: str, key: str, listed: Any) -> list[str]:
    if type(listed) is list or (isinstance(listed, Collection) and not isinstance(listed, str)):
        try:
            "".join(listed)
        except TypeError:
            pass
        else:  # A set's order differs from one process to the next.
            return sorted(listed) if type(listed) is not list and isinstance(listed, Set) else list(listed)
    raise _wrong(call, f"a list of texts as info[{key!r}]", listed)


def _wrong(call: str, rule: str, value: Any) -> UserError:
    return UserError(f"{call} must return {rule}, not {_shown(value)}.")


def _shown(value: Any) -> str:
    return f"{type(value).__name__}: {' '.join(repr(value).split())[:100]}"
