"""From a YAML config to a `Plan`. Every mistake is found here, before any work."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import Field, StrictInt, TypeAdapter, ValidationError

from bearsword.agents.llm.budget import Limits
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.policy import load_policy
from bearsword.arms import ARM_SHAPE
from bearsword.bandits.registry import KINDS
from bearsword.bandits.spec import LearnerSpec, Options, setting_names
from bearsword.checked import CheckedKeys
from bearsword.envs.bernoulli import Means
from bearsword.envs.scenario import Scenario
from bearsword.envs.suite import SUITE, named_keys
from bearsword.errors import UserError
from bearsword.experiments.plan import NamedAgent, NamedBandit, NamedScenario, Plan, Shape
from bearsword.plugins import code_digest, names_a_class
from bearsword.yamlfile import Document, Location, explain, read_text, read_yaml

MAX_RUNS = 1_000_000
MAX_GRID = 1_000
MAX_TURNS = 10**9
MAX_LOGGED_TURNS = 1_000_000  # A run's part of turns.csv or episodes.csv is held in memory, compressed.
MAX_NAME = 200
MAX_CONCURRENCY = 256
MAX_TAPED_MOCK_TURNS = 500_000  # A turn takes about 6 kB of tape.

# These say how to reach a model, or are too long for a name.
_UNNAMED_MODEL_KEYS = {
    "model",
    "api_base",
    "api_key",
    "api_key_env",
    "timeout",
    "retries",
    "prompts",
    "options",
    "price",
}

_CHOICES = {"maze", "reward", "arm_set", "write", "write_kind"}  # In lower case, in a label.

DEFAULT_SCENARIOS = ["classic", "large", "no-need"]
DEFAULT_BANDITS = [
    "default",
    {"kind": "thompson", "arm_set": "periods", "hold": 100, "spread": 0.25, "name": "thompson over periods"},
    "thompson",
    "ucb1",
    "history-credit",
    "history-original",
    "uniform",
]

Entry = TypeVar("Entry", NamedScenario, NamedAgent, NamedBandit)
_SEED_COUNT: TypeAdapter[int] = TypeAdapter(Annotated[StrictInt, Field(ge=1, le=MAX_RUNS)])
_SEED_LIST = TypeAdapter(Annotated[list[Annotated[StrictInt, Field(ge=0, lt=2**32)]], Field(min_length=1)])


class Config(CheckedKeys):
    """The top level of a config. Its lists are checked entry by entry, as their grids are expanded."""

    seeds: Any = 32
    turns: int = Field(20_000, ge=1, le=MAX_TURNS)
    agent: Any = "scripted"
    scenarios: Any = DEFAULT_SCENARIOS
    bandits: Any = DEFAULT_BANDITS
    episodes_csv: bool = False
    turns_csv: bool | None = None
    """On by default where a model plays."""
    scores: bool = True
    limits: Any = None
    concurrency: int = Field(8, ge=1, le=MAX_CONCURRENCY)
    tapes: bool | None = None
    """On by default. Only the mock can do without."""
    versions: Any = None
    """A results folder's copy of its config records them. They change nothing."""


def load_plan(config: str | Path | Mapping[str, Any] | None = None, **overrides: Any) -> Plan:
    """Paths in a config file are relative to that file."""
    if isinstance(config, str | Path):
        return _Reader(read_yaml(Path(config)), Path(config).parent).plan(overrides)
    return _Reader(Document(dict(config or {}) | overrides, "The config", {}), Path()).plan({})


