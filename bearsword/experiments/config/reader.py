"""From a YAML config to a `SweepPlan`. Every mistake is found here, before any work."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import Field, StrictInt, TypeAdapter, ValidationError

from bearsword.agents.llm.budget import Limits
from bearsword.agents.llm.policy import load_policy
from bearsword.agents.llm.settings import ModelSettings
from bearsword.bandits.arms import ARM_SHAPE
from bearsword.bandits.registry import KINDS
from bearsword.bandits.spec import LearnerSpec, Options, setting_names
from bearsword.experiments.config.grids import MAX_GRID, checked_name, folded_keys, grid_of, label_of
from bearsword.experiments.config.idle import Finding, Named, findings
from bearsword.experiments.config.plan import NamedAgent, NamedBandit, NamedScenario, SweepPlan
from bearsword.experiments.config.released import todays_bandits
from bearsword.support.checked import CheckedKeys
from bearsword.support.errors import UserError
from bearsword.support.files import seal_holds
from bearsword.support.plugins import class_name, code_digest, names_a_class
from bearsword.support.yamlfile import Document, Location, explain, read_yaml
from bearsword.tasks.own.scenario import OwnScenario
from bearsword.tasks.registry import agent_class, base_of, scenario_of, suite, task_of

MAX_RUNS = 1_000_000
MAX_TURNS = 10**9
MAX_LOGGED_TURNS = 1_000_000  # A run's part of turns.csv or episodes.csv is held in memory, compressed.
MAX_CONCURRENCY = 256
MAX_TAPED_MOCK_TURNS = 500_000  # A turn takes about 6 kB of tape.

# These say how to reach a model, or are too long for a name.
_UNNAMED_MODEL_KEYS = {
    "model",
    "policy",
    "api_base",
    "api_key",
    "api_key_env",
    "timeout",
    "retries",
    "prompts",
    "records",
    "options",
    "price",
}

# Few users, so that the default sweep stays quick.
DEFAULT_SCENARIOS = ["classic", "large", "no-need", "conversation", {"name": "returning", "users": 40}]
DEFAULT_BANDITS = [
    "default",
    {"kind": "thompson", "arm_set": "periods", "hold": 100, "spread": 0.1, "name": "thompson over periods"},
    "thompson",
    "ucb1",
    "history-credit",
    "history-original",
    "each-turn",
    "flush",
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
    """On by default, but for a policy. Only the mock and a policy can do without."""
    versions: Any = None
    """A results folder's copy of its config records them, and is known by them."""


def load_plan(config: str | Path | Mapping[str, Any] | None = None, **overrides: Any) -> SweepPlan:
    """Paths in a config file are relative to that file."""
    return _load(config, overrides, is_record=False)


def load_record(config: str | Path | Mapping[str, Any] | None = None, **overrides: Any) -> SweepPlan:
    """For keys that say what was run, as a tape's do. They may hold settings that had no effect."""
    return _load(config, overrides, is_record=True)


def _load(config: str | Path | Mapping[str, Any] | None, overrides: dict[str, Any], *, is_record: bool) -> SweepPlan:
    if not isinstance(config, str | Path):
        return _Reader(Document(dict(config or {}) | overrides, "The config", {}), Path(), is_record).plan({})
    path = Path(config)
    document = read_yaml(path)
    is_fitted = path.is_file() and seal_holds(path) is not None  # A pipe cannot be read twice.
    return _Reader(document, path.parent, is_record or is_fitted).plan(overrides)


