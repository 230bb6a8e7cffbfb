"""PPO on Memory-v0, saved as a learner of the kind `ppo`."""

import math
from collections.abc import Sequence

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from bearsword.bandits.arms import ARM_COUNT
from bearsword.bandits.features import Features
from bearsword.bandits.ppo import LAYERS
from bearsword.bandits.saved import SavedLearner, SavedPart
from bearsword.envs.memory_vector import make_memory_vector
from bearsword.envs.sb3 import SB3VecEnv
from bearsword.experiments.config.plan import NamedScenario
from bearsword.experiments.training.ppo import ENVS, OnProgress, Tuning, fit, policy_layers
from bearsword.support.errors import UserError

TUNING = Tuning(discount=0.9, trace_decay=0.8, entropy_bonus=0.01, steps=64)


def train_scheduler(
    scenarios: Sequence[NamedScenario], turns: int, seed: int = 0, on_progress: OnProgress | None = None
) -> SavedLearner:
    """Train one network on all the scenarios side by side, for `turns` on each."""
    model = fit(scheduling_env(scenarios), TUNING, turns * len(scenarios), seed, on_progress)
    return saved_scheduler(model, [one.name for one in scenarios], scenarios[0].scenario.features)


def saved_scheduler(model: PPO, trained_on: list[str], features: Features | None = None) -> SavedLearner:
    state = {name: layer.tolist() for name, layer in zip(LAYERS, policy_layers(model), strict=True)}
    parts = [SavedPart(arms=ARM_COUNT, state=state)]
    return SavedLearner(
        kind="ppo", training_turns=model.num_timesteps, trained_on=trained_on, parts=parts, features=features
    )


def scheduling_env(scenarios: Sequence[NamedScenario]) -> VecEnv:
    vectors = []
    for named in scenarios:
        if not named.scenario.features:
            raise UserError(f"PPO needs an observation, and the plain arms of {named.name!r} give none.")
        if named.scenario.features != scenarios[0].scenario.features:
            raise UserError(f"PPO trains on one kind of task, and {named.name!r} has other features than the first.")
        phases = named.scenario.phases()
        count = 2 * math.ceil(ENVS / 2 / len(scenarios)) // len(phases)
        vectors += [make_memory_vector(count, phase, autoreset_mode=AutoresetMode.SAME_STEP) for phase in phases]
    return _Endless(SB3VecEnv(*vectors))


class _Endless(VecEnvWrapper):
    """Hides the ends of episodes, since a run is measured by its reward a turn, and goes on into the next one.

    If a win ended the stream of rewards, PPO would see less to gain from winning soon than there is.
    """

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self.venv.step_wait()
        return observations, rewards, np.zeros_like(ended), infos