class _Reader:
    def __init__(self, document: Document, folder: Path) -> None:
        self.document, self.folder = document, folder

    def plan(self, overrides: dict[str, Any]) -> Plan:
        with self.at((), Config.model_fields):
            data = self.document.data
            config = Config(**(_folded({} if data is None else data) | overrides))
        with self.at(("seeds",)):
            seeds = _seeds(config.seeds)
        scenarios = self.entries("scenarios", config.scenarios, self.scenarios)
        agents = self.entries("agent", config.agent, lambda entry, at: self.agents(entry, at, scenarios))
        bandits = self.entries("bandits", config.bandits, lambda entry, at: self.bandits(entry, at, scenarios, agents))
        with self.at(()):
            if (runs := len(scenarios) * len(agents) * len(bandits) * len(seeds)) > MAX_RUNS:
                raise UserError(f"this sweep has {runs:,} runs. The limit is {MAX_RUNS:,}.")
        has_model = any(agent.model for agent in agents)
        turns_csv = has_model if config.turns_csv is None else config.turns_csv
        with self.at(("turns",)):
            if (turns_csv or config.episodes_csv or has_model) and config.turns > MAX_LOGGED_TURNS:
                needy = "models, turns_csv and episodes_csv"
                raise UserError(f"{needy} allow {MAX_LOGGED_TURNS:,} turns, not {config.turns:,}.")
        with self.at(("limits",), Limits.model_fields):
            limits = None if config.limits is None else Limits(**_folded(config.limits))
        plan = Plan(scenarios, agents, bandits, seeds, config.turns, config.episodes_csv, turns_csv, config.scores)
        plan = replace(plan, limits=limits, concurrency=config.concurrency, tapes=config.tapes is not False)
        with self.at(("tapes",)):
            _check_tapes(plan, config.tapes)
        return plan

    @contextmanager
    def at(self, location: Location, keys: Iterable[str] = ()) -> Iterator[None]:
        """Put the file, line and key before any mistake made within."""
        try:
            yield
        except ValidationError as error:
            raise explain(error, self.document, keys, location) from None
        except UserError as error:
            raise UserError(f"{self.document.where(location)}: {error}") from error.__cause__

    def entries(self, key: str, value: Any, expand: Callable[[Any, Location], list[Entry]]) -> list[Entry]:
        found: list[Entry] = []
        for index, entry in enumerate(value if isinstance(value, list | tuple) else [value]):
            found += expand(_class_name(entry), (key, index))
            with self.at((key, index)):
                if len(found) > MAX_GRID:
                    raise UserError(f"{key} has more than the limit of {MAX_GRID:,} entries, with its grids expanded.")
                if twice := [name for name, count in Counter(one.name for one in found).items() if count > 1]:
                    raise UserError(f"{twice[0]!r} is listed twice. Give one of them a name of its own.")
        with self.at((key,)):
            if not found:
                raise UserError("the list is empty.")
        return found

    def scenarios(self, entry: Any, location: Location) -> list[NamedScenario]:
        with self.at(location, ["name", "base", "means", "layout_file", *Scenario.model_fields]):
            if isinstance(entry, str) and entry.casefold() == "suite":
                return [NamedScenario(name, Scenario(**keys)) for name, keys in SUITE.items()]
            keys: dict[str, Any] = {"base": entry} if isinstance(entry, str) else _folded(entry)
            name = _name(keys.pop("name", None))
            base = str(keys.pop("base", name if name and name.casefold() in SUITE else "classic")).casefold()
            if "means" in keys:
                is_grid = isinstance(keys["means"], list) and all(isinstance(one, list) for one in keys["means"])
                keys["means"] = keys["means"] if is_grid else [keys["means"]]
            named = []
            for given, varied in _grid(keys):
                label = _label(name, varied) if name else _label("means" if "means" in given else base, given)
                if "layout_file" in given:
                    given["layout"] = read_text(self.folder / str(given.pop("layout_file")))
                scenario = Means(**given) if "means" in given else Scenario(**(named_keys(base) | given))
                named.append(NamedScenario(label, scenario, tuple(given)))
            return named

    def agents(self, entry: Any, location: Location, scenarios: list[NamedScenario]) -> list[NamedAgent]:
        if isinstance(entry, Mapping):
            return self.models(entry, location)
        with self.at(location):
            if not isinstance(entry, str):
                raise UserError(f"an agent is 'scripted', 'module:Class' or {{model: NAME}}, not {entry!r}.")
            if entry.casefold() == "scripted":
                return [NamedAgent()]
            needs_spreads = any(getattr(one.scenario, "reward", None) == "original" for one in scenarios)
            policy = load_policy(entry, needs_spreads=needs_spreads)
            return [NamedAgent(entry, policy, code_digest(policy))]

    def models(self, entry: Any, location: Location) -> list[NamedAgent]:
        with self.at(location, ["name", *ModelSettings.model_fields]):
            keys = _folded(entry)
            name, named = _name(keys.pop("name", None)), []
            for given, varied in _grid(keys):
                model = ModelSettings.model_validate(given, context={"folder": self.folder})
                shown = {key: getattr(model, key) for key in given if key not in _UNNAMED_MODEL_KEYS}
                told_apart = {key: shown.get(key, value) for key, value in varied.items()}
                label = _label(name, told_apart) if name else _label(model.model, _without(shown | told_apart, "model"))
                named.append(NamedAgent(label, model=model, given=("model", *shown)))
            return named

    def workflow(self, kind: str, name: str | None, keys: dict[str, Any], playable: bool) -> NamedBandit | None:
        """The workflow that `kind` names, if it names one. A results folder's config holds its `text`."""
        if kind.casefold() in KINDS:
            return None
        from bearsword.experiments import workflow_runs  # A slow import, which most sweeps do without.

        if not workflow_runs.names_workflow(kind):
            return None
        if not playable:
            raise UserError(f"a workflow such as {kind!r} needs a maze, and `agent: {{model: mock}}` or a real model.")
        if others := _without(keys, "text"):
            raise UserError(f"a workflow takes no settings, but {kind!r} has {next(iter(others))!r}.")
        text = str(keys.get("text") or workflow_runs.workflow_text(kind, self.folder))
        kind = kind.strip() if kind.casefold().endswith((".yaml", ".yml")) else kind.strip().casefold()
        return NamedBandit(name or kind, LearnerSpec(kind, {"text": text}), is_workflow=True)

    def bandits(
        self, entry: Any, location: Location, scenarios: list[NamedScenario], agents: list[NamedAgent]
    ) -> list[NamedBandit]:
        by_models = all(one.model for one in agents) and all(isinstance(one.scenario, Scenario) for one in scenarios)
        with self.at(location):
            keys = (
                {"kind": entry} if isinstance(entry, str) else _folded(entry, ["kind", "name", *Options.model_fields])
            )
            name, kinds = _name(keys.pop("name", None)), keys.pop("kind", None)
            grid = _grid({"kind": kinds} | keys)
        named = []
        for given, varied in grid:
            kind = given.pop("kind")
            kind = None if kind is None else str(_class_name(kind))
            with self.at(location, ["kind", "name", *setting_names(kind)]):
                if kind and (workflow := self.workflow(kind, name and _label(name, varied), given, by_models)):
                    named.append(workflow)
                    continue
                given = given if kind and names_a_class(kind) else _folded(given)
                path = (
                    {"warm_start": (self.folder / str(given["warm_start"])).resolve()} if "warm_start" in given else {}
                )
                spec = LearnerSpec.of(kind, **(given | path))
                shapes = _fitting_shapes(spec, scenarios, required=entry not in DEFAULT_BANDITS)
                label = _label(name, varied) if name else _label(spec.kind, given)
                given |= {key: str(value) for key, value in path.items()}
                named += [NamedBandit(label, spec, given, shapes=shapes)] if shapes else []
        return named


