"""Measure which bandit best learns when to make an agent read and write its memory.

Importing this registers the Gymnasium environments. Everything that needs Numba loads when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from bearsword.tasks.maze.features import Feature
from bearsword.tasks.maze.game.names import Action, Outcome
from bearsword.version import __version__ as __version__

if TYPE_CHECKING:
    from bearsword import bandits
    from bearsword.experiments.evaluation.evaluation import evaluate
    from bearsword.experiments.sweep import run_sweep
    from bearsword.scheduling.explaining import explain
    from bearsword.scheduling.live.scheduler import Scheduler

__all__ = ["Action", "Feature", "Outcome", "Scheduler", "bandits", "evaluate", "explain", "run_sweep"]

for _name, _single, _vector, _arguments in (
    ("Maze", "maze_env:MazeEnv", "maze_env:MazeVectorEnv", {}),
    ("TextMaze", "text_env:TextMazeEnv", None, {}),
    ("Memory", "memory_env:MemoryEnv", "memory_vector:make_memory_vector", {}),
    ("Conversation", "memory_env:MemoryEnv", "memory_vector:make_memory_vector", {"task": "conversation"}),
):
    # The environments check their own input and cut off their own episodes, so they need no wrappers.
    gymnasium.register(
        f"BearSword/{_name}-v0",
        entry_point=f"bearsword.envs.{_single}",
        vector_entry_point=_vector and f"bearsword.envs.{_vector}",
        kwargs=_arguments,
        order_enforce=False,
        disable_env_checker=True,
    )


def __getattr__(name: str) -> Any:
    if name == "bandits":
        return import_module("bearsword.bandits")
    if name == "evaluate":
        return import_module("bearsword.experiments.evaluation.evaluation").evaluate
    if name == "explain":
        return import_module("bearsword.scheduling.explaining").explain
    if name == "run_sweep":
        return import_module("bearsword.experiments.sweep").run_sweep
    if name == "Scheduler":
        return import_module("bearsword.scheduling.live.scheduler").Scheduler
    raise AttributeError(f"module 'bearsword' has no attribute {name!r}")
