import copy
import json
import math
import pickle

import numpy as np
import pytest
from scipy import stats

from bearsword import bandits, run_sweep
from bearsword.bandits.kl_ucb import upper_bound
from bearsword.support.chance import Purpose, gamma, new_stream, normal
from bearsword.support.errors import UserError

KINDS = [kind for kind in bandits.KINDS if kind != "ppo"]
SCHEDULES = ("uniform", "fixed", "rates", "periods", "rule", "each-turn", "flush", "question-mark")
SCHEDULES += ("top-k", "threshold", "first-turn", "keywords", "full-context")
LEARNING = [kind for kind in KINDS if kind not in (*SCHEDULES, "history-original")]


def play(learner, turns, reward=lambda arm: float(arm == 2)):
    arms = []
    for _ in range(turns):
        watches = getattr(learner, "name", "") in ("rule", "flush", "question-mark")
        arms.append(learner.select(np.zeros(14) if watches else None))
        learner.update(arms[-1], reward(arms[-1]))
        learner.end_episode()
    return arms


@pytest.mark.parametrize("kind", KINDS)
def test_every_learner_keeps_the_contract(make_any, kind):
    arms = play(make_any(kind, seed=1), 200)
    assert all(type(arm) is int and 0 <= arm < 12 for arm in arms)
    assert play(make_any(kind, seed=1), 200) == arms
    learner = make_any(kind, seed=1)
    for arm, reward in [(12, 0), (-1, 0), (1.0, 0), (None, 0), (0, math.nan), (0, math.inf), (0, "1"), (0, None)]:
        with pytest.raises(ValueError, match=r"An arm is|A reward is"):
            learner.update(arm, reward)
    assert play(learner, 100) == arms[:100]
    assert play(copy.deepcopy(learner), 100) == play(pickle.loads(pickle.dumps(learner)), 100) == arms[100:]


@pytest.mark.parametrize("kind", LEARNING)
@pytest.mark.parametrize(("low", "high"), [(0, 1), (-7, -2)])
def test_every_learner_finds_a_plainly_best_arm_at_any_scale(kind, low, high):
    arms = play(bandits.make(kind, arms=4), 3000, lambda arm: high if arm == 2 else low)
    assert arms[-500:].count(2) > 400


@pytest.mark.parametrize(
    ("kind", "turns", "published", "runs"),
    [("ucb1", 10_000, 330.7, 100), ("thompson-beta", 1000, 29.0, 16), ("kl-ucb", 1000, 35.2, 16)],
)
def test_published_regrets(tmp_path, kind, turns, published, runs):
    """SMPyBandits' stored results, on Bernoulli means 0.1 to 0.9."""
    scenario = {"means": [mean / 10 for mean in range(1, 10)]}
    regrets = [
        row["regret"] for row in run_sweep(out=tmp_path, scenarios=scenario, bandits=kind, turns=turns, seeds=400).runs
    ]
    error = np.std(regrets) * math.sqrt(1 / runs + 1 / 400)
    assert abs(np.mean(regrets) - published) < 2 * error


def test_kl_ucb_picks_the_arm_with_the_highest_bound():
    learner, random = bandits.make("kl-ucb", arms=6), np.random.default_rng(0)
    for turn in range(600):
        arm = learner.select()
        if turn >= 6:
            means = np.clip(learner.mean, 1e-12, 1 - 1e-12)
            bounds = [
                upper_bound(mean, math.log(turn) / count) for mean, count in zip(means, learner.count, strict=True)
            ]
            assert bounds[arm] == pytest.approx(max(bounds), abs=1e-7)
        learner.update(arm, float(random.random() < arm / 5))


def test_history_original_reproduces_the_recorded_values(recorded):
    learner = bandits.make("history-original", arms=(4, 3))
    compared = 0
    for turn in recorded("experimental_bandit_0_0_1")["turns"][:-1]:
        learner.update(3 * turn["read_arm"] + turn["write_arm"], turn["reward"])
        if "read_values" in turn:
            assert learner.values[0] == pytest.approx(turn["read_values"], abs=1e-6)
            assert learner.values[1] == pytest.approx(turn["write_values"], abs=1e-6)
            compared += 1
    assert compared == 116


