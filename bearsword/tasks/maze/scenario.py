"""The maze as a task: what sweeps, scores and reports ask of a scenario, and who can play it."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bearsword.bandits.arms import MAX_READS
from bearsword.bandits.features import USUAL_FEATURES, Features
from bearsword.bandits.informed import Host
from bearsword.scheduling.memory_state import MAX_CONTEXT
from bearsword.scheduling.play import Play
from bearsword.scheduling.prices import Prices
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array
from bearsword.support.yamlfile import read_text
from bearsword.tasks.maze.game.names import Outcome
from bearsword.tasks.maze.player import Traits
from bearsword.tasks.maze.settings import WorldSettings
from bearsword.tasks.maze.simulation import ScriptedMaze
from bearsword.tasks.maze.suite import SUITE
from bearsword.tasks.protocol import AgentSort, Ceiling, Column, Description, Estimator, Keys, ModelPlay, Scenario

if TYPE_CHECKING:
    from bearsword.agents.llm.agent import Agent
    from bearsword.agents.llm.settings import ModelSettings
    from bearsword.agents.llm.tapes.viewing.frames import Telling

_OUTCOME_NAMES = np.array([outcome.name.lower() for outcome in Outcome], object)
_LASTING = ("visits", "keep_notes", "lessons")
_OF_STEPS = ["distraction", "wrong_note", "summary_loss", "summary_cells", "note_size", "keep_notes"]
_CODE = {"scripted": [], "own": ["policy", "player_play"], "model": ["model.play"]}


class MazeScenario(WorldSettings, Scenario):
    task_name, version, named, failings = "maze", 1, SUITE, Traits._fields
    compiled = takes_models = takes_agents = takes_workflows = noisy = has_goals = can_be_drawn = True
    info_size, shown = ScriptedMaze.info_size, Column("goals", "Goals")

    def forcing(self, models_force: str | None) -> dict[str, Any]:
        """The settings that a model takes from this scenario, given the `force` that it names itself, if any."""
        if self.force is None:
            return {}
        if models_force is not None and str(models_force).strip().casefold() != self.force:
            raise UserError(
                f"the scenario has force: {self.force}, but the model has force: {models_force}. Leave one of them out."
            )
        return {"force": self.force}

    def reward_range(self, hold: int = 1) -> tuple[float, float]:
        """The range of the mean reward of `hold` turns, but for the rare jump at a death."""
        if self.reward == "original":
            return -1.0, 1.0
        highest_cost = (MAX_READS + 1) * self.op_cost
        if self.reward == "goal":
            return -highest_cost, self.goal_reward / min(hold, 30)
        return -1.0 - highest_cost, 1.0

    @classmethod
    def of(cls, keys: Keys, folder: Path = Path()) -> Self:
        given = dict(keys)
        if "layout_file" in given:
            given["layout"] = read_text(folder / str(given.pop("layout_file")))
        return cls(**given)

    @classmethod
    def key_names(cls) -> list[str]:
        return [*cls.model_fields, "layout_file"]

    @classmethod
    def deciding(cls, resolved: Keys, *, simulated: bool) -> dict[str, Any]:
        """A tape's name is a hash of these, so the keys of lasting memory count only where they are used."""
        unused = [(key, cls.model_fields[key].default) for key in _LASTING]
        return dict(item for item in super().deciding(resolved, simulated=simulated).items() if item not in unused)

    def columns_for(self, given: Iterable[str]) -> tuple[str, ...]:
        return tuple(key.removesuffix("_file") for key in sorted(given, key="layout_file".__eq__))

    def idle_keys(self, agent: AgentSort) -> dict[str, str]:
        scripted, reward = agent == "scripted", f"the reward is `{self.reward}`"
        rules = [
            (self.layout is not None, ["maze"], "the maze is its `layout`"),
            (self.maze != "generated" or self.layout is not None, ["size", "loops", "bears"], "no maze is generated"),
            (self.reward == "original", ["op_cost"], reward),
            (self.reward != "goal", ["goal_reward"], reward),
            (self.reward != "original", ["success_weight"], reward),
            (self.visits == 1, ["keep_notes"], "each maze has one visit"),
            (scripted, ["lessons"], "the scripted agent draws none"),
            (scripted and self.force == "inject", ["wrong_note"], "under `force: inject` bearsword picks the note"),
            (scripted and self.force == "none", _OF_STEPS, "under `force: none` no step is taken"),
        ]
        return super().idle_keys(agent) | {key: reason for idle, keys, reason in rules if idle for key in keys}

    def idle_model_keys(self, model: "ModelSettings") -> dict[str, str]:
        is_idle = all(key.startswith("conversation_") for key in model.prompts)
        return {"prompts": "the maze uses none of them"} if is_idle else {}

    def code(self, agent: str = "scripted") -> list[str]:
        return [__name__, *(f"{__package__}.{module}" for module in _CODE[agent])]

    @property
    def features(self) -> Features:
        return USUAL_FEATURES

    @property
    def host(self) -> Host:
        return Host(Prices(op_cost=self.op_cost * (self.reward != "original")).costs(), steps_stay=True)

    # What only some runs need is imported late, and so stays out of the others' identity.

    def play(self, agent: Any = None, turns: int | None = None) -> Play:
        """`agent` may also be a `Player`."""
        if agent is None:
            return ScriptedMaze(self)
        from bearsword.tasks.maze.player_play import PlayerPlay
        from bearsword.tasks.maze.policy import PolicyPlayer

        return PlayerPlay(self, lambda seed: PolicyPlayer(agent(seed)) if isinstance(agent, type) else agent)

    def load_agent(self, name: str) -> Any:
        from bearsword.tasks.maze.policy import load_policy

        return load_policy(name, needs_spreads=self.reward == "original")

    def model_play(self, agent: "Agent", turns: int | None = None) -> ModelPlay:
        from bearsword.tasks.maze.model.play import ModelMaze

        return ModelMaze(self, agent)

    def estimator(self, model: Keys) -> Estimator:
        from bearsword.tasks.maze.fit import MazeEstimator

        return MazeEstimator(model["force"])

    @property
    def sample_turns(self) -> int:
        return max(4000, 10 * self.episode_turns)

    @property
    def longest_episode(self) -> int:
        return self.episode_turns

    @property
    def context_sizes(self) -> list[int]:
        return [size for size in (self.context, self.later_context) if size and size < self.episode_turns]

    def shortened(self, turns: int, whole: int) -> Self:
        if self.change_turn is None:
            return self
        return self.model_copy(update={"change_turn": max(self.change_turn * turns // whole, 1)})

    def phases(self) -> list[Self]:
        unchanging = {"change_turn": None, "later_context": None}
        return [
            self.model_copy(update=unchanging | {"context": size})
            for size in (self.context, self.later_context)
            if size
        ]

    def ceiling(self) -> Ceiling:
        """Perfect memory forgets nothing and pays nothing. It reads once, for the map, or else uses kept notes."""
        flawless = {"context": MAX_CONTEXT, "interrupt": 0, "op_cost": 0, "distraction": 0, "wrong_note": 0}
        perfect = self.model_copy(update=flawless | dict.fromkeys(("change_turn", "later_context", "force")))
        at_every_turn = [("periods", 1, MAX_READS, 1, "append")] if self.keep_notes else []
        return Ceiling("perfect-memory", perfect, [("rule",), *at_every_turn])

    def turn_cells(self, info: Array) -> dict[str, Array]:
        x, y, outcome = info.T.astype(np.int8)
        return {"x": x, "y": y, "outcome": _OUTCOME_NAMES[outcome]}

    def episode_counts(self, info: Array) -> dict[str, Array]:
        deaths = np.isin(info[:, 2], [Outcome.WALKED_INTO_BEAR, Outcome.LOST_FIGHT])
        return {"blocked": info[:, 2] == Outcome.BLOCKED, "deaths": deaths}

    @classmethod
    def describe(cls, keys: Keys) -> Description:
        from bearsword.tasks.maze import description

        return Description(" ".join(description.setting(keys)), description.prices(keys))

    @classmethod
    def telling(cls) -> "Telling":
        from bearsword.tasks.maze.description import TELLING

        return TELLING
