"""Memory-v0 for `gymnasium.make_vec`. It resets in the same step, so no learner is ever credited for a reset."""

from typing import Any

from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv

from bearsword.envs.base import checked
from bearsword.envs.memory_env import MemoryEnv, memory_spaces
from bearsword.envs.scenario import Scenario
from bearsword.envs.simulation import Simulation, new_simulation, reset_simulation, step_simulation
from bearsword.envs.suite import make_scenario
from bearsword.envs.vector import CompiledVectorEnv, Dynamics, checked_count
from bearsword.features import FEATURE_NAMES
from bearsword.kernels import Array, Record, inline


@inline
def _game_of(simulation: Simulation, index: int) -> Record:
    return simulation.worlds[index].game


def _games_in(simulation: Simulation) -> Array:
    return simulation.worlds["game"]


_DYNAMICS = Dynamics("memory", _game_of, reset_simulation, step_simulation, _games_in, has_masks=False)


class MemoryVectorEnv(CompiledVectorEnv):
    feature_names = FEATURE_NAMES

    def __init__(self, count: int, scenario: Scenario, mode: AutoresetMode | str, render_mode: str | None) -> None:
        self.scenario = scenario
        super().__init__(_DYNAMICS, new_simulation(scenario, count), memory_spaces(), mode, render_mode)


def make_memory_vector(
    num_envs: int = 1,
    scenario: str | Scenario = "classic",
    agent: Any = "scripted",
    render_mode: str | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
    max_episode_steps: int | None = None,
    **keys: Any,
) -> VectorEnv[Any, Any, Any]:
    """One kernel call steps all the scripted agents. Other agents take their turns one after another."""
    limit = {} if max_episode_steps is None else {"episode_turns": max_episode_steps}
    resolved = checked(lambda **given: make_scenario(scenario, **given), Scenario, keys | limit)
    if agent == "scripted":
        return MemoryVectorEnv(checked_count(num_envs), resolved, autoreset_mode, render_mode)
    singles = [lambda: MemoryEnv(resolved, agent, render_mode)] * checked_count(num_envs)
    return SyncVectorEnv(singles, autoreset_mode=autoreset_mode)
