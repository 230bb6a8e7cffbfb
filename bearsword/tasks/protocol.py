"""What a task gives the rest of bearsword. Sweeps, scores, files, reports and environments know nothing else of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE
from bearsword.bandits.features import Features
from bearsword.bandits.informed import UNKNOWN_HOST, Host
from bearsword.scheduling.play import NO_INFO, Play
from bearsword.support.checked import CheckedKeys
from bearsword.support.kernels import Array

if TYPE_CHECKING:
    from bearsword.agents.llm.agent import Agent
    from bearsword.agents.llm.settings import ModelSettings
    from bearsword.agents.llm.tapes.viewing.frames import Telling
    from bearsword.tools import Tool

Keys = Mapping[str, Any]
AgentSort = Literal["scripted", "own", "mock", "model"]
"""The last is a real model."""


class Column(NamedTuple):
    """One of summary.csv, as the terminal and the report show it."""

    name: str
    title: str
    digits: int = 1


class Description(NamedTuple):
    """A scenario for the report."""

    setting: str = ""
    prices: str = ""
    trade_off: tuple[Column, Column] | None = None
    """A cost and a gain, to be drawn against each other."""
    calls_each_step: bool = True
    """Whether a model would be called for every turn, read and write, so that the report can count the calls."""
    source: str = ""
    """The generator or data set of its episodes, where a task has several. Across scenarios, each counts once."""
    unit: str = ""
    """What a `user` of its `user_counts` is, where it has them. The report then gives recall against cost."""


class Ceiling(NamedTuple):
    """A reference that no learner could be held to: the best of some schedules, in an easier scenario."""

    name: str
    scenario: "Scenario"
    schedules: Iterable[tuple[Any, ...]]
    """Each is a kind, its `read`, `read_count`, `write` and `write_kind`, as far as they are not the plainest."""


class ModelPlay(Play):
    """A play in which a model takes the turns. It puts a `turn` event on the agent's tape for each."""

    agent: "Agent"
    subtools: "Mapping[str, list[Tool]] | None" = None
    """The task's tools that a workflow may reach by path."""
    run_workflow: Callable[[], bool] | None = None
    """While set, this takes each turn's forced steps. It returns whether they included the task's own action."""


class Trial(NamedTuple):
    """One thing that a model did, as its tape shows it."""

    unit: Hashable
    """Trials of one unit, such as a question that several runs ask, may go well or badly together."""
    condition: Hashable
    """All that the simulated agent's chance of success depends on. None for a trial that cannot be judged."""
    success: float
    remark: str = ""
    """What a user should know of it, worded to follow a count."""


class Estimator(ABC):
    """How tapes reveal the traits of a task's simulated agent. Each trait is a key of the scenario, from 0 to 1."""

    meanings: ClassVar[Mapping[str, str]]
    """Each trait in plain words, the most basic first."""
    counted: ClassVar[str]
    """What there were, with a place for the numbers of `trials` and of `units`."""
    settings: Keys = MappingProxyType({})
    """Other keys that the scenario needs in order to stand for this model."""
    caveat = ""

    @abstractmethod
    def trials(self, events: Iterable[Keys]) -> Iterator[Trial]:
        """Those of one tape."""

    @abstractmethod
    def chance(self, traits: Any, condition: Any) -> float:
        """The simulated agent's mean success. `traits` has an attribute for each."""

    @abstractmethod
    def unidentified(self, conditions: Collection[Any]) -> dict[str, str]:
        """The traits that no number of trials under these conditions could reveal, each with the reason."""


