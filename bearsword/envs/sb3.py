"""Our vector environments as a Stable-Baselines3 `VecEnv`. This needs the `rl` extra."""

from bearsword.support.errors import UserError, require_extra

require_extra("rl", "stable_baselines3")

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from bearsword.support.kernels import Array
from bearsword.tasks.maze.game.names import OUTCOMES

Info = dict[str, Any]


def make_sb3_env(env_id: str, num_envs: int = 1, **arguments: Any) -> VecEnv:
    """Any id but TextMaze-v0, with each episode's reward and length in `info["episode"]`."""
    if "TextMaze" in env_id:
        raise UserError("Stable-Baselines3 takes no text. BearSword/Maze-v0 is the same game in numbers.")
    return VecMonitor(SB3VecEnv(gymnasium.make_vec(env_id, num_envs, autoreset_mode="SameStep", **arguments)))


class SB3VecEnv(VecEnv):
    """One or more same-step vector environments, side by side. It plays as a `DummyVecEnv` of single ones would."""

    def __init__(self, *vectors: VectorEnv[Any, Any, Any]) -> None:
        spaces = [(vector.single_observation_space, vector.single_action_space) for vector in vectors]
        if not vectors or any(pair != spaces[0] for pair in spaces):
            raise UserError("SB3VecEnv takes one or more vector environments, all with the same spaces.")
        if any(vector.metadata["autoreset_mode"] != AutoresetMode.SAME_STEP for vector in vectors):
            raise UserError("Stable-Baselines3 resets in the same step: give make_vec autoreset_mode='SameStep'.")
        self.vectors = vectors
        self._owners = [vector for vector in vectors for _ in range(vector.num_envs)]
        self._parts = [slice(start := self._owners.index(vector), start + vector.num_envs) for vector in vectors]
        self._latest: list[Info] = [{} for _ in self._owners]
        """The info that goes with each environment's current observation."""
        super().__init__(len(self._owners), *spaces[0])

    def reset(self) -> Array:
        observations, self.reset_infos = [], []
        for vector, part in zip(self.vectors, self._parts, strict=True):
            seeds: Any = self._seeds[part]
            observation, info = vector.reset(seed=seeds)
            observations.append(observation)
            self.reset_infos += _split(info, vector.num_envs)
        self._latest = list(self.reset_infos)
        self._reset_seeds()
        self._reset_options()
        return np.concatenate(observations)

    def step_async(self, actions: Array) -> None:
        self._actions = np.asarray(actions)

    def step_wait(self) -> VecEnvStepReturn:
        steps = [vector.step(self._actions[part]) for vector, part in zip(self.vectors, self._parts, strict=True)]
        observations, rewards, wins, timeouts = (np.concatenate([step[item] for step in steps]) for item in range(4))
        self._latest = latest = [one for *_, won, _, info in steps for one in _split(info, len(won))]
        infos = [info | {"TimeLimit.truncated": False} for info in latest]
        for part, (*_, info) in zip(self._parts, steps, strict=True):
            if "final_info" in info:
                finals = _split(info["final_info"], part.stop - part.start)
                for own in np.flatnonzero(info["_final_info"]):
                    index = part.start + own
                    self.reset_infos[index] = latest[index]
                    infos[index] = finals[own] | {"terminal_observation": info["final_obs"][own]}
                    infos[index]["TimeLimit.truncated"] = bool(timeouts[index] and not wins[index])
        return observations, rewards.astype(np.float32), wins | timeouts, infos

    def close(self) -> None:
        for vector in self.vectors:
            vector.close()

    def get_images(self) -> Sequence[Any]:
        return [image for vector in self.vectors for image in vector.render() or [None] * vector.num_envs]

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "action_masks" or super().has_attr(attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._owners[index], attr_name) for index in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NotImplementedError(f"These environments are set up by their arguments, so {attr_name!r} cannot be set.")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """Only `action_masks`, which sb3-contrib calls. An environment with no mask allows every action."""
        if method_name != "action_masks":
            raise NotImplementedError(f"There are no single environments here on which to call {method_name!r}.")
        every = np.ones(gymnasium.spaces.flatdim(self.action_space))
        return [self._latest[index].get("action_mask", every).astype(np.bool_) for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def _split(info: Info, count: int) -> list[Info]:
    """A vector's info as each single environment would give it. A final info may hold None for those still playing."""
    if "position" not in info:
        keys = [key for key in info if not key.startswith(("_", "final_"))]
        return [{key: info[key][index] for key in keys} for index in range(count)]
    pairs = zip(info["position"].tolist(), info["outcome"].tolist(), strict=True)
    infos = [
        {"position": position and tuple(position), "outcome": OUTCOMES[outcome or 0]} for position, outcome in pairs
    ]
    for one, mask in zip(infos, info.get("action_mask", ()), strict=False):
        one["action_mask"] = mask
    return infos
