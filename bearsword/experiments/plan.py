"""A sweep once its config has been checked and its grids expanded."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

from bearsword import __version__
from bearsword.agents.llm.budget import Limits
from bearsword.agents.llm.settings import ModelSettings
from bearsword.arms import ARM_SHAPE
from bearsword.bandits.spec import LearnerSpec
from bearsword.envs.bernoulli import Means
from bearsword.envs.scenario import SIMULATION_VERSION, Scenario

Names = tuple[str, str, str]
"""The names of a scenario, an agent and a bandit."""
Shape = tuple[int, ...]


@dataclass(frozen=True)
class NamedScenario:
    name: str
    scenario: Scenario | Means
    given: tuple[str, ...] = ()
    """The keys that the config sets. Each gets a column in runs.csv."""

    @property
    def shape(self) -> Shape:
        return (len(self.scenario.means),) if isinstance(self.scenario, Means) else ARM_SHAPE

    def resolved(self) -> dict[str, Any]:
        return self.scenario.model_dump(mode="json", exclude_none=True)


@dataclass(frozen=True)
class NamedAgent:
    name: str = "scripted"
    policy: Any = None
    """A user's class, if that is what plays."""
    code: str | None = None
    model: ModelSettings | None = None
    given: tuple[str, ...] = ()
    """The model's keys that get a column in runs.csv."""

    @property
    def scripted(self) -> bool:
        return self.policy is None and self.model is None

    def resolved(self) -> Any:
        return {"name": self.name} | self.model.model_dump(mode="json", exclude_none=True) if self.model else self.name


@dataclass(frozen=True)
class NamedBandit:
    name: str
    spec: LearnerSpec
    """For a workflow, the kind is how the config names it, and the one setting is its `text`."""
    given: dict[str, Any] = field(default_factory=dict)
    """The settings in the config. Each gets a column in runs.csv."""
    is_workflow: bool = False
    shapes: frozenset[Shape] = frozenset([ARM_SHAPE])
    """The arms that it can play, of those in the sweep."""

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
    def compiled(self) -> bool:
        return self.agent.scripted and self.bandit.spec.user_class is None

    @cached_property
    def learner(self) -> LearnerSpec:
        if self.bandit.is_workflow:
            return self.bandit.spec
        return self.bandit.spec.scaled_to(*self.scenario.scenario.reward_range(self.bandit.spec.hold))

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that a run's result depends on, but for its seed. A folder never mixes two identities under one name."""
        spec = self.bandit.spec
        facts = {
            "the version of bearsword": __version__,
            "the version of the simulation": SIMULATION_VERSION,
            "turns": self.turns,
            "the scenario's settings": self.scenario.resolved(),
            "the agent's settings": self.agent.model.essentials() if self.agent.model else self.agent.name,
            "the agent's code": self.agent.code,
            "the learner's settings": [spec.kind, spec.settings, spec.hold, spec.arm_set, spec.frozen],
            "the learner's code": spec.user_code,
            "the warm start": spec.saved and hashlib.sha256(spec.saved.model_dump_json().encode()).hexdigest(),
        }
        plain: dict[str, Any] = json.loads(json.dumps(facts, default=repr))
        return plain


@dataclass(frozen=True)
class Plan:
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
    tapes: bool = True

    @cached_property
    def groups(self) -> list[Group]:
        """In the order of the CSV files."""
        return list(self._groups())

    def is_limited(self, group: Group) -> bool:
        """Whether the group's calls count against the limits."""
        return group.agent.model is not None and (self.limits is not None or not group.agent.model.is_free)

    def _groups(self) -> Iterator[Group]:
        for scenario in self.scenarios:
            # No agent plays plain arms, so they are run once.
            for agent in [NamedAgent()] if isinstance(scenario.scenario, Means) else self.agents:
                for bandit in self.bandits:
                    if scenario.shape in bandit.shapes:
                        yield Group(scenario, agent, bandit, self.turns)

    def left_out(self) -> list[tuple[str, str]]:
        """Each scenario of plain arms, with each bandit that cannot play it."""
        pairs = product(self.scenarios, self.bandits)
        return [(scenario.name, bandit.name) for scenario, bandit in pairs if scenario.shape not in bandit.shapes]

    def resolved(self) -> dict[str, Any]:
        """A config that gives this plan again, with every default written out."""
        return {
            "seeds": len(self.seeds) if self.seeds == list(range(len(self.seeds))) else self.seeds,
            "turns": self.turns,
            "episodes_csv": self.episodes_csv,
            "turns_csv": self.turns_csv,
            "scores": self.scores,
            "agent": [agent.resolved() for agent in self.agents],
            "scenarios": [{"name": one.name, "base": "classic"} | one.resolved() for one in self.scenarios],
            "bandits": [{"name": one.name} | one.entry() for one in self.bandits],
        } | self._model_keys()

    def _model_keys(self) -> dict[str, Any]:
        if not any(agent.model for agent in self.agents):
            return {}
        limits = (self.limits or Limits()).model_dump() if any(map(self.is_limited, self.groups)) else None
        return {"limits": limits, "concurrency": self.concurrency, "tapes": self.tapes}
