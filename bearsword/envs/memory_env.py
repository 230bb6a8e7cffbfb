"""BearSword/Memory-v0: an agent plays the maze, and the action is which memory steps to force on it first."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete

from bearsword.agents.player import Player
from bearsword.arms import ARM_COUNT
from bearsword.envs.base import NOT_PLAYING, OUTCOMES, GameEnv, checked, checked_action
from bearsword.envs.drivers import PlayerDriver, ScriptedDriver, player_for
from bearsword.envs.scenario import Scenario
from bearsword.envs.suite import make_scenario
from bearsword.features import FEATURE_NAMES, FEATURES
from bearsword.kernels import Array


def memory_spaces() -> tuple[Box, Discrete[Any]]:
    return Box(0.0, 1.0, (FEATURES,), np.float32), Discrete(ARM_COUNT)


class MemoryEnv(GameEnv[Array, Any]):
    """When should an agent be made to read and write its notes?

    Actions: 3 x reads + write. Reads are 0 to 3. The write is 0 none, 1 append or 2 summary.

    Observation: 14 numbers in [0, 1], named by `bearsword.Feature` and `feature_names`.

    Reward: the scenario's `reward`, which is `progress`, `goal` or `original`.

    An episode terminates at the goal, and is truncated after `episode_turns`. Maze, context and notes are then new.

    Info: `position` (x, y) and `outcome` (an `Outcome`; WAITED after a reset).

    Arguments: `scenario`, a name; any key of `Scenario`; `render_mode`; and `agent`, which is "scripted",
    "module:Class", `{"model": ...}` or an object that follows the `Player` protocol.
    """

    feature_names = FEATURE_NAMES
    operations = (0, 0)
    """The reads and writes of the last turn, forced or voluntary."""

    def __init__(
        self,
        scenario: str | Scenario = "classic",
        agent: str | dict[str, Any] | Player = "scripted",
        render_mode: str | None = None,
        **keys: Any,
    ) -> None:
        self.scenario = checked(lambda **given: make_scenario(scenario, **given), Scenario, keys)
        self.observation_space, self.action_space = memory_spaces()
        self.driver: ScriptedDriver | PlayerDriver = (
            ScriptedDriver(self.scenario)
            if agent == "scripted"
            else PlayerDriver(self.scenario, player_for(agent, self.scenario))
        )
        super().__init__(render_mode)

    @property
    def _games(self) -> Array:
        return self.driver.worlds["game"]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        self._seed(seed)
        features = np.empty(FEATURES, np.float32)
        *_, outcome, position, _ = self.driver.reset(features)
        return features, {"position": position, "outcome": OUTCOMES[outcome]}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise ResetNeeded(NOT_PLAYING)
        features = np.empty(FEATURES, np.float32)
        arm = checked_action(action, ARM_COUNT)
        reward, win, timeout, outcome, position, self.operations = self.driver.step(arm, features)
        self._playing = not (win or timeout)
        return features, reward, win, timeout, {"position": position, "outcome": OUTCOMES[outcome]}
