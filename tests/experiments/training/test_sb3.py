"""The Stable-Baselines3 adapter plays exactly as SB3's own vector of single environments."""

import warnings

import gymnasium
import numpy as np
import pytest

from bearsword.support.errors import UserError
from bearsword.tasks.maze.player import Move

pytest.importorskip("stable_baselines3")

from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv

from bearsword.envs.sb3 import SB3VecEnv, make_sb3_env

MAZE, MEMORY = "BearSword/Maze-v0", "BearSword/Memory-v0"
SHORT_MAZE = {"layout": "#####\n#S.G#\n#####", "episode_turns": 12}


class Wanderer:
    """A player in Python, whose move follows from the arm."""

    def begin(self, briefing):
        pass

    def play(self, sight, arm):
        return Move(arm % 7, 0, 0, 0)


@pytest.mark.parametrize("env_id", [MAZE, MEMORY])
def test_single_environments_pass_the_checker(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(env_id), skip_render_check=False)


@pytest.mark.parametrize(
    ("env_id", "parts"),
    [
        (MAZE, [(3, SHORT_MAZE)]),
        (MEMORY, [(3, {"episode_turns": 90})]),
        (MEMORY, [(3, {"agent": Wanderer(), **SHORT_MAZE})]),
        (MEMORY, [(2, {"episode_turns": 90}), (1, {"scenario": "large", "episode_turns": 50})]),
    ],
)
def test_adapter_equals_dummy_vec_env(env_id, parts):
    ours = SB3VecEnv(*(gymnasium.make_vec(env_id, count, autoreset_mode="SameStep", **keys) for count, keys in parts))
    theirs = DummyVecEnv([lambda k=keys: gymnasium.make(env_id, **k) for count, keys in parts for _ in range(count)])
    assert ours.seed(5) == theirs.seed(5)
    generator, endings = np.random.default_rng(0), set()
    for _ in range(2):  # The second reset has no seed, and goes on to the next episodes.
        np.testing.assert_equal(ours.reset(), theirs.reset())
        for _ in range(300):
            actions = generator.integers(ours.action_space.n, size=3)
            step, expected = ours.step(actions), theirs.step(actions)
            np.testing.assert_equal(step, expected)
            np.testing.assert_equal(ours.reset_infos, theirs.reset_infos)
            assert [array.dtype for array in step[:3]] == [array.dtype for array in expected[:3]]
            endings |= {info["TimeLimit.truncated"] for info in step[3] if "terminal_observation" in info}
    assert endings == {True, False}


def test_episode_statistics():
    env = make_sb3_env(MAZE, 2, **SHORT_MAZE)
    env.reset()
    env.step(np.array([3, 6]))
    _, _, ended, infos = env.step(np.array([3, 6]))
    assert ended.tolist() == [True, False]
    assert (infos[0]["episode"]["r"], infos[0]["episode"]["l"]) == (2, 2)
    assert "episode" not in infos[1]


def test_next_step_vectors_are_refused():
    with pytest.raises(UserError, match="SameStep"):
        SB3VecEnv(gymnasium.make_vec(MAZE, 2))


def test_an_episode_that_ends_at_its_time_limit_was_not_cut_off():
    env = make_sb3_env("BearSword/Conversation-v0", max_episode_steps=200)
    env.reset()
    *_, ended, infos = [env.step(np.array([0])) for _ in range(200)][-1]
    assert ended[0] and not infos[0]["TimeLimit.truncated"]
