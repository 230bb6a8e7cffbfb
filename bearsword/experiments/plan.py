"""A sweep once its config has been checked and its grids expanded."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from bearsword import __version__
from bearsword.arms import ARM_SHAPE
from bearsword.bandits.spec import LearnerSpec
from bearsword.envs.bernoulli import Means
from bearsword.envs.scenario import SIMULATION_VERSION, Scenario

Names = tuple[str, str, str]
"""The names of a scenario, an agent and a bandit."""


@dataclass(frozen=True)
class NamedScenario:
    name: str
    scenario: Scenario | Means
    given: tuple[str, ...] = ()
    """The keys that the config sets. Each gets a column in runs.csv."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.scenario.means),) if isinstance(self.scenario, Means) else ARM_SHAPE

    def resolved(self) -> dict[str, Any]:
        return self.scenario.model_dump(mode="json", exclude_none=True)


@dataclass(frozen=True)
class NamedAgent:
    name: str = "scripted"
    policy: Any = None
    """A user's class, or None for the scripted agent."""
    code: str | None = None

    @property
    def scripted(self) -> bool:
        return self.policy is None

    def resolved(self) -> Any:
        return self.name


@dataclass(frozen=True)
class NamedBandit:
    name: str
    spec: LearnerSpec
    given: dict[str, Any] = field(default_factory=dict)
    """The settings in the config. Each gets a column in runs.csv."""

    def resolved(self) -> dict[str, Any]:
        spec = self.spec
        return self.given | spec.settings | {"hold": spec.hold} | ({"arm_set": spec.arm_set} if spec.arm_set else {})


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
            "the agent's settings": self.agent.resolved(),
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

    @cached_property
    def groups(self) -> list[Group]:
        """In the order of the CSV files."""
        return list(self._groups())

    def _groups(self) -> Iterator[Group]:
        for scenario in self.scenarios:
            # No agent plays plain arms, so they are run once.
            for agent in [NamedAgent()] if isinstance(scenario.scenario, Means) else self.agents:
                for bandit in self.bandits:
                    yield Group(scenario, agent, bandit, self.turns)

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
            "bandits": [{"name": one.name, "kind": one.spec.kind} | _ungridded(one.resolved()) for one in self.bandits],
        }


def _ungridded(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: [value] if isinstance(value, list) else value for key, value in settings.items()}
