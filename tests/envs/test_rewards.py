import math

import gymnasium as gym
import numpy as np
import pytest

from bearsword import Outcome
from bearsword.bandits.arms import FORCED


def episode(arms, **keys):
    env = gym.make("BearSword/Memory-v0", **keys)
    env.reset(seed=1)
    for arm in arms:
        _, reward, won, _, info = env.step(arm)
        yield env, int(arm), reward, info
        if won:
            return


@pytest.mark.parametrize(("reward", "gain"), [("progress", 28), ("goal", 30)])
def test_a_won_episode_pays_its_gain_less_its_operations(reward, gain):
    turns = list(episode(np.random.default_rng(0).integers(12, size=400), reward=reward, op_cost=0.25))
    operations = sum(arm // 3 + (arm % 3 > 0) for _, arm, _, _ in turns)
    assert turns[-1][3]["outcome"] == Outcome.GOAL
    assert sum(reward for _, _, reward, _ in turns) == gain - 0.25 * operations


def test_an_arm_is_three_times_its_reads_plus_its_write():
    assert [3 * reads + write for reads, write in FORCED] == list(range(12))


def spread(pages):
    if not len(pages):
        return 0.0
    vectors = np.unpackbits(pages.view(np.uint8), axis=1).astype(float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return ((vectors - vectors.mean(axis=0)) ** 2).sum(axis=1).mean()


def test_the_original_reward_is_the_change_in_score_with_spreads_worked_out_directly():
    last_score = None
    for env, _, reward, info in episode(np.random.default_rng(0).integers(12, size=60), reward="original", note_size=7):
        agents = env.unwrapped.play.state.agents
        agent, pages = agents.agent[0], agents.pages[0, :, : agents.agent[0]["truth"]["rows"]].copy()
        last_read = agent["spread"]["last_read"][: agent["spread"]["reads"]]
        succeeded = info["outcome"] in (Outcome.MOVED, Outcome.GOAL, Outcome.SWORD_TAKEN, Outcome.BEAR_SLAIN)
        spreads = spread(pages[last_read]), spread(pages[: agent["note_count"]])
        score = 0.2 * succeeded + 0.4 * math.tanh(spreads[0]) + 0.4 * math.tanh(spreads[1])
        assert reward == pytest.approx(0 if last_score is None else score - last_score, abs=1e-9)
        last_score = score
    assert min(spreads) > 0.1