def test_history_original_draws_by_its_formula():
    learner = bandits.make("history-original", arms=3)
    for arm, reward in [(0, 90.0), (1, -200.0), (0, 30.0)] * 3:
        learner.update(arm, reward)
    values = learner.values
    weights = np.exp(
        np.sign(values) * np.log1p(10 * abs(values)) / np.log(11) + 0.1 * np.sqrt(np.log(9) / np.array([7, 4, 1]))
    )
    draws = np.bincount([learner.select() for _ in range(20_000)])
    assert stats.chisquare(draws, weights / weights.sum() * 20_000).pvalue > 0.01


def test_history_credit_learns_a_reward_that_comes_late():
    learner, arms = bandits.make("history-credit", arms=4), [0, 0, 0]
    for _ in range(4000):
        arms.append(learner.select())
        learner.update(arms[-1], float(arms[-4] == 1))
    assert arms[-500:].count(1) > 400


@pytest.mark.parametrize("kind", ["linucb", "lin-thompson"])
def test_linear_learners_use_their_context_and_check_it(kind):
    learner, sides = bandits.make(kind, arms=2), np.random.default_rng(0).integers(2, size=600)
    right = []
    for side in sides:
        arm = learner.select([side, 0.5])
        learner.update(arm, float(arm == side))
        right.append(arm == side)
    assert np.mean(right[-200:]) > 0.95
    for context in ([1.0], [math.nan, 0], [[1, 2]], np.zeros(40)):
        with pytest.raises(ValueError, match="context"):
            learner.select(context)


@pytest.mark.parametrize("width", [15, 16, 73, 95])
def test_linucb_chooses_as_ridge_regressions_solved_afresh_do(width):
    learner, rng = bandits.make("linucb", arms=6, ridge=0.5), np.random.default_rng(0)
    matrices, targets = np.tile(0.5 * np.eye(width + 1), (6, 1, 1)), np.zeros((6, width + 1))
    for turn in range(150):
        context = (rng.normal(size=width) * (rng.random(width) < rng.random())).astype(np.float32)
        x, arm, reward = np.append(1.0, context), learner.select(context), rng.random()
        noise = math.sqrt((learner.squares + 1) / (learner.turns - learner.tried + 1))
        gains = np.linalg.solve(matrices, x)
        assert arm == (turn if turn < 6 else np.argmax((gains * targets).sum(axis=1) + noise * np.sqrt(gains @ x)))
        learner.update(arm, reward)
        matrices[arm] += np.outer(x, x)
        targets[arm] += reward * x


def test_memcon_credits_the_last_choices_most():
    learner = bandits.make("memcon", arms=3)
    for arm in (0, 1, 2):
        learner.update(arm, 1.0)
    learner.end_episode()
    assert learner.q[0, :3] == pytest.approx([0.15 * 0.81, 0.15 * 0.9, 0.15])


class Spy:
    def __init__(self, arm_count, seed):
        self.arm_count, self.seed, self.selects, self.updates = arm_count, seed, 0, []

    def select(self, context=None):
        self.selects += 1
        return self.arm_count - 1

    def update(self, arm, reward):
        self.updates.append((arm, reward))


@pytest.fixture
def spy(monkeypatch):
    monkeypatch.setattr(bandits, "Spy", Spy, raising=False)
    return "bearsword.bandits:Spy"


def test_hold_gives_one_select_and_one_mean_reward_a_block(spy):
    learner, rewards = bandits.make(spy, hold=4), iter(range(100))
    assert play(learner, 9, lambda arm: next(rewards)) == [11] * 9
    assert (learner.parts[0].selects, learner.parts[0].updates) == (3, [(11, 1.5), (11, 5.5)])