class _Reader:
    def __init__(self, document: Document, folder: Path, is_record: bool) -> None:
        self.document, self.folder, self.is_record = document, folder, is_record
        self.given: set[str] = set()
        """The top-level keys that the config has."""
        self.expanded: dict[Location, Sequence[Named]] = {}
        """What each entry of their lists stands for."""

    def plan(self, overrides: dict[str, Any]) -> SweepPlan:
        with self.at((), Config.model_fields):
            if self.document.lines and not self.document.data:
                raise UserError("the file is empty. `bearsword init` writes a config to start from.")
            config = Config(**(folded_keys(self.document.data) | overrides))
        self.given, self.is_record = config.model_fields_set, self.is_record or config.versions is not None
        with self.at(("seeds",)):
            seeds = _seeds(config.seeds)
        scenarios = self.entries("scenarios", config.scenarios, self.scenarios)
        agents = self.entries("agent", config.agent, lambda entry, at: self.agents(entry, at, scenarios))
        with self.at(("agent",)):
            _check_forcing(scenarios, agents)
        listed = todays_bandits(config.bandits, config.versions)
        bandits = self.entries("bandits", listed, lambda entry, at: self.bandits(entry, at, scenarios, agents))
        with self.at(()):
            if (runs := len(scenarios) * len(agents) * len(bandits) * len(seeds)) > MAX_RUNS:
                raise UserError(f"this sweep has {runs:,} runs. The limit is {MAX_RUNS:,}.")
        has_model = any(agent.model for agent in agents)
        is_slow = any(agent.model and not agent.policy for agent in agents)
        turns_csv = is_slow if config.turns_csv is None else config.turns_csv
        with self.at(("turns",)):
            if (turns_csv or config.episodes_csv or has_model) and config.turns > MAX_LOGGED_TURNS:
                needy = "models, turns_csv and episodes_csv"
                raise UserError(f"{needy} allow {MAX_LOGGED_TURNS:,} turns, not {config.turns:,}.")
        with self.at(("limits",), Limits.model_fields):
            limits = None if config.limits is None else Limits(**folded_keys(config.limits))
        asks_scores = config.scores and "scores" in self.given
        options = config.episodes_csv, turns_csv, config.scores, limits, config.concurrency, config.tapes
        plan = SweepPlan(scenarios, agents, bandits, seeds, config.turns, *options, scores_policy=asks_scores)
        plan = self.without_idle_settings(plan, config)
        with self.at(()):
            if not plan.groups:
                raise UserError("no agent and bandit here can play any of these scenarios.")
        with self.at(("tapes",)):
            _check_tapes(plan)
        return plan

    def without_idle_settings(self, plan: SweepPlan, config: Config) -> SweepPlan:
        """Refuse what can have no effect. A record must still open, so there it is only remarked on."""
        found = list(findings(plan, self.expanded, defaults_count=not self.is_record))
        if not plan.has_model:
            asked = [key for key in ("limits", "concurrency", "tapes") if key in self.given and getattr(config, key)]
            found += [Finding((key,), f"{key} has no effect, because no model plays. Leave it out.") for key in asked]
        told = {f"{self.document.where(one.location)}: {one.message}": one.is_mistake for one in found}
        if not self.is_record and (mistakes := [line for line, is_mistake in told.items() if is_mistake]):
            raise UserError("\n".join(mistakes))
        return replace(plan, remarks=tuple(told)) if told else plan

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
            found += (expanded := expand(entry, (key, index)))
            if key in self.given:
                self.expanded[key, index] = expanded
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
        if isinstance(entry, str) and (names := suite(entry)):
            return [NamedScenario(name, scenario_of({"base": name})) for name in names]
        if isinstance(entry, str | type):
            entry = {"task" if names_a_class(class_name(entry)) else "base": entry}
        with self.at(location):
            keys = folded_keys(entry, ["name", "base", "task"])
            name, tasks = checked_name(keys.pop("name", None)), grid_of({"task": keys.pop("task", None)})
        named = []
        for chosen, varied_task in tasks:
            with self.at(location):
                identifying = {key: value for key, value in (chosen | {"name": name}).items() if value is not None}
                task = task_of({key.casefold(): value for key, value in keys.items()} | identifying)
            with self.at(location, ["name", "base", "task", *task.key_names()]):
                own = dict(keys) if task is OwnScenario else folded_keys(keys)
                identifying |= {"base": own.pop("base")} if "base" in own else {}
                if task.marked_by and task.marked_by in own and not _is_list_of_lists(own[task.marked_by]):
                    own[task.marked_by] = [own[task.marked_by]]
                stem = base_of(task, identifying) or task.marked_by or class_name(chosen["task"])
                for given, varied in grid_of(own):
                    if empty := [
                        key for key in given.keys() - varied.keys() if given[key] is None and key in task.key_names()
                    ]:
                        raise UserError(f"{empty[0]} is empty. Give it a value, or leave it out.")
                    scenario = scenario_of(identifying | given, self.folder)
                    told_apart = {key: class_name(value) for key, value in varied_task.items()} | varied
                    shown = {key: given[key] for key in given if key in varied or key not in task.unnamed_keys}
                    label = label_of(name or stem, told_apart if name else shown, dict(scenario))
                    named.append(NamedScenario(label, scenario, scenario.columns_for(given)))
        return named

    def agents(self, entry: Any, location: Location, scenarios: list[NamedScenario]) -> list[NamedAgent]:
        if isinstance(entry, Mapping):
            return self.models(entry, location)
        with self.at(location):
            if not isinstance(entry := class_name(entry), str):
                forms = "'scripted', 'module:Class', {model: NAME} or {policy: module:function}"
                raise UserError(f"an agent is {forms}, not {entry!r}.")
            policy = agent_class(entry, [one.scenario for one in scenarios])
            return [NamedAgent(entry, policy, code_digest(policy)) if policy else NamedAgent()]

    def models(self, entry: Any, location: Location) -> list[NamedAgent]:
        with self.at(location, ["name", *ModelSettings.model_fields]):
            keys = folded_keys(entry)
            name, named = checked_name(keys.pop("name", None)), []
            for given, varied in grid_of(keys):
                policy = None if given.get("policy") is None else load_policy(given["policy"])
                given |= {"policy": class_name(given["policy"])} if policy else {}
                model = ModelSettings.model_validate(given, context={"folder": self.folder})
                shown = {key: getattr(model, key) for key in given if key not in _UNNAMED_MODEL_KEYS}
                told_apart = {key: shown.get(key, value) for key, value in varied.items()}
                stem = "policy" if policy else "model"
                own_name = label_of(getattr(model, stem), _without(shown | told_apart, stem))
                label, code = label_of(name, told_apart) if name else own_name, code_digest(policy) if policy else None
                named.append(NamedAgent(label, policy, code, model, (stem, *shown)))
            return named

    def workflow(
        self,
        kind: str,
        name: str | None,
        keys: dict[str, Any],
        scenarios: list[NamedScenario],
        agents: list[NamedAgent],
    ) -> NamedBandit | None:
        """The workflow that `kind` names, if it names one. A results folder's config holds its `text`."""
        if kind.casefold() in KINDS:
            return None
        from bearsword.experiments.config import workflows  # A slow import, which most sweeps do without.

        if not workflows.names_workflow(kind):
            return None
        hosts = {type(one.scenario): one.scenario for one in scenarios if one.scenario.takes_workflows}
        models = [one.model for one in agents if one.model]
        if len(models) < len(agents) or not hosts:
            raise UserError(
                f"a workflow such as {kind!r} needs `agent: {{model: mock}}` or a real model, "
                "and a task that takes workflows."
            )
        if others := _without(keys, "text"):
            raise UserError(f"a workflow takes no settings, but {kind!r} has {next(iter(others))!r}.")
        text = str(keys.get("text") or workflows.workflow_text(kind, hosts.values(), self.folder, models))
        kind = kind.strip() if kind.casefold().endswith((".yaml", ".yml")) else kind.strip().casefold()
        unfit = {one.name: "it takes no workflow" for one in scenarios if not one.scenario.takes_workflows}
        return NamedBandit(name or kind, LearnerSpec(kind, {"text": text}), is_workflow=True, unfit=unfit)

    def bandits(
        self, entry: Any, location: Location, scenarios: list[NamedScenario], agents: list[NamedAgent]
    ) -> list[NamedBandit]:
        entry = class_name(entry)
        with self.at(location):
            keys = (
                {"kind": entry}
                if isinstance(entry, str)
                else folded_keys(entry, ["kind", "name", *Options.model_fields])
            )
            name, kinds = checked_name(keys.pop("name", None)), keys.pop("kind", None)
            grid = grid_of({"kind": kinds} | keys)
        named = []
        for given, varied in grid:
            kind = given.pop("kind")
            kind = None if kind is None else str(class_name(kind))
            with self.at(location, ["kind", "name", *setting_names(kind)]):
                if kind and (
                    workflow := self.workflow(kind, name and label_of(name, varied), given, scenarios, agents)
                ):
                    named.append(workflow)
                    continue
                given = given if kind and names_a_class(kind) else folded_keys(given)
                path = (
                    {"warm_start": (self.folder / str(given["warm_start"])).resolve()} if "warm_start" in given else {}
                )
                spec = LearnerSpec.of(kind, **(given | path))
                unfit = _unfit_scenarios(spec, scenarios, required="bandits" in self.given)
                checked = {} if spec.user_class else spec.settings
                label = label_of(name or spec.kind, varied if name else given, checked | {"arm_set": spec.arm_set})
                given |= {key: str(value) for key, value in path.items()}
                named += [NamedBandit(label, spec, given, unfit=unfit)] if len(unfit) < len(scenarios) else []
        return named


