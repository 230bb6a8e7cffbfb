"""BearSword/Maze-v0: the maze, played with numbers."""

from typing import Any, Literal, Self

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode
from pydantic import Field, field_validator

from bearsword.bandits.arms import checked_choice
from bearsword.envs.base import ARGUMENTS, NOT_PLAYING, SeededEnv
from bearsword.envs.vector import CompiledVectorEnv, Dynamics, checked_count
from bearsword.support.kernels import Array, Record, entry, inline, record
from bearsword.support.yamlfile import explaining
from bearsword.tasks.maze.game.drawing import draw
from bearsword.tasks.maze.game.episodes import GAME, begin_episode, out_of_time, play, won
from bearsword.tasks.maze.game.names import OUTCOMES, Action, Cell
from bearsword.tasks.maze.game.rules import MAX_VIEW, USUAL_VIEW, write_mask, write_observation
from bearsword.tasks.maze.game.source import SOURCE, MazeSettings, side_of

ACTIONS = len(Action)

_SHARED = record(view_side=np.int64, pays_progress=np.bool_, source=SOURCE)
State = tuple[Array, Array]  # The games, and what they share.


class MazeArguments(MazeSettings):
    view: int = Field(USUAL_VIEW, ge=1, le=MAX_VIEW)
    reward: Literal["progress", "goal"] = "progress"

    @classmethod
    def of(cls, arguments: dict[str, Any]) -> Self:
        with explaining(arguments, ARGUMENTS, cls.model_fields):
            return cls(**arguments)

    @field_validator("view")
    @classmethod
    def _has_a_middle(cls, view: int) -> int:
        if view % 2 == 0:
            raise ValueError(f"view is an odd number, not {view}")
        return view

    def state(self, count: int) -> State:
        games, shared = np.zeros(count, GAME), np.zeros(1, _SHARED)
        games["episode_turns"] = self.episode_turns
        shared["view_side"], shared["pays_progress"] = self.view, self.reward == "progress"
        shared["source"] = self.source()
        return games, shared

    def spaces(self) -> tuple[Box, Discrete[Any]]:
        last = max(side_of(self.source()) - 1, 1)
        highest = np.array([max(Cell)] * self.view**2 + [last, last, 1], np.uint8)
        return Box(0, highest, dtype=np.uint8), Discrete(ACTIONS)


@inline
def _game_of(state: State, index: int) -> Record:
    return state[0][np.uint64(index)]


@inline
def _reset_one(state: State, index: int, observation: Array) -> None:
    game, shared = _game_of(state, index), state[1][0]
    begin_episode(game, shared.source)
    write_observation(game.maze, shared.view_side, observation)


@inline
def _step_one(state: State, index: int, action: int, observation: Array) -> float:
    game, shared = _game_of(state, index), state[1][0]
    progress = play(game, shared.source, action)
    write_observation(game.maze, shared.view_side, observation)
    return 1.0 * (progress if shared.pays_progress else won(game))


@entry
def _advance(
    state: State, action: int, observation: Array, mask: Array
) -> tuple[float, bool, bool, int, tuple[int, int]]:
    """Take an action, or reset if it is negative."""
    game, reward = _game_of(state, 0), 0.0
    if action < 0:
        _reset_one(state, 0, observation)
    else:
        reward = _step_one(state, 0, action, observation)
    write_mask(game.maze, mask)
    return reward, won(game), out_of_time(game), game.outcome, (game.maze.x, game.maze.y)


class MazeEnv(SeededEnv[Array, Any]):
    """Find the sword, slay the bear and reach the goal.

    Actions: 0 up, 1 down, 2 left, 3 right, 4 fight, 5 take, 6 wait.

    Observation: view x view + 3 bytes. The `Cell` values around the player, row by row; x; y; and 1 if armed.

    Reward: with `reward="progress"`, the fall in the fewest actions left to win. With `"goal"`, 1 for winning.

    An episode terminates at the goal, and is truncated after `episode_turns`.

    Info: `position` (x, y), `outcome` (an `Outcome`; WAITED after a reset) and `action_mask`.

    Arguments: the fields of `MazeArguments`, and `render_mode`.
    """

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        self.arguments = MazeArguments.of(arguments)
        self.observation_space, self.action_space = self.arguments.spaces()
        self._state, self.longest_episode = self.arguments.state(1), self.arguments.episode_turns
        super().__init__(render_mode)
        self._size, self._mask = self.arguments.view**2 + 3, np.zeros(ACTIONS, np.int8)

    @property
    def game(self) -> Record:
        return self._state[0][0]

    def render(self) -> Any:
        return draw(self.game, self.render_mode)

    def _start(self, seed: int) -> None:
        self.game["seed"], self.game["episodes"] = seed, 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        self._seed(seed)
        observation, *_, info = self._play(-1)
        return observation, info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        return self._play(checked_choice(action, ACTIONS, "An action"))

    def _play(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise ResetNeeded(NOT_PLAYING)
        observation, mask = np.empty(self._size, np.uint8), np.empty(ACTIONS, np.int8)
        reward, win, timeout, outcome, position = _advance(self._state, action, observation, mask)
        self._playing, self._mask = not (win or timeout), mask
        info = {"position": position, "outcome": OUTCOMES[outcome], "action_mask": mask}
        return observation, reward, win, timeout, info

    def action_masks(self) -> Array:
        """Which actions would not come to nothing, as sb3-contrib asks for them."""
        return self._mask.astype(np.bool_)


def _games_in(state: State) -> Array:
    return state[0]


_DYNAMICS = Dynamics("maze", _game_of, _reset_one, _step_one, _games_in, has_masks=True)


class MazeVectorEnv(CompiledVectorEnv):
    """Maze-v0 for `gymnasium.make_vec`. It resets on the next step unless `autoreset_mode="SameStep"`."""

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **arguments: Any,
    ) -> None:
        limit = {} if max_episode_steps is None else {"episode_turns": max_episode_steps}
        self.arguments = MazeArguments.of(arguments | limit)
        state = self.arguments.state(checked_count(num_envs))
        super().__init__(_DYNAMICS, state, self.arguments.spaces(), autoreset_mode, render_mode)
