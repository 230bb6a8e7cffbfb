"""Steps a second under random actions, resets included."""

from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import minigrid  # noqa: F401
import numpy as np

from benchmarks.timing import Rate, beside, rate

MAZE, TEXT, MEMORY = "BearSword/Maze-v0", "BearSword/TextMaze-v0", "BearSword/Memory-v0"
WORDS = ("go up", "down", "Left", "move right", "fight", "take the sword", "wait")


def single(name: str, steps: int, words: Sequence[str] = (), **arguments: Any) -> Rate:
    env = gym.make(name, **arguments)
    env.reset(seed=0)
    actions = np.random.default_rng(0).choice(words or env.action_space.n, steps).tolist()

    def play() -> None:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return rate(steps, play)


def minigrid_steps() -> Rate:
    return single("MiniGrid-DoorKey-8x8-v0", 3000)


def vector(envs: Any, count: int, action_count: int, steps: int, dtype: type) -> Rate:
    envs.reset()
    actions = np.random.default_rng(0).integers(action_count, size=(steps, count)).astype(dtype)

    def play() -> None:
        for batch in actions:
            envs.step(batch)

    return rate(count * steps, play)


def ours(count: int, name: str = MAZE, steps: int = 2000, **arguments: Any) -> Rate:
    envs = gym.make_vec(name, count, **arguments)
    return vector(envs, count, envs.single_action_space.n, steps, np.int64)


def pool(count: int) -> Rate:
    import envpool  # Late, as it imports JAX.

    envs = envpool.make("FrozenLake8x8-v1", env_type="gymnasium", num_envs=count, num_threads=1)
    return vector(envs, count, 4, 200_000 // count, np.int32)


def measure() -> Iterator[str]:
    grid, lake = ("MiniGrid", minigrid_steps()), ("FrozenLake", single("FrozenLake8x8-v1", 30_000))
    large = {"maze": "generated", "size": 41}
    yield beside("Maze-v0", single(MAZE, 100_000), *grid, 20)
    yield beside("Maze-v0", single(MAZE, 100_000), *lake, 2.5)
    yield beside("Maze-v0, 41x41", single(MAZE, 100_000, **large), *lake, 2.5)
    yield beside("TextMaze-v0", single(TEXT, 30_000, WORDS), *grid, 5)
    yield beside("Memory-v0", single(MEMORY, 100_000), *grid, 5)
    yield beside("Memory-v0, 41x41", single(MEMORY, 50_000, scenario="large", size=41), *grid, 5)
    many = ("envpool's FrozenLake", pool(1024))
    yield beside("1,024 Maze-v0", ours(1024), *many)
    yield beside("1,024 Maze-v0, view 11", ours(1024, view=11), *many)
    yield beside("1,024 Maze-v0, 41x41", ours(1024, **large), *many)
    yield beside("1,024 Memory-v0", ours(1024, MEMORY, 400, autoreset_mode="SameStep"), *many)
    yield beside("64 Maze-v0", ours(64, steps=20_000), "envpool's FrozenLake", pool(64))
