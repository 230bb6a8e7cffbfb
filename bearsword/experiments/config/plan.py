"""A sweep once its config has been checked and its grids expanded."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.resources import files
from itertools import product
from typing import Any

from bearsword.agents.llm.budget import Limits
from bearsword.agents.llm.prompts import built_in
from bearsword.agents.llm.settings import POLICY_KEYS, ModelSettings
from bearsword.bandits.informed import Host
from bearsword.bandits.spec import LearnerSpec
from bearsword.bandits.wrapping import Wrapped
from bearsword.support.sources import code_version
from bearsword.tasks.protocol import AgentSort, Scenario

NAMES = ("scenario", "agent", "bandit")
Names = tuple[str, str, str]
"""The names of a scenario, an agent and a bandit."""

_LOOP = ("bearsword.scheduling.loop", "bearsword.experiments.scoring.tally")
_MODEL_LOOP = "bearsword.experiments.running.models.run"  # It imports the workflows' interpreter too.
_SIMULATION = "the version of the simulation"
_OUR_CODE = ("the simulation's code", "the prompts", "the learner's code")


@dataclass(frozen=True)
class NamedScenario:
    name: str
    scenario: Scenario
    given: tuple[str, ...] = ()
    """The keys that the config sets. Each gets a column in runs.csv."""

    def entry(self) -> dict[str, Any]:
        """A `task`, or else the first `base`, keeps a name that the suite also has from bringing in its keys."""
        keys, named = self.scenario.entry(), self.scenario.named
        return {"name": self.name} | ({"base": next(iter(named))} if named and "task" not in keys else {}) | keys


@dataclass(frozen=True)
class NamedAgent:
    name: str = "scripted"
    policy: Any = None
    """A user's class, if that is what plays, or the function that stands in for its `model`."""
    code: str | None = None
    model: ModelSettings | None = None
    given: tuple[str, ...] = ()
    """The model's keys that get a column in runs.csv."""

    @property
    def scripted(self) -> bool:
        return self.policy is None and self.model is None

    @property
    def sort(self) -> AgentSort:
        if self.model:
            return "own" if self.policy else "mock" if self.model.is_mock else "model"
        return "scripted" if self.scripted else "own"

    def under(self, scenario: Scenario) -> "NamedAgent":
        """A model takes the scenario's `force`, unless it names another, which is an error."""
        if self.model is None or not (forced := scenario.forcing(self.model.force if "force" in self.given else None)):
            return self
        return replace(self, model=self.model.model_copy(update=forced))

    def plays(self, scenario: Scenario) -> bool:
        if self.model:
            return scenario.takes_policies if self.policy else scenario.takes_models
        return scenario.has_agent if self.scripted else scenario.takes_agents

    def resolved(self) -> Any:
        if self.model is None:
            return self.name
        left_to_scenarios = {"force"} - set(self.given)
        keys = self.model.model_dump(mode="json", exclude_none=True, exclude=left_to_scenarios)
        return {"name": self.name} | {key: keys[key] for key in keys if key in POLICY_KEYS or not self.policy}


@dataclass(frozen=True)
class NamedBandit:
    name: str
    spec: LearnerSpec
    """For a workflow, the kind is how the config names it, and the one setting is its `text`."""
    given: dict[str, Any] = field(default_factory=dict)
    """The settings in the config. Each gets a column in runs.csv."""
    is_workflow: bool = False
    unfit: Mapping[str, str] = field(default_factory=dict)
    """The scenarios that it sits out, each with the reason."""

    def resolved(self) -> dict[str, Any]:
        spec = self.spec
        if self.is_workflow:
            return spec.settings
        return self.given | spec.settings | {"hold": spec.hold} | ({"arm_set": spec.arm_set} if spec.arm_set else {})

    def entry(self) -> dict[str, Any]:
        """As an entry of `bandits`, less its name."""
        listed = {key: [value] if isinstance(value, list) else value for key, value in self.resolved().items()}
        return {"kind": self.spec.kind} | listed


@dataclass(frozen=True)
class Group:
    """The runs that differ only in their seed."""

    scenario: NamedScenario
    agent: NamedAgent
    bandit: NamedBandit
    turns: int

    @property
    def names(self) -> Names:
        return self.scenario.name, self.agent.name, self.bandit.name

    @property
    def force(self) -> str | None:
        """How its memory steps are forced."""
        scenario = self.scenario.scenario
        if self.agent.model or not scenario.takes_models:
            return self.agent.model.force if self.agent.model else None
        return str(scenario.forcing(None).get("force", "prompt"))

    @property
    def compiled(self) -> bool:
        return self.scenario.scenario.compiled and self.agent.scripted and self.bandit.spec.compiles

    @cached_property
    def learner(self) -> LearnerSpec:
        if self.bandit.is_workflow:
            return self.bandit.spec
        return self.bandit.spec.scaled_to(self.scenario.scenario.reward_range(self.bandit.spec.hold))

    def new_learner(self, seed: int) -> Wrapped:
        scenario = self.scenario.scenario
        return self.learner.wrapped(scenario.shape, seed, scenario.features, self._host)

    @cached_property
    def _host(self) -> Host:
        return self.scenario.scenario.host

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that a run's result depends on, but for its seed. A folder never mixes two identities under one name."""
        spec, scenario, model = self.bandit.spec, self.scenario.scenario, self.agent.model
        agent = "model" if model else "scripted" if self.agent.scripted else "own"
        modules = [*_LOOP, *scenario.code(agent), *[_MODEL_LOOP] * bool(model)]
        saved = spec.saved and spec.saved.model_dump_json(exclude={"progress"})
        parts = {
            _SIMULATION: scenario.version,
            "the simulation's code": code_version(*modules, prompting=bool(model)),
            "turns": self.turns,
            "the scenario's settings": scenario.deciding(scenario.resolved(), simulated=not model or model.is_mock),
            "the task's code or data": scenario.inputs(),
            "the agent's settings": model.essentials() if model else self.agent.name,
            "the agent's code": self.agent.code,
            "the prompts": model and _digest(json.dumps(built_in(model.language))),
            "the learner's settings": [spec.kind, spec.settings, spec.hold, spec.arm_set, spec.frozen],
            "the learner's code": [_shipped_workflows(), None] if self.bandit.is_workflow else spec.code,
            "the warm start": saved and _digest(saved),
        }
        plain: dict[str, Any] = json.loads(json.dumps(parts, default=repr))
        return plain

    def changes_from(self, before: Mapping[str, Any], *, upgrade: bool = True) -> list[str]:
        """The parts in which an earlier identity differs. Without `upgrade`, those of bearsword's code are left out."""
        changed = [part for part, value in self.identity.items() if before.get(part) != value]
        if upgrade:
            return changed
        users = self.bandit.spec.user_code
        edited = ["the learner's code"] if users and users not in before.get("the learner's code", ()) else []
        if _SIMULATION in changed:  # Its settings may have other names too.
            return edited
        return [part for part in changed if part not in _OUR_CODE] + edited


