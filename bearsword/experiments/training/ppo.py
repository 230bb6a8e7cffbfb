"""PPO from Stable-Baselines3, and its policy as plain matrices. This needs the `rl` extra."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from bearsword.bandits.ppo import WIDTH
from bearsword.experiments.training.seeds import training_seed
from bearsword.support.kernels import Array

ENVS = 64
_BATCHES = 8
_EPOCHS = 4
_LEARNING_RATE = 2e-3  # At the start. It falls to 0.
_LEAST_VARIANCE = 0.01  # So that a number which is constant in training is not magnified where it differs.

OnProgress = Callable[[float], None]
"""Is told what share of the training is done."""


@dataclass(frozen=True)
class Tuning:
    discount: float
    trace_decay: float
    entropy_bonus: float
    steps: int
    """Of each environment, between updates."""


def fit(env: VecEnv, tuning: Tuning, turns: int, seed: int, on_progress: OnProgress | None = None) -> PPO:
    """Train for `turns`, rounded up to whole rollouts. `num_timesteps` of the result is the true count."""
    first_seed = training_seed(seed)

    def learning_rate(remaining: float) -> float:
        if on_progress:
            on_progress(min(1 - remaining, 1))
        return _LEARNING_RATE * max(remaining, 0.01)

    torch.set_num_threads(1)  # Faster for so small a network, and the result does not depend on the core count.
    model = PPO(
        "MlpPolicy",
        VecNormalize(env, clip_obs=np.inf, gamma=tuning.discount, epsilon=_LEAST_VARIANCE),
        learning_rate=learning_rate,
        n_steps=tuning.steps,
        batch_size=env.num_envs * tuning.steps // _BATCHES,
        n_epochs=_EPOCHS,
        gamma=tuning.discount,
        gae_lambda=tuning.trace_decay,
        ent_coef=tuning.entropy_bonus,
        policy_kwargs={"net_arch": [WIDTH, WIDTH], "activation_fn": torch.nn.Tanh},
        seed=seed,
        device="cpu",
    )
    model.set_logger(Logger(None, []))  # The default one leaves a folder behind.
    env.seed(first_seed)  # PPO has just given the environments its own seed, which a sweep might use.
    return model.learn(turns)


def policy_layers(model: PPO) -> list[Array]:
    """Each layer as a matrix whose row 0 is its bias. The first takes observations as they come, unscaled."""
    modules = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
    layers = [
        np.vstack([one.bias.detach().numpy(), one.weight.detach().numpy().T]).astype(np.float64)
        for one in modules
        if isinstance(one, torch.nn.Linear)
    ]
    scaler = model.get_vec_normalize_env()
    assert scaler is not None and not isinstance(scaler.obs_rms, dict)
    layers[0][1:] /= np.sqrt(scaler.obs_rms.var + scaler.epsilon)[:, None]
    layers[0][0] -= scaler.obs_rms.mean @ layers[0][1:]
    return layers