def _fitting_shapes(spec: LearnerSpec, scenarios: list[NamedScenario], *, required: bool) -> frozenset[Shape]:
    """A learner that is made for the memory arms sits out the scenarios of plain arms."""
    shapes, refusals = set(), {}
    for shape in dict.fromkeys(one.shape for one in scenarios):
        try:
            spec.check(shape)
            shapes.add(shape)
        except UserError as error:
            refusals[shape] = error
    if refusals and required and ARM_SHAPE not in shapes:
        raise refusals.get(ARM_SHAPE) or next(iter(refusals.values()))
    return frozenset(shapes)


def _check_tapes(plan: Plan, asked: bool | None) -> None:
    if not any(agent.model for agent in plan.agents):
        return
    if not plan.tapes and any(map(plan.is_limited, plan.groups)):
        raise UserError("a paid model, or any under `limits`, needs its tapes: they are the record of what was spent.")
    unlimited = [group for group in plan.groups if group.agent.model and not plan.is_limited(group)]
    if asked is None and (turns := len(unlimited) * len(plan.seeds) * plan.turns) > MAX_TAPED_MOCK_TURNS:
        raise UserError(
            f"the mock would play {turns:,} turns and write about {turns * 6e-6:,.0f} GB of tapes. "
            "Lower `seeds` or `turns`, set `limits`, or set `tapes` to false or true."
        )


