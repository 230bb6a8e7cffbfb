"""A scenario's keys: the maze, the agent's limits and the reward. The defaults are the `classic` scenario."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from bearsword.scheduling.memory_state import MAX_CONTEXT
from bearsword.scheduling.prices import Price
from bearsword.support.kernels import Array
from bearsword.tasks.maze.game.rules import MAX_SIDE, USUAL_VIEW
from bearsword.tasks.maze.game.source import MazeSettings
from bearsword.tasks.maze.player import MAX_SUMMARY_CELLS, Force, Traits
from bearsword.tasks.maze.rewards import Reward
from bearsword.tasks.maze.world import WORLD

WHOLE_MAZE = 2 * MAX_SIDE + 3
MAX_TURNS_OF_NOTES = 100_000  # Each turn may add a note, and a store holds this many.


def _chance(default: float) -> Any:
    return Field(default, ge=0, le=1)


class WorldSettings(MazeSettings):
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
    def _need_capacity_for_kept_notes(self) -> Self:
        if self.keep_notes and "visits" not in self.model_fields_set:
            raise ValueError("keep_notes needs a maze that recurs: give visits too, such as visits: 5")
        if self.keep_notes and self.visits * self.episode_turns > MAX_TURNS_OF_NOTES:
            raise ValueError(f"with keep_notes, visits × episode_turns is at most {MAX_TURNS_OF_NOTES:,}")
        return self

    @property
    def traits(self) -> Traits:
        return Traits(self.slip, self.distraction, self.wrong_note, self.summary_loss, self.summary_cells)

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
