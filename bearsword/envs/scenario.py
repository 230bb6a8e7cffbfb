"""A scenario: the maze, the agent's limits and the reward. The defaults are the `classic` scenario."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from bearsword.agents.player import Traits
from bearsword.arms import MAX_READS
from bearsword.envs.rewards import Reward
from bearsword.envs.world import WORLD
from bearsword.kernels import Array
from bearsword.maze.rules import MAX_SIDE, USUAL_VIEW
from bearsword.maze.source import MazeSettings

# Raised whenever the rules, the scripted agent or a reward change any result. Environment ids end in it.
SIMULATION_VERSION = 0

MAX_CONTEXT = 10**9
WHOLE_MAZE = 2 * MAX_SIDE + 3


def _chance(default: float) -> Any:
    return Field(default, ge=0, le=1)


class Scenario(MazeSettings):
    context: int = Field(4, ge=1, le=MAX_CONTEXT)
    """How many finished exchanges the agent keeps."""
    map_note: bool = True
    """Whether the full map is a note from the start."""
    note_size: int = Field(WHOLE_MAZE, ge=USUAL_VIEW, le=10_000)
    """The side of the square of cells, around where a note was made, that it may describe."""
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
    reward: Literal["progress", "goal", "original"] = "progress"
    op_cost: float = Field(0.15, ge=0, le=1e6)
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

    @property
    def traits(self) -> Traits:
        return Traits(self.slip, self.distraction, self.wrong_note)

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
        rewards["kind"], rewards["op_cost"] = Reward[self.reward.upper()], self.op_cost
        rewards["goal_reward"], rewards["success_weight"] = self.goal_reward, self.success_weight
        worlds["first_context"], worlds["later_context"] = self.context, self.later_context or self.context
        worlds["change_turn"], worlds["interrupt"] = self.change_turn or 0, self.interrupt
        worlds["map_note"], worlds["game"]["episode_turns"] = self.map_note, self.episode_turns
        return worlds