def _without(keys: dict[str, Any], unwanted: str) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if key != unwanted}


def _seeds(seeds: Any) -> list[int]:
    if not isinstance(seeds, list | tuple | range | np.ndarray):
        return list(range(_SEED_COUNT.validate_python(_whole(seeds))))
    listed = _SEED_LIST.validate_python(list(map(_whole, seeds)))
    if twice := [seed for seed, count in Counter(listed).items() if count > 1]:
        raise UserError(f"seed {twice[0]} is listed twice.")
    return listed


def _whole(number: Any) -> Any:
    """1e3 and NumPy's integers are whole numbers too."""
    return (
        int(number) if isinstance(number, np.integer) or (isinstance(number, float) and number.is_integer()) else number
    )


def _class_name(entry: Any) -> Any:
    """From Python, a class may stand for its name."""
    return f"{entry.__module__}:{entry.__qualname__}" if isinstance(entry, type) else entry


def _folded(entry: Any, only: list[str] | None = None) -> dict[str, Any]:
    """The mapping with its keys, or `only` those, in lower case."""
    if not isinstance(entry, Mapping):
        raise UserError(f"expected keys with values, not {entry!r}.")
    keys = [key.casefold() if only is None or key.casefold() in only else key for key in map(str, entry)]
    if twice := [key for key, count in Counter(keys).items() if count > 1]:
        raise UserError(f"duplicate key {twice[0]!r}, in two letter cases.")
    return dict(zip(keys, entry.values(), strict=True))


def _name(name: Any) -> str | None:
    if name is None:
        return None
    if isinstance(name, list | dict) or not 0 < len(str(name).strip()) <= MAX_NAME:
        raise UserError(f"a name is text of 1 to {MAX_NAME} characters, not {name!r}.")
    return str(name).strip()


def _grid(keys: dict[str, Any]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Each combination of the listed values: all its keys, and those that tell it from the others."""
    axes = {key: value if isinstance(value, list) else [value] for key, value in keys.items()}
    if empty := [key for key, values in axes.items() if not values]:
        raise UserError(f"the list for {empty[0]!r} is empty.")
    if (size := math.prod(map(len, axes.values()))) > MAX_GRID:
        raise UserError(f"this grid has {size:,} combinations. The limit is {MAX_GRID:,}.")
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return [(point, {key: value for key, value in point.items() if len(axes[key]) > 1}) for point in points]


def _label(stem: str, settings: dict[str, Any]) -> str:
    texts = {key: _shown(value) for key, value in settings.items()}
    shown = [f"{key}={text.casefold() if key in _CHOICES else text}" for key, text in texts.items()]
    return f"{stem}({', '.join(shown)})" if shown else stem


def _shown(value: Any) -> str:
    """A value as it reads in a label, however it was spelled in the config."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool):
        return str(value).lower()
    return "/".join(value.split()) if isinstance(value, str) and "\n" in value else str(value)
