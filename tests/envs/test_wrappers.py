"""Gymnasium's standard wrappers and Stable-Baselines3's helpers, over every registered id."""

import json
import pickle
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.wrappers import vector

from bearsword.support.errors import UserError

IDS = [name for name in gym.registry if name.startswith("BearSword/")]
MAZE, TEXT, MEMORY, CONVERSATION = (f"BearSword/{name}-v0" for name in ("Maze", "TextMaze", "Memory", "Conversation"))
NUMERIC = [name for name in IDS if name != TEXT]

FOR_ANY_SPACE = {
    "Autoreset": wrappers.Autoreset,
    "ClipReward": partial(wrappers.ClipReward, min_reward=-1, max_reward=1),
    "FlattenObservation": wrappers.FlattenObservation,
    "FrameStackObservation": partial(wrappers.FrameStackObservation, stack_size=2),
    "NormalizeReward": wrappers.NormalizeReward,
    "OrderEnforcing": wrappers.OrderEnforcing,
    "PassiveEnvChecker": wrappers.PassiveEnvChecker,
    "RecordEpisodeStatistics": wrappers.RecordEpisodeStatistics,
    "StickyAction": partial(wrappers.StickyAction, repeat_action_probability=0.5),
    "TimeAwareObservation": wrappers.TimeAwareObservation,
    "TimeAwareObservation, normalised": partial(wrappers.TimeAwareObservation, normalize_time=True, flatten=False),
    "TimeLimit": partial(wrappers.TimeLimit, max_episode_steps=3),
    "TransformReward": partial(wrappers.TransformReward, func=abs),
}
FOR_NUMBERS = {
    "DelayObservation": partial(wrappers.DelayObservation, delay=2),
    "DtypeObservation": partial(wrappers.DtypeObservation, dtype=np.float32),
    "MaxAndSkipObservation": wrappers.MaxAndSkipObservation,
    "NormalizeObservation": wrappers.NormalizeObservation,
    "ReshapeObservation": lambda env: wrappers.ReshapeObservation(env, (1, *env.observation_space.shape)),
}
FOR_VECTORS = [vector.DictInfoToList, vector.FlattenObservation, vector.NormalizeReward, vector.RecordEpisodeStatistics]


def short(name):
    return {} if name == CONVERSATION else {"episode_turns": 8}


def play_an_episode(env):
    """Its observations, each checked against the space."""
    env.action_space.seed(0)
    seen, ended = [env.reset(seed=0)[0]], False
    while not ended:
        observation, _, won, cut_off, _ = env.step(env.action_space.sample())
        seen.append(observation)
        ended = won or cut_off
    assert all(observation in env.observation_space for observation in seen)
    return seen


@pytest.mark.parametrize(
    ("name", "wrapper"),
    [(name, wrapper) for name in IDS for wrapper in FOR_ANY_SPACE | (FOR_NUMBERS if name in NUMERIC else {})],
)
def test_a_standard_wrapper_plays_two_episodes(name, wrapper):
    env = (FOR_ANY_SPACE | FOR_NUMBERS)[wrapper](gym.make(name, **short(name)))
    assert len(play_an_episode(env)) == len(play_an_episode(env)) > 1


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("wrapper", FOR_VECTORS)
def test_a_standard_vector_wrapper_plays_past_an_episodes_end(name, wrapper):
    envs, ends = wrapper(gym.make_vec(name, 2, **short(name))), 0
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(202 if name == CONVERSATION else 10):
        observations, _, won, cut_off, _ = envs.step(envs.action_space.sample())
        assert observations in envs.observation_space
        ends += (won | cut_off).sum()
    assert ends == 2


@pytest.mark.parametrize("name", IDS)
def test_time_runs_out_at_the_last_turn_also_in_a_copy_and_in_one_made_from_the_spec(name):
    env = gym.make(name, **short(name))
    for one in env, pickle.loads(pickle.dumps(env)), gym.make(env.spec):
        timed = wrappers.TimeAwareObservation(one, normalize_time=True, flatten=False)
        assert play_an_episode(timed)[-1]["time"] == 1


def test_the_spec_holds_the_longest_episode_that_the_arguments_allow(tmp_path):
    asked = [{"text": "What do I keep?", "answer": "bees", "evidence": ["m"]}]
    talks = [
        {"messages": [{"id": "m", "text": "I keep bees."}, *[{"text": "Hello."}] * more], "questions": asked}
        for more in (2, 4)
    ]
    (tmp_path / "talks.jsonl").write_text("\n".join(map(json.dumps, talks)))
    assert gym.make(CONVERSATION, data=tmp_path / "talks.jsonl").spec.max_episode_steps == 6
    assert gym.make(MAZE, episode_turns=5000).spec.max_episode_steps == 5000
    assert gym.make(MEMORY, max_episode_steps=7).spec.max_episode_steps == 7
    assert gym.spec(MAZE).max_episode_steps is None


@pytest.mark.slow
@pytest.mark.parametrize("name", NUMERIC)
def test_sb3s_helpers_take_each_id(name):
    sb3 = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.env_checker import check_env
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import VecCheckNan, VecFrameStack, VecNormalize

    from bearsword.envs.sb3 import make_sb3_env

    check_env(gym.make(name))
    assert sb3.PPO("MlpPolicy", name).action_space == gym.make(name).action_space
    lengths = []
    for envs in make_vec_env(name, 2, env_kwargs=short(name)), make_sb3_env(name, 2, **short(name)):
        envs = VecCheckNan(VecNormalize(VecFrameStack(envs, 2)), raise_exception=True)
        model = sb3.PPO("MlpPolicy", envs, n_steps=8, batch_size=16, n_epochs=1, seed=0).learn(16)
        lengths.append(evaluate_policy(model, envs, 2, return_episode_rewards=True)[1])
    assert lengths[0] == lengths[1] == [gym.make(name, **short(name)).spec.max_episode_steps] * 2


@pytest.mark.slow
@pytest.mark.parametrize("name", NUMERIC)
def test_maskable_ppo_learns_the_same_through_the_adapter_as_through_single_environments(name):
    contrib = pytest.importorskip("sb3_contrib")
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common.env_util import make_vec_env

    from bearsword.envs.sb3 import make_sb3_env

    played = []
    for envs in make_vec_env(name, 3, env_kwargs=short(name)), make_sb3_env(name, 3, **short(name)):
        model = contrib.MaskablePPO("MlpPolicy", envs, n_steps=20, batch_size=60, n_epochs=1, seed=0).learn(60)
        played.append((model.rollout_buffer.action_masks, model.rollout_buffer.actions, get_action_masks(envs)))
        assert np.array_equal(envs.env_method("action_masks", indices=[2]), played[-1][2][2:])
    np.testing.assert_equal(*played)
    assert played[0][0].all() == (name != MAZE)


def test_the_adapter_says_that_sb3_takes_no_text():
    pytest.importorskip("stable_baselines3")
    from bearsword.envs.sb3 import make_sb3_env

    with pytest.raises(UserError, match="takes no text"):
        make_sb3_env(TEXT)
