"""A trained player of Maze-v0 as a JSON file of plain numbers. It loads and plays without torch."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import softmax

from bearsword.bandits.saved import Trained
from bearsword.envs.maze_env import ACTIONS, MazeArguments, MazeVectorEnv
from bearsword.experiments.training.seeds import evaluation_seed
from bearsword.support.kernels import Array

EVALUATION_EPISODES = 1000


def one_hot(observation: Array, highest: Array) -> Array:
    """A 0 or 1 for each value that each number can take. A cell's code names its kind, and is no amount."""
    values = np.arange(int(highest.max()) + 1)
    return np.asarray((observation[..., None] == values)[..., values <= highest[:, None]], np.float32)


class SavedPlayer(Trained):
    """It sees the previous observation too: mirror images of a maze share views that call for opposite moves."""

    noun = "player"

    format: Literal["bearsword-player"] = "bearsword-player"
    version: Literal[1] = 1
    maze: MazeArguments
    training_turns: int = Field(ge=0)
    layers: list[list[list[float]]] = Field(min_length=1, repr=False)
    """Matrices with tanh between them, applied to the previous and the present observation. Row 0 is a bias."""

    @model_validator(mode="after")
    def _layers_fit(self) -> Self:
        if self.probabilities(self._highest, None).shape != (ACTIONS,):
            raise ValueError(f"the last layer must give {ACTIONS} numbers")
        return self

    @cached_property
    def _matrices(self) -> list[Array]:
        return [np.array(layer, ndmin=2) for layer in self.layers]

    @cached_property
    def _highest(self) -> Array:
        return self.maze.spaces()[0].high

    def probabilities(self, observation: Array, previous: Array | None) -> Array:
        """Of each action, for one observation or a batch of them. `previous` is None on an episode's first turn."""
        present = one_hot(observation, self._highest)
        past = np.zeros_like(present) if previous is None else one_hot(previous, self._highest)
        values = np.concatenate([past, present], axis=-1)
        for depth, matrix in enumerate(self._matrices):
            values = (np.tanh(values) if depth else values) @ matrix[1:] + matrix[0]
        return softmax(values, axis=-1)

    def act(self, observation: Array, previous: Array | None, generator: np.random.Generator) -> Any:
        """Draw an action, or one for each observation of a batch."""
        bounds = self.probabilities(observation, previous).cumsum(axis=-1)[..., :-1]
        return (bounds <= generator.random((*bounds.shape[:-1], 1))).sum(axis=-1)


def load_player(path: str | Path) -> SavedPlayer:
    """The player that `bearsword train --player` wrote."""
    return SavedPlayer.read(Path(path))


class PlayedEpisodes(NamedTuple):
    """For each episode, whether it was won and how many turns it took."""

    won: Array
    turns: Array


def evaluate(player: SavedPlayer, seed: int = 0, episodes: int = EVALUATION_EPISODES) -> PlayedEpisodes:
    """Play the first episode of seeds that no training uses."""
    env, generator = MazeVectorEnv(episodes, **player.maze.model_dump()), np.random.default_rng(seed)
    observations, _ = env.reset(seed=evaluation_seed(seed))
    playing, won, turns = np.ones(episodes, np.bool_), np.zeros(episodes, np.bool_), np.zeros(episodes, np.int64)
    previous = None
    while playing.any():
        actions, previous = player.act(observations, previous, generator), observations
        observations, _, wins, timeouts, _ = env.step(actions)
        turns += playing
        won |= playing & wins
        playing &= ~(wins | timeouts)
    return PlayedEpisodes(won, turns)
