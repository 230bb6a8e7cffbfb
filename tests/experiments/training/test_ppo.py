"""PPO learns in both roles, and its saved numbers behave as torch's network does."""

import numpy as np
import pytest

from bearsword import bandits, run_sweep
from bearsword.envs.maze_env import MazeArguments
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.scoring.references import RESERVED_SEEDS
from bearsword.experiments.training.player import evaluate, load_player
from bearsword.experiments.training.seeds import evaluation_seed, training_seed
from bearsword.support.errors import UserError

torch = pytest.importorskip("torch")
pytest.importorskip("stable_baselines3")

from bearsword.experiments.training import ppo_scheduler  # noqa: E402
from bearsword.experiments.training.ppo import fit  # noqa: E402
from bearsword.experiments.training.ppo_player import train_player  # noqa: E402


def scenarios(*entries):
    return load_plan(scenarios=entries, bandits="uniform").scenarios


@pytest.fixture(scope="module")
def model():
    return fit(ppo_scheduler.scheduling_env(scenarios("classic")), ppo_scheduler.TUNING, 120_000, seed=1)


@pytest.fixture
def saved_file(model, tmp_path):
    ppo_scheduler.saved_scheduler(model, ["classic"]).write(tmp_path / "ppo.json")
    return tmp_path / "ppo.json"


def test_kernel_gives_torchs_probabilities(model, saved_file):
    env = ppo_scheduler.scheduling_env(scenarios("classic", "large"))
    env.seed(0)
    env.reset()
    for turn in range(7):
        observations, *_ = env.step((np.arange(env.num_envs) * (turn + 1)) % 12)
    scaled = torch.as_tensor(model.get_vec_normalize_env().normalize_obs(observations))
    expected = model.policy.get_distribution(scaled).distribution.probs.detach().numpy()
    assert expected.std(axis=0).max() > 0.1
    learner = bandits.load(saved_file)
    for observation, probabilities in zip(observations, expected, strict=True):
        arm = learner.select(observation)
        np.testing.assert_allclose(learner.probabilities, probabilities, atol=1e-5)
        assert learner.probability == pytest.approx(probabilities[arm], abs=1e-5)


def test_scheduler_beats_fixed_arms_in_a_sweep(model, saved_file, tmp_path):
    entries = [{"warm_start": str(saved_file), "name": "ppo"}, {"kind": "fixed", "arm": list(range(12))}]
    result = run_sweep(out=tmp_path / "out", scenarios="classic", bandits=entries, seeds=32, turns=4000, scores=False)
    first, second = result.summary[:2]
    assert first["bandit"] == "ppo"
    assert first["mean_reward_low"] > second["mean_reward_high"]
    assert all(pair["clear"] for pair in result.pairs if pair["bandit"] == "ppo")
    assert first["training_turns"] == model.num_timesteps >= 120_000


def test_training_plays_only_its_own_seeds(model):
    played = np.concatenate([vector._games["seed"] for vector in model.env.unwrapped.vectors])
    assert played.tolist() == list(range(training_seed(1), training_seed(1) + len(played)))
    assert 2 * RESERVED_SEEDS < training_seed(0) < played.max() < training_seed(2)
    assert training_seed(2**32 - 1) + 2**20 <= evaluation_seed(0)


def test_a_seed_gives_one_network():
    first, again, other = (ppo_scheduler.train_scheduler(scenarios("classic"), 1, seed) for seed in (3, 3, 4))
    assert first == again != other


def test_scheduler_sees_no_episode_end_and_both_sides_of_a_change():
    env = ppo_scheduler.scheduling_env(scenarios({"base": "shrinking", "episode_turns": 1}))
    env.reset()
    observations, _, ended, infos = env.step(np.zeros(env.num_envs, int))
    assert all("terminal_observation" in info for info in infos)
    assert not ended.any()
    assert set(observations[:, 3]) == {6 / 32, 1}


def test_plain_arms_are_refused():
    with pytest.raises(UserError, match="needs an observation"):
        ppo_scheduler.train_scheduler(scenarios({"means": [0.1, 0.9]}), 1)


@pytest.mark.slow
def test_player_learns_the_classic_maze(tmp_path):
    player = train_player(MazeArguments(), 120_000, seed=1)
    player.write(tmp_path / "player.json")
    won, turns = evaluate(load_player(tmp_path / "player.json"), episodes=200)
    assert won.mean() >= 0.9
    assert turns[won].mean() < 100
    blank = player.model_validate(dict(player) | {"layers": [np.zeros((len(player.layers[0]), 7)).tolist()]})
    assert evaluate(blank, episodes=200).won.mean() < 0.2
