import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import SyncVectorEnv

from bearsword import Feature, Outcome
from bearsword.support.errors import UserError

IDS = [name for name in gym.registry if name.startswith("BearSword/")]
MAZE, TEXT, MEMORY = "BearSword/Maze-v0", "BearSword/TextMaze-v0", "BearSword/Memory-v0"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((name, {}) for name in IDS),
        (MAZE, {"maze": "generated", "size": 21, "view": 11}),
        (TEXT, {"language": "ja"}),
        (MEMORY, {"scenario": "irregular", "reward": "original"}),
        (MEMORY, {"agent": "examples.trail_agent:TrailAgent"}),
    ],
)
def test_gymnasiums_checker_has_nothing_to_say(name, arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(name, **arguments).unwrapped)


@pytest.mark.parametrize("language", ["en", "ja"])
def test_every_text_observation_lies_in_its_space(language):
    env, random = gym.make(TEXT, layout="/S.B.G", language=language), np.random.default_rng(0)
    env.reset(seed=0)
    outcomes = set()
    for action in random.choice(["up", "left", "右に行く", "right", "fight", "take", "wait", "?"], 3000):
        text, _, won, out_of_time, info = env.step(str(action))
        assert text in env.observation_space
        assert str(action) in env.action_space
        outcomes.add(info["outcome"])
        if won or out_of_time:
            env.reset()
    assert outcomes == set(Outcome)


@pytest.mark.parametrize(
    ("name", "mode", "arguments"),
    [
        (MAZE, "NextStep", {"episode_turns": 30}),
        (MAZE, "SameStep", {"layout": "/S.BG", "episode_turns": 30, "view": 3}),
        (MAZE, "NextStep", {"maze": "generated", "size": 7, "view": 11, "reward": "goal"}),
        (MEMORY, "SameStep", {"episode_turns": 90}),
        (MEMORY, "NextStep", {"episode_turns": 90}),
        (MEMORY, "SameStep", {"scenario": "irregular", "size": 9, "reward": "original"}),
    ],
)
def test_a_vector_env_equals_single_envs_step_for_step(name, mode, arguments):
    native = gym.make_vec(name, 4, autoreset_mode=mode, **arguments)
    singles = SyncVectorEnv([lambda: gym.make(name, **arguments)] * 4, autoreset_mode=mode)
    assert not isinstance(native, SyncVectorEnv)
    assert np.array_equal(native.reset(seed=5)[0], singles.reset(seed=5)[0])
    ends = 0
    for actions in np.random.default_rng(0).integers(native.single_action_space.n, size=(500, 4)):
        *ours, info = native.step(actions)
        *theirs, their_info = singles.step(actions)
        assert data_equivalence(ours, theirs, exact=True)
        assert info.keys() == their_info.keys()
        assert info["position"].tolist() == [list(position) for position in their_info["position"]]
        assert info["outcome"].tolist() == their_info["outcome"].tolist()
        assert np.array_equal(info.get("action_mask"), their_info.get("action_mask"))
        for index in np.flatnonzero(info.get("_final_obs", [])):
            assert np.array_equal(info["final_obs"][index], their_info["final_obs"][index])
            assert info["final_info"]["outcome"][index] == their_info["final_info"]["outcome"][index]
        ends += (ours[2] | ours[3]).sum()
    assert ends >= 4


@pytest.mark.parametrize("name", [MAZE, MEMORY])
@pytest.mark.parametrize("make", [gym.make, lambda name: gym.make_vec(name, 2)])
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_like_its_original_and_takes_a_new_seed(name, make, duplicate):
    def play(env):
        env.action_space.seed(0)
        return [env.step(env.action_space.sample())[:2] for _ in range(20)]

    env = make(name)
    env.reset(seed=0)
    play(env)
    twin = duplicate(env)
    assert data_equivalence(play(twin), play(env), exact=True)
    assert data_equivalence([twin.reset(seed=1), play(twin)], [env.reset(seed=1), play(env)], exact=True)


def test_memory_resets_on_the_next_step_and_text_has_a_vector_form():
    assert gym.make_vec(MEMORY, 2).metadata["autoreset_mode"].value == "NextStep"
    texts = gym.make_vec(TEXT, 2)
    texts.reset(seed=0)
    assert all("You waited" in text for text in texts.step(("wait", "待つ"))[0])


