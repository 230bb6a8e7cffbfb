"""Seeds, resets by hand, Gymnasium's wrappers, and copies with a model agent."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import vector as wrappers

from bearsword.support.errors import UserError

MAZE, MEMORY = "BearSword/Maze-v0", "BearSword/Memory-v0"


def both(name, mode, **keys):
    singles = SyncVectorEnv([lambda: gym.make(name, **keys)] * 3, autoreset_mode=mode)
    return gym.make_vec(name, 3, autoreset_mode=mode, **keys), singles


def steps(envs, count=30):
    return [envs.step(np.full(envs.num_envs, turn % 4))[:4] for turn in range(count)]


@pytest.mark.parametrize("name", [MAZE, MEMORY])
def test_none_among_the_seeds_goes_on_to_the_next_episode(name):
    played = []
    for envs in both(name, "NextStep", maze="generated"):
        envs.reset(seed=7)
        played.append([envs.reset(seed=[1, None, 0])[0], steps(envs), envs.reset(seed=[None] * 3)[0], steps(envs)])
    assert data_equivalence(*played, exact=True)


def test_none_among_the_first_seeds_is_a_random_one():
    drawn = []
    for _ in range(2):
        envs = gym.make_vec(MEMORY, 2, scenario="large", render_mode="ansi")
        envs.reset(seed=[1, None])
        drawn.append(envs.render())
    assert drawn[0][0] == drawn[1][0]
    assert drawn[0][1] != drawn[1][1]


@pytest.mark.parametrize("name", [MAZE, MEMORY])
def test_resets_by_hand_equal_those_of_single_envs(name):
    played, actions = [], np.random.default_rng(0).integers(6, size=(200, 3))
    for envs in both(name, "Disabled", layout="/S.BG", episode_turns=9):
        played.append([envs.reset(seed=0)[0]])
        played[-1].append(envs.reset(seed=[4, 5, 6], options={"reset_mask": np.array([False, True, False])})[0])
        for row in actions:
            *step, _ = envs.step(row)
            played[-1].append(step)
            if (ended := step[2] | step[3]).any():
                played[-1].append(envs.reset(options={"reset_mask": ended})[0])
    assert data_equivalence(*played, exact=True)


def test_a_reset_by_hand_is_checked():
    envs = gym.make_vec(MEMORY, 2, autoreset_mode="Disabled", episode_turns=1)
    with pytest.raises(ResetNeeded, match="first reset"):
        envs.reset(options={"reset_mask": [True, False]})
    envs.reset(seed=0)
    envs.step([0, 0])
    with pytest.raises(ResetNeeded, match="reset_mask"):
        envs.step([0, 0])
    with pytest.raises(UserError, match="2 booleans"):
        envs.reset(options={"reset_mask": [True] * 3})


@pytest.mark.parametrize(
    ("mode", "wrap"),
    [
        ("NextStep", wrappers.NormalizeObservation),
        ("NextStep", wrappers.FlattenObservation),
        ("NextStep", lambda envs: wrappers.TransformObservation(envs, np.sqrt)),
        ("SameStep", wrappers.NormalizeReward),
        ("SameStep", wrappers.RecordEpisodeStatistics),
        ("SameStep", wrappers.DictInfoToList),
    ],
)
def test_gymnasiums_wrappers_work_as_they_do_on_single_envs(mode, wrap):
    played = []
    for envs in map(wrap, both(MEMORY, mode, episode_turns=9)):
        played.append([envs.reset(seed=0)[0], steps(envs)])
    assert data_equivalence(*played, exact=True)


def test_the_default_mode_takes_an_observation_wrapper():
    envs = wrappers.NormalizeObservation(gym.make_vec(MEMORY, 2, episode_turns=2))
    envs.reset(seed=0)
    assert [timeouts.all() for *_, timeouts in steps(envs, 5)] == [False, True, False, False, True]


def test_a_reset_step_calls_no_model():
    envs = gym.make_vec(MEMORY, 2, agent={"model": "mock"}, autoreset_mode="NextStep", episode_turns=2)
    envs.reset(seed=0)
    steps(envs, 5)
    assert [env.play.player.turn for env in envs.envs] == [4, 4]


def test_limits_hold_for_all_the_models_together():
    envs = gym.make_vec(MEMORY, 4, agent={"model": "mock", "limits": {"calls": 20}})
    envs.reset(seed=0)
    with pytest.raises(Exception, match="limit"):
        steps(envs)
    assert 10 < sum(env.play.player.agent.counts.calls for env in envs.envs) <= 20


@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickle.dumps])
def test_an_env_with_a_model_says_why_it_cannot_be_copied(duplicate):
    env = gym.make(MEMORY, agent={"model": "mock"})
    copy.deepcopy(env).reset(seed=0)
    env.reset(seed=0)
    with pytest.raises(TypeError, match=r"model agent.* cannot be copied"):
        duplicate(env)
