"""Prints the turns a second of UCB1 in JAX, given the seeds, the turns and each arm's mean. Compiling is not timed.

It is a process of its own, so that it can be pinned to one core. It keeps JAX's default of 32-bit floats, and draws a
run's random numbers beforehand, which is quicker than a key for each turn.
"""

import os
import sys
import time

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # Before JAX starts its threads.
os.environ["JAX_PLATFORMS"] = "cpu"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402

SEEDS, TURNS = map(int, sys.argv[1:3])
MEANS = jnp.array([float(mean) for mean in sys.argv[3:]])


def take_turn(state: tuple[jax.Array, jax.Array], inputs: tuple[jax.Array, jax.Array]) -> tuple[tuple, jax.Array]:
    (counts, totals), (turn, draw) = state, inputs
    arm = jnp.argmax(jnp.where(counts > 0, totals / counts + jnp.sqrt(2 * jnp.log(turn) / counts), jnp.inf))
    reward = (draw < MEANS[arm]).astype(jnp.float32)
    return (counts.at[arm].add(1), totals.at[arm].add(reward)), reward


@jax.jit
@jax.vmap
def mean_reward(key: jax.Array) -> jax.Array:
    inputs = jnp.arange(TURNS, dtype=jnp.float32), jax.random.uniform(key, (TURNS,))
    return jax.lax.scan(take_turn, (jnp.zeros_like(MEANS), jnp.zeros_like(MEANS)), inputs)[1].mean()


keys = jax.random.split(jax.random.key(0), SEEDS)
for _ in range(2):  # The first pass lets it compile.
    start = time.perf_counter()
    rewards = mean_reward(keys).block_until_ready()
    print(rewards.mean(), SEEDS * TURNS / (time.perf_counter() - start))