def test_factored_arms_have_a_learner_each_with_its_own_seed(spy):
    learner = bandits.make(spy, arm_set="factored")
    assert play(learner, 1, lambda arm: 1.0) == [11]
    assert [part.updates for part in learner.parts] == [[(3, 1.0)], [(2, 1.0)]]
    assert learner.parts[0].seed != learner.parts[1].seed


def test_schedules_fire_as_they_say():
    assert play(bandits.make("periods", read=3, write=3), 6) == [3, 0, 2, 3, 0, 2]
    arms = np.array(play(bandits.make("rates", read=0.4, write=0.3), 5000))
    assert set(arms) == {0, 2, 3, 5}
    assert [(arms >= 3).mean(), (arms % 3 > 0).mean()] == pytest.approx([0.4, 0.3], abs=0.02)


@pytest.mark.parametrize("arm_set", ["rates", "periods"])
def test_a_learner_over_schedules_finds_the_one_that_never_acts(arm_set):
    learner = bandits.make("thompson", arm_set=arm_set, hold=20)
    assert play(learner, 10_000, lambda arm: -float(arm > 0))[-2000:].count(0) > 1950


@pytest.mark.parametrize("kind", LEARNING)
def test_a_saved_learner_starts_where_it_left_off(tmp_path, kind):
    learner = bandits.make(kind, arms=4)
    play(learner, 2000)
    bandits.save(learner, tmp_path / "saved.json")
    assert json.loads((tmp_path / "saved.json").read_text())["training_turns"] == 2000
    frozen = bandits.load(tmp_path / "saved.json", arms=4, frozen=True)
    assert play(frozen, 4000, lambda arm: float(arm == 0))[-200:].count(2) > 170
    assert play(bandits.load(tmp_path / "saved.json", arms=4), 50).count(2) > 35


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda saved: saved.update(version=4), "version"),
        (lambda saved: saved.update(kind="os:system"), "no built-in"),
        (lambda saved: saved["parts"][0].update(arms=5), "trained on 5 arms"),
        (lambda saved: saved["parts"][0]["state"].pop("mean"), "needs the fields"),
        (lambda saved: saved["parts"][0]["state"].update(mean=[0] * 999), "fit the shape"),
        (lambda saved: saved["parts"][0]["state"].update(mean=[None]), "not finite"),
    ],
)
def test_a_damaged_saved_learner_is_refused(tmp_path, change, cause):
    path = tmp_path / "saved.json"
    bandits.save(bandits.make("ucb1"), path)
    saved = json.loads(path.read_text())
    change(saved)
    path.write_text(json.dumps(saved))
    with pytest.raises(UserError, match=cause):
        bandits.load(path, arms=12)


@pytest.mark.parametrize(
    ("kind", "keys", "cause"),
    [
        ("thomson", {}, "'thompson'"),
        ("exp3", {"gama": 0.1}, "'gamma'"),
        ("fixed", {"arm": 12}, "0 to 11"),
        ("ucb1", {"arms": 0}, "1 to 256"),
        ("ucb1", {"low": 1, "high": 0}, "below"),
        ("ucb1", {"arms": 5, "arm_set": "rates"}, "12 memory arms"),
        ("ppo", {}, "warm_start"),
        ("PPO", {}, "warm_start"),
    ],
)
def test_bad_settings_name_their_cause(kind, keys, cause):
    with pytest.raises(UserError, match=cause):
        bandits.make(kind, **keys)


@pytest.mark.filterwarnings("ignore:overflow")  # Outside a kernel, NumPy warns of the wrap-around that is meant.
def test_random_streams_have_the_right_distributions():
    stream = new_stream(0, Purpose.LEARNER)
    assert stats.kstest([normal(stream) for _ in range(5000)], "norm").pvalue > 0.01
    assert stats.kstest([gamma(stream, 2.5) for _ in range(5000)], stats.gamma(2.5).cdf).pvalue > 0.01
