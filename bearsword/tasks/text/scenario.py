"""A text environment as a task: what sweeps and reports ask of it."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import PrivateAttr

from bearsword.bandits.features import Features
from bearsword.bandits.informed import Host
from bearsword.scheduling.observer import feature_names
from bearsword.scheduling.play import Play
from bearsword.scheduling.prices import Prices
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array
from bearsword.support.phrases import counted
from bearsword.support.plugins import class_name, code_digest
from bearsword.tasks.protocol import AgentSort, Column, Description, Keys, ModelPlay, Scenario
from bearsword.tasks.text.settings import TextSettings

if TYPE_CHECKING:
    from bearsword.agents.llm.agent import Agent
    from bearsword.agents.llm.policy import Policy
    from bearsword.agents.llm.settings import ModelSettings
    from bearsword.agents.llm.tapes.viewing.frames import Telling
    from bearsword.tasks.text.environment import Source

SUCCESS = Column("success", "Success", 2)
_OF_TOOLS = ["voluntary", "core", "plan", "scratchpad", "triples", "recall", "recall_by", "records", "tool_calls"]
_OF_TOOLS += ["rounds", "embedder", "embedder_price"]


class TextScenario(TextSettings, Scenario):
    task_name, takes_models, takes_policies, has_agent, info_size, shown = "text", True, True, False, 4, SUCCESS
    unnamed_keys = ("instructions", "timeout")  # A run with a new label would be paid for again.

    _source: "Source" = PrivateAttr()
    _player: "tuple[Policy, ModelSettings] | None" = PrivateAttr(None)

    @classmethod
    def of(cls, keys: Keys, folder: Path = Path()) -> Self:
        from bearsword.tasks.text.environment import source_of

        env = keys.get("env")
        scenario = cls(**{**keys, "env": class_name(env)} if callable(env) else keys)
        scenario._source = source_of(env)
        return scenario

    def resolved(self) -> dict[str, Any]:
        return super().resolved() | {"env_args": self.env_args}  # In which None is a value.

    def entry(self) -> dict[str, Any]:
        return {"task": self.task_name} | self.resolved()

    @classmethod
    def deciding(cls, resolved: Keys, *, simulated: bool) -> dict[str, Any]:
        """A run that timed out goes on from its tape once it is given more time."""
        return cls(**resolved).model_dump(mode="json", exclude={"timeout"})

    def idle_keys(self, agent: AgentSort) -> dict[str, str]:
        return self.idle_prices() | ({"keep_notes": "each seed has one visit"} if self.visits == 1 else {})

    def idle_model_keys(self, model: "ModelSettings") -> dict[str, str]:
        reasons = dict.fromkeys(("snapshots", "images"), "a text environment has no pictures")
        reasons["quiz"] = "a text environment has no map"
        if model.force in ("inject", "none"):
            reasons |= dict.fromkeys(_OF_TOOLS, "here a model has tools only under `force: prompt` or `force: branch`")
            if not any(key.startswith("text_") or key == "summarise" for key in model.prompts):
                reasons["prompts"] = "text environments use only those whose names start with `text_`"
        return reasons

    def forcing(self, models_force: str | None) -> dict[str, Any]:
        return {} if models_force else {"force": "inject"}

    def code(self, agent: str = "scripted") -> list[str]:
        return [__name__, f"{__package__}.play"]

    def inputs(self) -> str:
        if self._player is None:
            return self._source.digest
        return f"{self._source.digest} {code_digest(self._player[0])} {self._player[1].essentials()}"

    @property
    def call_timeout(self) -> float:
        return self.timeout

    @property
    def user_class(self) -> Any:
        return self._source.creator

    @property
    def features(self) -> Features:
        return feature_names(())

    @property
    def host(self) -> Host:
        return Host(self.costs(), steps_stay=False)

    @property
    def longest_episode(self) -> int | None:
        return self.episode_turns

    @property
    def context_sizes(self) -> list[int]:
        return [self.context + 1]

    def play(self, agent: Any = None, turns: int | None = None) -> Play:
        from bearsword.agents.llm.agent import Agent
        from bearsword.agents.llm.policy import PolicyModel

        if self._player is None:
            raise UserError("A text environment has no agent of its own, so this needs a `policy` under `agent`.")
        policy, settings = self._player
        return self.model_play(Agent(settings, "", backend=PolicyModel(policy, str(settings.policy))))

    def played_by(self, policy: "Policy", settings: "ModelSettings") -> Self:
        played = self.model_copy()
        played._player = policy, settings
        return played

    def model_play(self, agent: "Agent", turns: int | None = None) -> ModelPlay:
        from bearsword.tasks.text.play import TextPlay

        return TextPlay(self, self._source, agent)

    def episode_counts(self, info: Array) -> dict[str, Array]:
        return {"unlisted_actions": info[:, 3].astype(int)}

    def run_cells(self, totals: Array) -> dict[str, float]:
        episodes, gained, cost, unlisted = totals.tolist()
        success = gained / (episodes or math.nan)
        return {"episodes": int(episodes), "success": success, "memory_cost": cost, "unlisted_actions": int(unlisted)}

    @classmethod
    def describe(cls, keys: Keys) -> Description:
        lasting = f"for {counted(keys['visits'], 'episode')}" if keys.get("visits") else "for the whole run"
        return Description(
            f"The text environment {keys['env']}. The prompt holds the last {counted(keys['context'], 'turn')}. "
            f"Notes last {lasting if keys['keep_notes'] else 'for one episode'}.",
            f"The environment pays its own reward. {Prices.in_words(keys, 'a read')}",
            (Column("memory_cost", "Memory cost"), SUCCESS),
            calls_each_step=False,
        )

    @classmethod
    def telling(cls) -> "Telling":
        from bearsword.agents.llm.tapes.viewing.frames import Telling

        return Telling(lambda turn: " ".join(turn["action"].split())[:60])
