"""Many environments stepped by one kernel call."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from bearsword.bandits.arms import checked_choice
from bearsword.envs.base import METADATA, checked_render_mode
from bearsword.support.chance import fit_seed
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array, Record, bind, inline
from bearsword.tasks.maze.game.drawing import draw
from bearsword.tasks.maze.game.episodes import out_of_time, won
from bearsword.tasks.maze.game.names import Action
from bearsword.tasks.maze.game.rules import write_mask

MAX_ENVS = 65_536
_ACTIONS = len(Action)
_INT64, _INT8, _BOOL = np.dtype(np.int64), np.dtype(np.int8), np.dtype(np.bool_)
_BAD_ACTION = -1


class Dynamics(NamedTuple):
    """The kernels of one kind of environment. Each takes the state of them all, and the index of one."""

    name: str
    game_of: Callable[[Any, int], Record]
    reset_one: Callable[[Any, int, Array], None]
    step_one: Callable[[Any, int, int, Array], float]
    games_in: Callable[[Any], Array]
    """For Python. The view is never kept: in a copy of the environment it would come apart from the state."""
    has_masks: bool


# `bind` gives these names an environment's kernels.
game_of: Callable[[Any, int], Record]
reset_one: Callable[[Any, int, Array], None]
step_one: Callable[[Any, int, int, Array], float]


@inline
def _describe(game: Record, index: int, positions: Array, outcomes: Array, masks: Array) -> None:
    positions[index, 0], positions[index, 1], outcomes[index] = game.maze.x, game.maze.y, game.outcome
    if len(masks):
        write_mask(game.maze, masks[index])


def _reset_some(
    state: Any, chosen: Array, observations: Array, positions: Array, outcomes: Array, masks: Array
) -> None:
    for index in range(len(chosen)):
        if chosen[index]:
            reset_one(state, index, observations[index])
            _describe(game_of(state, index), index, positions, outcomes, masks)


def _step_all(
    state: Any,
    actions: Array,
    action_count: int,
    rewards: Array,
    wins: Array,
    timeouts: Array,
    observations: Array,
    positions: Array,
    outcomes: Array,
    masks: Array,
) -> int:
    """Step each environment whose episode is not over. Return how many episodes ended."""
    bad = False
    for index in range(len(actions)):
        bad |= (actions[index] < 0) | (actions[index] >= action_count)
    if bad:
        return _BAD_ACTION
    ended = 0
    for index in range(len(actions)):
        game = game_of(state, index)
        if not game.playing:
            rewards[index], wins[index], timeouts[index] = 0.0, False, False
            continue
        rewards[index] = step_one(state, index, actions[index], observations[index])
        wins[index], timeouts[index], ended = won(game), out_of_time(game), ended + (not game.playing)
        _describe(game, index, positions, outcomes, masks)
    return ended


@cache
def _entries(dynamics: Dynamics) -> tuple[Any, Any]:
    kernels: dict[str, Any] = {
        "game_of": dynamics.game_of,
        "reset_one": dynamics.reset_one,
        "step_one": dynamics.step_one,
    }
    return bind(_reset_some, dynamics.name, **kernels), bind(_step_all, dynamics.name, **kernels)


def checked_count(count: int) -> int:
    if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_ENVS:
        raise UserError(f"num_envs is a whole number from 1 to {MAX_ENVS:,}, not {count!r}.")
    return int(count)


class CompiledVectorEnv(VectorEnv[Array, Array, Array]):
    """After `reset(seed=s)`, environment i plays exactly as a single one does after `reset(seed=s + i)`."""

    def __init__(
        self,
        dynamics: Dynamics,
        state: Any,
        spaces: tuple[gymnasium.spaces.Box, gymnasium.spaces.Discrete[Any]],
        autoreset_mode: AutoresetMode | str,
        render_mode: str | None,
    ) -> None:
        mode = AutoresetMode(autoreset_mode)
        self.num_envs = count = len(dynamics.games_in(state))
        self.metadata = METADATA | {"autoreset_mode": mode}
        self.render_mode = checked_render_mode(render_mode)
        self.single_observation_space, self.single_action_space = spaces
        self.observation_space, self.action_space = (batch_space(space, count) for space in spaces)
        self._dynamics, self._state, self._same_step = dynamics, state, mode == AutoresetMode.SAME_STEP
        self._action_count, self._shape, self._seeded = int(spaces[1].n), (count,), False
        self._observation_layout = ((count, *spaces[0].shape), spaces[0].dtype)
        self._mask_shape = (count * dynamics.has_masks, _ACTIONS)
        self._all = np.ones(count, np.bool_)
        self._over: Array | None = None  # The environments that the next step resets.
        self._all.flags.writeable = False  # Every step's info shares it.
        self._manual = mode == AutoresetMode.DISABLED
        self._last: tuple[Array, ...] = ()  # What a reset by hand shows of the environments that it leaves alone.

    @property
    def _games(self) -> Array:
        return self._dynamics.games_in(self._state)

    def _reset_some(self, chosen: Array, outputs: tuple[Array, ...]) -> None:
        _entries(self._dynamics)[0](self._state, chosen, *outputs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """An environment whose seed is None goes on to its next episode. `reset_mask` picks those to reset."""
        chosen = self._chosen((options or {}).get("reset_mask"))
        if seed is not None or not self._seeded:
            seeds = {index: one for index, one in enumerate(self._seeds(seed)) if one is not None and chosen[index]}
            self._games["seed"][[*seeds]], self._games["episodes"][[*seeds]] = [*seeds.values()], 0
        outputs, self._over, self._seeded = self._new_outputs(), None, True
        self._reset_some(chosen.copy(), outputs)  # One that is read-only would be compiled for again.
        if self._manual:
            if not chosen.all():
                for output, last in zip(outputs, self._last, strict=True):
                    if len(output):
                        output[~chosen] = last[~chosen]
            self._last = tuple(output.copy() for output in outputs)
        return outputs[0], self._info(outputs, chosen)

    def _chosen(self, mask: Any) -> Array:
        if mask is None:
            return self._all
        if not self._manual:
            raise UserError("These environments reset themselves. A reset_mask needs autoreset_mode='Disabled'.")
        chosen = np.array(mask)
        if chosen.shape != self._shape or chosen.dtype != _BOOL:
            raise UserError(f"reset_mask is {self.num_envs} booleans, not {chosen.dtype} of shape {chosen.shape}.")
        if not self._seeded and not chosen.all():
            raise ResetNeeded("The first reset() is of all the environments.")
        return chosen

    def _seeds(self, seed: int | Sequence[int | None] | None) -> list[int | None]:
        if not isinstance(seed, Sequence | np.ndarray):
            super().reset(seed=seed if seed is None else fit_seed(seed))
            first = int(self.np_random_seed or 0) % 2**128
            seed = range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise UserError(f"{self.num_envs} environments need as many seeds, not {len(seed)}.")
        if not self._seeded:
            seed = [int(self.np_random.integers(2**62)) if one is None else one for one in seed]
        return [None if one is None else fit_seed(one) for one in seed]

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if not self._seeded:
            raise ResetNeeded("Call reset() before the first step.")
        if self._manual and not self._games["playing"].all():
            raise ResetNeeded("An episode has ended. Call reset(options={'reset_mask': ended}) before the next step.")
        numbers = np.ascontiguousarray(actions)
        if numbers.dtype is not _INT64 or numbers.shape != self._shape:
            numbers = self._widened(numbers)
        count = self.num_envs
        rewards, wins, timeouts = np.empty(count), np.empty(count, _BOOL), np.empty(count, _BOOL)
        outputs, step_all = self._new_outputs(), _entries(self._dynamics)[1]
        ended = step_all(self._state, numbers, self._action_count, rewards, wins, timeouts, *outputs)
        if ended == _BAD_ACTION:
            for action in numbers.tolist():
                checked_choice(action, self._action_count, "An action")
        info = self._info(outputs, self._all)
        if self._over is not None:
            self._reset_some(self._over, outputs)
            self._over = None
        if self._manual:
            self._last = tuple(output.copy() for output in outputs)
        elif ended and self._same_step:
            info |= self._restart(wins | timeouts, outputs)
        elif ended:
            self._over = wins | timeouts
        return outputs[0], rewards, wins, timeouts, info

    def render(self) -> tuple[Any, ...] | None:
        return tuple(draw(game, self.render_mode) for game in self._games) if self.render_mode else None

    def _widened(self, actions: Array) -> Array:
        if actions.shape != self._shape or actions.dtype.kind not in "iu":
            raise ValueError(
                f"Actions are {self.num_envs} whole numbers, not {actions.dtype} of shape {actions.shape}."
            )
        return actions.astype(np.int64)

    def _restart(self, ended: Array, outputs: tuple[Array, ...]) -> dict[str, Any]:
        """Reset the environments that ended, in place, and return how they ended."""
        last = tuple(output.copy() for output in outputs)
        self._reset_some(ended, outputs)
        final = np.empty(self.num_envs, object)
        for index in ended.nonzero()[0].tolist():
            final[index] = last[0][index]
        return {"final_obs": final, "_final_obs": ended, "final_info": self._info(last, ended), "_final_info": ended}

    def _new_outputs(self) -> tuple[Array, ...]:
        """Observations, positions, outcomes and action masks."""
        shape, dtype = self._observation_layout
        return (
            np.empty(shape, dtype),
            np.empty((self.num_envs, 2), _INT64),
            np.empty(self.num_envs, _INT64),
            np.empty(self._mask_shape, _INT8),
        )

    def _info(self, outputs: tuple[Array, ...], given: Array) -> dict[str, Any]:
        info = {"position": outputs[1], "_position": given, "outcome": outputs[2], "_outcome": given}
        if self._mask_shape[0]:
            info["action_mask"], info["_action_mask"] = outputs[3], given
        return info
