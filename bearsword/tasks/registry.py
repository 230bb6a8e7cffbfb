"""The built-in tasks, and from a scenario's keys to its task. Each task is imported when it is first asked for."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from bearsword.support.errors import UserError, suggest
from bearsword.support.plugins import names_a_class
from bearsword.tasks.own.scenario import OwnScenario
from bearsword.tasks.protocol import Keys, Scenario

# The first is the default.
TASKS = {
    "maze": "maze.scenario:MazeScenario",
    "conversation": "conversation.scenario:ConversationScenario",
    "bernoulli": "bernoulli.scenario:Means",
    "text": "text.scenario:TextScenario",
}
DEFAULT_TASK = next(iter(TASKS))

# Raised whenever a named scenario is added, dropped or changed.
SUITE_VERSION = 4
SUITE = "suite"


def task_named(name: Any) -> type[Scenario]:
    if isinstance(name, type) or names_a_class(str(name)):
        return OwnScenario
    if (path := TASKS.get(str(name).strip().casefold())) is None:
        raise UserError(f"unknown task {name!r}. {suggest(name, [*TASKS, 'module:Class'])}")
    module, _, attribute = path.partition(":")
    task: type[Scenario] = getattr(import_module(f"bearsword.tasks.{module}"), attribute)
    return task


def tasks() -> Iterator[type[Scenario]]:
    return map(task_named, TASKS)


def task_of(keys: Keys) -> type[Scenario]:
    """By the key `task`; else by a key that marks one; else by `base`, which names one of a task's scenarios."""
    if keys.get("task") is not None:
        return task_named(keys["task"])
    default = task_named(DEFAULT_TASK)
    if strange := keys.keys() - {"name", "base", *default.key_names()}:
        for task in tasks():
            if task.marked_by in keys:
                return task
    base = str(keys.get("base") or keys.get("name") or "").strip().casefold()
    found = next((task for task in tasks() if base in task.named), default) if base else default
    if strange and found is default and keys.get("base") is None:
        for task in tasks():
            if strange <= set(task.key_names()):
                raise UserError(f"the {DEFAULT_TASK} has no key {min(strange)!r}. Add `task: {task.task_name}`.")
    return found


def base_of(task: type[Scenario], keys: Keys) -> str | None:
    """The named scenario that these keys change: their `base`, or with no `task`, their `name` or the first."""
    if not task.named or (keys.get("task") is not None and keys.get("base") is None):
        return None
    if (base := keys.get("base")) is None:
        name = str(keys.get("name")).strip().casefold()
        return name if name in task.named else next(iter(task.named))
    if str(base).casefold() not in task.named:
        names = task.named if keys.get("task") else [name for one in tasks() for name in one.named]
        raise UserError(f"unknown scenario {base!r}. {suggest(base, names)}")
    return str(base).casefold()


def scenario_of(keys: Keys, folder: Path = Path()) -> Scenario:
    task = task_of(keys)
    skipped = ("name", "base") if task is OwnScenario else ("name", "base", "task")
    own, base = {key: value for key, value in keys.items() if key not in skipped}, base_of(task, keys)
    return task.of(task.changed(task.named[base], own) if base else own, folder)


def make_scenario(scenario: str | Scenario | None = None, **keys: Any) -> Scenario:
    """A named scenario, with any of its keys changed."""
    if isinstance(scenario, Scenario):
        return type(scenario).of(dict(scenario) | keys) if keys else scenario
    return scenario_of(keys if scenario is None else {"base": scenario} | keys)


def suite(name: str) -> list[str] | None:
    """The scenarios that `suite`, or a task's own as in `maze-suite`, stands for."""
    task, _, last = name.strip().casefold().rpartition("-")
    if last != SUITE or (task and task not in TASKS):
        return None
    return [
        scenario
        for one in ([task_named(task)] if task else tasks())
        for scenario in one.named
        if scenario not in one.needing_files
    ]


def agent_class(name: str, scenarios: Iterable[Scenario]) -> Any:
    """A user's own agent, checked against each scenario that takes one. None for `scripted`."""
    if name.casefold() == "scripted":
        return None
    if not names_a_class(name):
        raise UserError(f"unknown agent {name!r}. {suggest(name, ['scripted', 'module:Class', '{model: mock}'])}")
    if not (found := [scenario.load_agent(name) for scenario in scenarios if scenario.takes_agents]):
        raise UserError(
            f"{name} has no scenario to play: only the task {DEFAULT_TASK!r} takes an agent of your own. "
            f"For a text environment, write {{policy: {name}}}."
        )
    return found[0]