class Scenario(CheckedKeys):
    """A task with its settings, which are the fields. Only `play` and `features` have no default."""

    task_name: ClassVar[str]
    version: ClassVar[int] = 1
    """Raised whenever the task's rules change any result."""
    named: ClassVar[Mapping[str, Keys]] = {}
    """Scenarios by name."""
    needing_files: ClassVar[tuple[str, ...]] = ()
    """Those of them that a user must first download data for, and that `suite` therefore leaves out."""
    marked_by: ClassVar[str | None] = None
    """A key that implies this task, and whose value is a list."""
    compiled: ClassVar[bool] = False
    """Whether `play()` is a `CompiledPlay`."""
    has_agent: ClassVar[bool] = True
    """Whether it has a simulated agent of its own, which `scripted` names."""
    takes_models: ClassVar[bool] = False
    takes_policies: ClassVar[bool] = False
    """Whether a user's function from a prompt to an action can stand in for the model."""
    takes_agents: ClassVar[bool] = False
    takes_workflows: ClassVar[bool] = False
    failings: ClassVar[tuple[str, ...]] = ()
    """The keys that shape only a simulated agent or the mock, and no real model."""
    feedback_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that shape only which rewards a learner is told, and when."""
    unnamed_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that a scenario's label leaves out, unless a grid varies them."""
    noisy: ClassVar[bool] = False
    """Whether luck swamps the differences between schedules, so that the search for the best must be a long one."""
    shown: ClassVar[Column | None] = None
    """What a ranking shows beside the reward."""
    info_size: ClassVar[int] = len(NO_INFO)
    can_be_drawn: ClassVar[bool] = False
    has_goals: ClassVar[bool] = False
    """Whether an episode that comes to its end has been won."""

    @classmethod
    def of(cls, keys: Keys, folder: Path = Path()) -> Self:
        """From a config's keys. Paths are relative to `folder`."""
        return cls(**keys)

    @classmethod
    def changed(cls, base: Keys, given: Keys) -> Keys:
        """A named scenario's keys, with those that a config gives."""
        return {**base, **given}

    @classmethod
    def key_names(cls) -> list[str]:
        return list(cls.model_fields)

    def columns_for(self, given: Iterable[str]) -> tuple[str, ...]:
        """The keys of `resolved` that these keys of a config have set."""
        return tuple(given)

    def resolved(self) -> dict[str, Any]:
        """Every setting, as plain data."""
        return self.model_dump(mode="json", exclude_none=True)

    def entry(self) -> dict[str, Any]:
        """An entry of `scenarios` that gives this one again."""
        return self.resolved()

    @classmethod
    def deciding(cls, resolved: Keys, *, simulated: bool) -> dict[str, Any]:
        """Of a tape's copy of the keys, those that decide a model's calls, with defaults for any added since."""
        return cls(**resolved).model_dump(mode="json", exclude=set(() if simulated else cls.failings))

    @property
    def full_context_keys(self) -> tuple[str, ...]:
        """Those that matter only to a learner that shows all of the notes."""
        return ()

    def idle_keys(self, agent: AgentSort) -> dict[str, str]:
        """Its keys that can have no effect when this sort of agent plays, each with the reason."""
        reason = "it shapes only the scripted agent and the mock"
        return dict.fromkeys(() if agent in ("scripted", "mock") else self.failings, reason)

    def idle_model_keys(self, model: "ModelSettings") -> dict[str, str]:
        """A model's keys that can have no effect here, each with the reason."""
        return {}

    def code(self, agent: str = "scripted") -> list[str]:
        """The modules that decide results, with the `scripted` agent, an `own` one or a `model`."""
        return [type(self).__module__]

    def inputs(self) -> str | None:
        """A hash of whatever else decides them, such as data or a user's code."""
        return None

    @property
    def user_class(self) -> type | None:
        return None

    @property
    def call_timeout(self) -> float | None:
        """The seconds after which a call of a user's code counts as hung."""
        return None

    @property
    def notice(self) -> str:
        """What a user should know before it runs."""
        return ""

    # Playing

    @property
    def shape(self) -> tuple[int, ...]:
        return ARM_SHAPE

    @property
    @abstractmethod
    def features(self) -> Features:
        """The names of the numbers in an observation."""

    @property
    def host(self) -> Host:
        """What a learner may know of its memory beforehand."""
        return UNKNOWN_HOST

    @abstractmethod
    def play(self, agent: Any = None, turns: int | None = None) -> Play:
        """With the task's own agent, or one from `load_agent`. `turns` is the most that a run will take, if known."""

    def load_agent(self, name: str) -> Any:
        """A user's own class of agent. Needed where the task `takes_agents`."""
        raise NotImplementedError

    def played_by(self, policy: Any, settings: "ModelSettings") -> Self:
        """With this policy as its own agent, whose references can be searched for. Needed if it `takes_policies`."""
        raise NotImplementedError

    def model_play(self, agent: "Agent", turns: int | None = None) -> ModelPlay:
        """Needed where the task `takes_models`."""
        raise NotImplementedError

    def estimator(self, model: Keys) -> Estimator | None:
        """For the tapes of a model with these settings. None where the task has no traits to fit."""
        return None

    def forcing(self, models_force: str | None) -> dict[str, Any]:
        """The settings that a model takes from this scenario, given the `force` that it names itself, if any."""
        return {}

    def run_length(self, turns: int) -> int:
        """Less than `turns` where the task runs out."""
        return turns

    # Scoring

    def reward_range(self, hold: int = 1) -> tuple[float, float] | None:
        """Of the mean reward of `hold` turns, if it is known."""
        return None

    def arm_means(self) -> tuple[float, ...] | None:
        """Each arm's true mean reward, where there is such a thing. No references are then needed."""
        return None

    @property
    def sample_turns(self) -> int:
        """Turns that give a fair first look at a schedule."""
        return 1000

    @property
    def longest_episode(self) -> int | None:
        """In turns, if it is known."""
        return None

    @property
    def context_sizes(self) -> list[int]:
        """Those that an episode outlasts."""
        return []

    def shortened(self, turns: int, whole: int) -> Self:
        """For a run of `turns` that stands in for one of `whole`."""
        return self

    def phases(self) -> list[Self]:
        """A scenario that changes, as it is before and after. PPO plays them at once, or it would forget the first."""
        return [self]

    def ceiling(self) -> Ceiling | None:
        return None

    # Columns and pages. `info` has a row for each turn.

    def turn_cells(self, info: Array) -> dict[str, Array]:
        """Its columns of turns.csv."""
        return {}

    def episode_counts(self, info: Array) -> dict[str, Array]:
        """Its columns of episodes.csv, before they are summed."""
        return {}

    @property
    def counts_users(self) -> bool:
        return bool(self.user_counts(np.zeros((0, self.info_size))))

    def user_counts(self, info: Array) -> dict[str, Array]:
        """Its columns of users.csv, before they are summed for each `user`, who is a number from 0."""
        return {}

    def run_cells(self, totals: Array) -> dict[str, float]:
        """Its columns of runs.csv, from the sums of its info."""
        return {}

    @classmethod
    def describe(cls, keys: Keys) -> Description:
        """From a results folder's copy of the keys, which an earlier version may have written."""
        return Description()

    @classmethod
    def telling(cls) -> "Telling | None":
        """How the tape viewer shows a turn."""
        return None
