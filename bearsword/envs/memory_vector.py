"""Memory-v0 for `gymnasium.make_vec`. It resets on the next step unless `autoreset_mode` says otherwise."""

from copy import deepcopy
from typing import Any

from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.wrappers import TimeLimit

from bearsword.envs.memory_env import MemoryEnv, checked_scenario, memory_spaces
from bearsword.envs.vector import CompiledVectorEnv, Dynamics, checked_count
from bearsword.support.kernels import Array, Record, inline
from bearsword.tasks.maze.scenario import MazeScenario
from bearsword.tasks.maze.simulation import MazeState, new_simulation, reset_simulation, step_simulation
from bearsword.tasks.protocol import Scenario


@inline
def _game_of(simulation: MazeState, index: int) -> Record:
    return simulation.worlds[index].game


def _games_in(simulation: MazeState) -> Array:
    return simulation.worlds["game"]


_DYNAMICS = Dynamics("memory", _game_of, reset_simulation, step_simulation, _games_in, has_masks=False)


class MemoryVectorEnv(CompiledVectorEnv):
    def __init__(self, count: int, scenario: MazeScenario, mode: AutoresetMode | str, render_mode: str | None) -> None:
        self.scenario, self.feature_names = scenario, scenario.features
        super().__init__(_DYNAMICS, new_simulation(scenario, count), memory_spaces(scenario), mode, render_mode)


def make_memory_vector(
    num_envs: int = 1,
    scenario: str | Scenario | None = None,
    agent: Any = "scripted",
    render_mode: str | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    max_episode_steps: int | None = None,
    candidates: bool = False,
    **keys: Any,
) -> VectorEnv[Any, Any, Any]:
    """One kernel call steps all the maze's scripted agents. Other agents take their turns one after another."""
    resolved = checked_scenario(scenario, keys)
    if isinstance(resolved, MazeScenario) and max_episode_steps is not None:
        resolved, max_episode_steps = checked_scenario(resolved, {"episode_turns": max_episode_steps}), None
    if isinstance(resolved, MazeScenario) and agent == "scripted" and not candidates:
        return MemoryVectorEnv(checked_count(num_envs), resolved, autoreset_mode, render_mode)
    single = MemoryEnv(resolved, agent, render_mode, candidates)
    first = single if max_episode_steps is None else TimeLimit(single, max_episode_steps)
    # Copies share a model's budget, so that its limits hold for all of them together.
    return SyncVectorEnv([lambda: deepcopy(first)] * checked_count(num_envs), autoreset_mode=autoreset_mode)