def test_an_episodes_maze_depends_only_on_the_seed_and_its_number():
    def mazes(arm):
        env = gym.make(MEMORY, scenario="large", episode_turns=20, render_mode="ansi")
        drawn = []
        for episode in range(4):
            env.reset(seed=None if episode else 3)
            drawn.append(env.render())
            for _ in range(arm):
                env.step(arm)
        return drawn

    assert mazes(0) == mazes(11)
    assert len(set(mazes(0))) == 4


@pytest.mark.parametrize("name", [MAZE, MEMORY])
@pytest.mark.parametrize("action", [-1, 12, 2**70, 1.0, float("nan"), "up", None, [1]])
def test_a_bad_action_raises_and_changes_nothing(name, action):
    env, twin = gym.make(name), gym.make(name)
    vector, vector_twin = gym.make_vec(name, 2), gym.make_vec(name, 2)
    for one in (env, twin, vector, vector_twin):
        one.reset(seed=0)
    with pytest.raises(ValueError, match="whole number"):
        env.step(action)
    with pytest.raises(ValueError):
        vector.step([0, action])
    assert np.array_equal(env.step(0)[0], twin.step(0)[0])
    assert np.array_equal(vector.step([0, 0])[0], vector_twin.step([0, 0])[0])


@pytest.mark.parametrize(("name", "action"), [(MAZE, 0), (MEMORY, 0), (TEXT, "up")])
def test_no_step_is_taken_outside_an_episode(name, action):
    env = gym.make(name, episode_turns=1)
    with pytest.raises(ResetNeeded):
        env.step(action)
    env.reset()
    env.step(action)
    with pytest.raises(ResetNeeded):
        env.step(action)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        (MAZE, {"view": 4}, "odd"),
        (MAZE, {"maze": "generated", "size": 10**6}, "62"),
        (MAZE, {"size": 21}, "needs maze: generated"),
        (MEMORY, {"contxt": 3}, "'context'"),
        (MEMORY, {"scenario": "larg"}, "'large'"),
        (MEMORY, {"op_cost": float("nan")}, "finite"),
        (MEMORY, {"change_turn": 5}, "go together"),
        (TEXT, {"language": "fr"}, "en, ja"),
    ],
)
def test_bad_arguments_name_their_cause(name, arguments, cause):
    with pytest.raises(UserError, match=cause):
        gym.make(name, **arguments)


def test_a_models_bad_limits_name_their_cause():
    with pytest.raises(UserError, match="Did you mean 'calls'"):
        gym.make("BearSword/Memory-v0", agent={"model": "mock", "limits": {"call": 3}})


@pytest.mark.parametrize("agent", ["scripted", {"model": "mock"}])
def test_a_task_with_no_picture_refuses_a_render_mode(agent):
    with pytest.raises(UserError, match="nothing to draw"):
        gym.make("BearSword/Conversation-v0", agent=agent, render_mode="ansi")


def test_pictures_keep_one_size_and_show_the_player_moving():
    env = gym.make(MAZE, render_mode="rgb_array")
    frames = []
    for seed in range(12):
        _, info = env.reset(seed=seed)
        frames.append(env.render())
    env.step(int(info["action_mask"].argmax()))
    assert {frame.shape for frame in frames} == {(240, 240, 3)}
    assert not np.array_equal(frames[-1], env.render())


def test_features_follow_the_exchanges():
    env = gym.make(MEMORY, context=4)
    observation, _ = env.reset(seed=0)
    held, unsaved = [], []
    for arm in (3, 0, 2, 0, 0, 6):
        observation = env.step(arm)[0]
        held.append(observation[Feature.READ_HELD] * 32)
        unsaved.append(observation[Feature.UNSAVED] * 4)
    assert held == [3, 2, 0, 0, 0, 3]
    assert unsaved == [2, 3, 1, 2, 3, 4]
    assert observation[[Feature.SINCE_READ, Feature.SINCE_WRITE, Feature.NOTES]].tolist() == [1 / 32, 4 / 32, 2 / 32]


def test_the_context_changes_at_its_turn_even_across_episodes():
    env = gym.make(MEMORY, context=16, change_turn=5, later_context=2, episode_turns=3)
    env.reset(seed=0)
    sizes = []
    for _ in range(7):
        observation, _, _, out_of_time, _ = env.step(0)
        sizes.append(observation[Feature.CONTEXT_SIZE] * 32)
        if out_of_time:
            env.reset()
    assert sizes == [16, 16, 16, 16, 2, 2, 2]