@dataclass(frozen=True)
class SweepPlan:
    scenarios: list[NamedScenario]
    agents: list[NamedAgent]
    bandits: list[NamedBandit]
    seeds: list[int]
    turns: int
    episodes_csv: bool = False
    turns_csv: bool = False
    scores: bool = True
    limits: Limits | None = None
    """As the config gives them. Without them, paid models have the default limits and the mock has none."""
    concurrency: int = 8
    tapes: bool | None = None
    """As the config gives it."""
    remarks: tuple[str, ...] = ()
    """On settings that some runs do not read."""
    scores_policy: bool = False
    """Whether the config itself says `scores: true`. The search is long, and a user's code may cost money."""

    @cached_property
    def groups(self) -> list[Group]:
        """In the order of the CSV files."""
        return list(self._groups())

    @property
    def has_model(self) -> bool:
        return any(agent.model for agent in self.agents)

    def is_limited(self, group: Group) -> bool:
        """Whether the group's calls count against the limits. The mock's do only where no paid model shares them."""
        if group.agent.model is None or not group.agent.model.is_free:
            return group.agent.model is not None
        return self.limits is not None and all(agent.model.is_free for agent in self.agents if agent.model)

    def scored_on(self, group: Group) -> Scenario | None:
        """The scenario whose references score these runs. They belong to a task's own agent, or to the first policy."""
        scenario, agent = group.scenario.scenario, group.agent
        if agent.scripted:
            return scenario
        first = next((one.name for one in self.agents if one.model and one.policy), None)
        is_scored = self.scores_policy and agent.name == first
        return scenario.played_by(agent.policy, agent.model) if agent.model and is_scored else None

    def is_taped(self, group: Group) -> bool:
        """By default a policy's runs are not: to play one again is quicker than to write its tape."""
        if group.agent.model is None or self.tapes is not None:
            return bool(group.agent.model and self.tapes)
        return not group.agent.policy or self.is_limited(group)

    def _groups(self) -> Iterator[Group]:
        for named in self.scenarios:
            scenario = named.scenario
            for agent, bandit in product(self.agents, self.bandits):
                if agent.plays(scenario) and named.name not in bandit.unfit:
                    yield Group(named, agent.under(scenario), bandit, scenario.run_length(self.turns))

    def notices(self) -> list[str]:
        """What a user would not expect from the config."""
        notices = list(self.remarks)
        for named in self.scenarios:
            scenario, name = named.scenario, named.name
            notices += [f"{name!r}: {scenario.notice}"] * bool(scenario.notice)
            if (length := scenario.run_length(self.turns)) < self.turns:
                notices.append(f"{name!r} runs out after {length:,} turns, so its runs end there.")
            notices += [
                f"The agent {one.name!r} cannot play {name!r}." for one in self.agents if not one.plays(scenario)
            ]
            notices += [
                f"{one.name!r} sits out {name!r}: {one.unfit[name]}" for one in self.bandits if name in one.unfit
            ]
        return notices

    def resolved(self) -> dict[str, Any]:
        """A config that gives this plan again, with every default written out."""
        return {
            "seeds": len(self.seeds) if self.seeds == list(range(len(self.seeds))) else self.seeds,
            "turns": self.turns,
            "episodes_csv": self.episodes_csv,
            "turns_csv": self.turns_csv,
            **({} if self._leaves_scores_unsaid else {"scores": self.scores}),
            "agent": [agent.resolved() for agent in self.agents],
            "scenarios": [one.entry() for one in self.scenarios],
            "bandits": [{"name": one.name} | one.entry() for one in self.bandits],
        } | self._model_keys()

    @property
    def _leaves_scores_unsaid(self) -> bool:
        return self.scores and not self.scores_policy and any(one.model and one.policy for one in self.agents)

    def _model_keys(self) -> dict[str, Any]:
        if not self.has_model:
            return {}
        limits = (self.limits or Limits()).model_dump() if any(map(self.is_limited, self.groups)) else None
        taped = {self.is_taped(group) for group in self.groups if group.agent.model}
        return {"limits": limits, "concurrency": self.concurrency, "tapes": taped.pop() if len(taped) == 1 else None}


def _shipped_workflows() -> str:
    """A hash of them, since any workflow may call them."""
    shipped = sorted((files("bearsword") / "workflows" / "shipped").iterdir(), key=str)
    return _digest("".join(path.read_text("utf-8") for path in shipped if path.name.endswith(".yaml")))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
