"""A scenario: the maze, the agent's limits and the reward. The defaults are the `classic` scenario."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from bearsword.bandits.arms import MAX_READS
from bearsword.bandits.features import USUAL_FEATURES, Features
from bearsword.bandits.informed import Host
from bearsword.scheduling.memory_state import MAX_CONTEXT
from bearsword.scheduling.play import Play
from bearsword.scheduling.prices import Price, Prices
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array
from bearsword.support.yamlfile import read_text
from bearsword.tasks.maze.game.names import Outcome
from bearsword.tasks.maze.game.rules import MAX_SIDE, USUAL_VIEW
from bearsword.tasks.maze.game.source import MazeSettings
from bearsword.tasks.maze.player import MAX_SUMMARY_CELLS, Force, Traits
from bearsword.tasks.maze.rewards import Reward
from bearsword.tasks.maze.simulation import ScriptedMaze
from bearsword.tasks.maze.suite import SUITE
from bearsword.tasks.maze.world import WORLD
from bearsword.tasks.protocol import AgentSort, Ceiling, Column, Description, Estimator, Keys, ModelPlay, Scenario

if TYPE_CHECKING:
    from bearsword.agents.llm.agent import Agent
    from bearsword.agents.llm.settings import ModelSettings
    from bearsword.agents.llm.tapes.viewing.frames import Telling

WHOLE_MAZE = 2 * MAX_SIDE + 3
MAX_TURNS_OF_NOTES = 100_000  # Each turn may add a note, and a store holds this many.

_OUTCOME_NAMES = np.array([outcome.name.lower() for outcome in Outcome], object)
_LASTING = ("visits", "keep_notes", "lessons")
_OF_STEPS = ["distraction", "wrong_note", "summary_loss", "summary_cells", "note_size", "keep_notes"]
_CODE = {"scripted": [], "own": ["policy", "player_play"], "model": ["model.play"]}


def _chance(default: float) -> Any:
    return Field(default, ge=0, le=1)


class MazeScenario(MazeSettings, Scenario):
    task_name, version, named, failings = "maze", 1, SUITE, Traits._fields
    compiled = takes_models = takes_agents = takes_workflows = noisy = has_goals = can_be_drawn = True
    fact_count, shown = ScriptedMaze.fact_count, Column("goals", "Goals")

    context: int = Field(4, ge=1, le=MAX_CONTEXT)
    """How many finished exchanges the agent keeps."""
    map_note: bool = True
    """Whether the full map is a note from the start."""
    note_size: int = Field(WHOLE_MAZE, ge=USUAL_VIEW, le=10_000)
    """The side of the square of cells, around where a note was made, that it may describe."""
    visits: int = Field(1, ge=1, le=10**12)
    """How many episodes in a row are played in the same maze."""
    keep_notes: bool = False
    """Whether notes last through all the visits to a maze, and not for one episode."""
    lessons: bool = False
    """Whether a model draws a lesson from each episode, which it keeps for the whole run. Other agents draw none."""
    interrupt: float = _chance(0.0)
    """The chance that the context is emptied after a turn, as by a compaction or a huge tool result."""
    change_turn: int | None = Field(None, ge=1, le=10**12)
    """After this many turns of a run the context is emptied, and holds `later_context` exchanges from then on."""
    later_context: int | None = Field(None, ge=1, le=MAX_CONTEXT)
    slip: float = _chance(0.49)
    """The chance of a move that the agent did not mean."""
    distraction: float = _chance(0.0)
    """The chance that a forced step makes the agent lose its plan and move at random."""
    wrong_note: float = _chance(0.1)
    """The chance that a read brings back a random note."""
    summary_loss: float = _chance(0.2)
    """The chance that a summary leaves out each cell. LoCoMo's extracted facts keep about 4/5 of its evidence."""
    summary_cells: int = Field(200, ge=USUAL_VIEW**2, le=MAX_SUMMARY_CELLS)
    """The most cells that a summary has room for. It keeps the nearest. 2,000 characters, at ten a cell."""
    force: Force | None = None
    """How any agent's memory steps are forced. Unset, a model follows its own `force`, and the rest `prompt`."""
    reward: Literal["progress", "goal", "original"] = "progress"
    op_cost: Price = 0.15
    """What each read or write costs under the `progress` and `goal` rewards."""
    goal_reward: float = Field(30.0, gt=0, le=1e6)
    """What a win pays under the `goal` reward."""
    success_weight: float = _chance(0.2)
    """The weight of a successful action in the `original` reward. The two spreads share the rest."""

    @model_validator(mode="after")
    def _need_both_keys_of_a_change(self) -> Self:
        if (self.change_turn is None) != (self.later_context is None):
            raise ValueError("change_turn and later_context go together")
        return self

    @model_validator(mode="after")
    def _need_room_for_kept_notes(self) -> Self:
        if self.keep_notes and "visits" not in self.model_fields_set:
            raise ValueError("keep_notes needs a maze that recurs: give visits too, such as visits: 5")
        if self.keep_notes and self.visits * self.episode_turns > MAX_TURNS_OF_NOTES:
            raise ValueError(f"with keep_notes, visits × episode_turns is at most {MAX_TURNS_OF_NOTES:,}")
        return self

    @property
    def traits(self) -> Traits:
        return Traits(self.slip, self.distraction, self.wrong_note, self.summary_loss, self.summary_cells)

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
        dearest = (MAX_READS + 1) * self.op_cost
        if self.reward == "goal":
            return -dearest, self.goal_reward / min(hold, 30)
        return -1.0 - dearest, 1.0

    def worlds(self, count: int) -> Array:
        worlds = np.zeros(count, WORLD)
        rewards = worlds["rewards"]
        rewards["kind"], rewards["prices"]["operation"] = Reward[self.reward.upper()], self.op_cost
        rewards["goal_reward"], rewards["success_weight"] = self.goal_reward, self.success_weight
        worlds["first_context"], worlds["later_context"] = self.context, self.later_context or self.context
        worlds["change_turn"], worlds["interrupt"] = self.change_turn or 0, self.interrupt
        worlds["map_note"], worlds["game"]["episode_turns"] = self.map_note, self.episode_turns
        worlds["keep_notes"], worlds["memory"]["steps_stay"] = self.keep_notes, True
        return worlds

    def source(self) -> Array:
        source = super().source()
        source["returns"] = self.visits - 1
        return source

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

    def turn_cells(self, facts: Array) -> dict[str, Array]:
        x, y, outcome = facts.T.astype(np.int8)
        return {"x": x, "y": y, "outcome": _OUTCOME_NAMES[outcome]}

    def episode_counts(self, facts: Array) -> dict[str, Array]:
        deaths = np.isin(facts[:, 2], [Outcome.WALKED_INTO_BEAR, Outcome.LOST_FIGHT])
        return {"blocked": facts[:, 2] == Outcome.BLOCKED, "deaths": deaths}

    @classmethod
    def describe(cls, keys: Keys) -> Description:
        from bearsword.tasks.maze import description

        return Description(" ".join(description.setting(keys)), description.prices(keys))

    @classmethod
    def telling(cls) -> "Telling":
        from bearsword.tasks.maze.description import TELLING

        return TELLING
