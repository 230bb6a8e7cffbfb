"""PPO on Maze-v0, saved as a player."""

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecFrameStack
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from bearsword.envs.maze_env import MazeArguments
from bearsword.envs.sb3 import make_sb3_env
from bearsword.experiments.training.player import SavedPlayer, one_hot
from bearsword.experiments.training.ppo import ENVS, OnProgress, Tuning, fit, policy_layers
from bearsword.support.kernels import Array
from bearsword.tasks.maze.game.source import side_of

TUNING = Tuning(discount=0.5, trace_decay=0.5, entropy_bonus=0.05, steps=32)
# The progress reward judges each move at once. The goal reward must be carried back over a whole episode.
GOAL_TUNING = Tuning(discount=0.98, trace_decay=0.95, entropy_bonus=0.05, steps=64)
_TURNS_FOR_EACH_ROW = 6


def train_player(maze: MazeArguments, turns: int, seed: int = 0, on_progress: OnProgress | None = None) -> SavedPlayer:
    arguments, tuning = maze.model_dump(), GOAL_TUNING
    if maze.reward == "progress":  # Short episodes keep a lost player from filling the training with one dead end.
        arguments["episode_turns"] = min(maze.episode_turns, _TURNS_FOR_EACH_ROW * side_of(maze.source()))
        tuning = TUNING
    env = _OneHot(make_sb3_env("BearSword/Maze-v0", ENVS, **arguments), maze.spaces()[0].high)
    model = fit(VecFrameStack(env, 2), tuning, turns, seed, on_progress)
    layers = [layer.tolist() for layer in policy_layers(model)]
    return SavedPlayer(maze=maze, training_turns=model.num_timesteps, layers=layers)


class _OneHot(VecEnvWrapper):
    def __init__(self, env: VecEnv, highest: Array) -> None:
        super().__init__(env, Box(0, 1, one_hot(highest, highest).shape, np.float32))
        self._highest = highest

    def reset(self) -> Array:
        return self._encoded(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self.venv.step_wait()
        for index in np.flatnonzero(ended):
            infos[index]["terminal_observation"] = self._encoded(infos[index]["terminal_observation"])
        return self._encoded(observations), rewards, ended, infos

    def _encoded(self, observation: object) -> Array:
        return one_hot(np.asarray(observation), self._highest)