def _unfit_scenarios(spec: LearnerSpec, scenarios: list[NamedScenario], *, required: bool) -> dict[str, str]:
    """Those that lack the arms or a feature that the learner needs, each with the reason. It sits them out."""
    refusals: dict[Any, UserError | None] = {}
    sorts = {one.name: (one.scenario.shape, one.scenario.features, one.scenario.host.searches) for one in scenarios}
    for sort in dict.fromkeys(sorts.values()):
        try:
            spec.check(*sort)
            refusals[sort] = None
        except UserError as error:
            refusals[sort] = error
    with_memory = [error for (shape, *_), error in refusals.items() if shape == ARM_SHAPE]
    if required and all(with_memory) and (first := next(filter(None, [*with_memory, *refusals.values()]), None)):
        raise first
    return {name: str(refusals[sort]) for name, sort in sorts.items() if refusals[sort]}


def _is_list_of_lists(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, list) for one in value)


def _check_forcing(scenarios: list[NamedScenario], agents: list[NamedAgent]) -> None:
    for named, agent in product(scenarios, agents):
        try:
            agent.under(named.scenario)
        except UserError as error:
            raise UserError(f"in {named.name!r}, {error}") from None


def _check_tapes(plan: SweepPlan) -> None:
    if not plan.has_model:
        return
    if plan.tapes is False and any(map(plan.is_limited, plan.groups)):
        raise UserError("a paid model, or any under `limits`, needs its tapes: they are the record of what was spent.")
    unlimited = [group for group in plan.groups if plan.is_taped(group) and not plan.is_limited(group)]
    if plan.tapes is None and (turns := len(unlimited) * len(plan.seeds) * plan.turns) > MAX_TAPED_MOCK_TURNS:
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
