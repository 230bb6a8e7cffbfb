"""Each part of `default` against its equation in docs/default.md. Kernels run here as plain Python."""

import re
from ast import literal_eval
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from bearsword import bandits
from bearsword.bandits import kalman
from bearsword.bandits.default import credit, gate, hashing, plan_ucb, reward_model, scale
from bearsword.bandits.default.hyperparameters import HYPERPARAMETERS
from bearsword.bandits.default.learner import DECISION
from bearsword.bandits.default.plans import MOST_PLANS, WriteMode
from bearsword.bandits.default.reward_model import Prediction
from bearsword.bandits.informed import Outcome

pytestmark = pytest.mark.filterwarnings("ignore:overflow")  # Outside a kernel, NumPy warns of a stream's wrap-around.


class Fields:
    """A record as a kernel sees it."""

    def __init__(self, record):
        vars(self)["record"] = record

    def __getattr__(self, name):
        return Fields(self.record[name]) if self.record[name].dtype.names else self.record[name]

    def __setattr__(self, name, value):
        self.record[name] = value


def new(**hyperparameters):
    state = bandits.make("default").state
    for name, value in hyperparameters.items():
        state["hyper"][name] = value
    return Fields(state[0])


def decision_with(hashed, arm=0):
    decision = Fields(np.zeros(1, DECISION)[0])
    decision.hashed[: len(hashed)], decision.hashed_count, decision.word_value, decision.arm = (
        hashed,
        len(hashed),
        1,
        arm,
    )
    return decision


def conditioned(mean, covariance, seen, values, noises):
    gain = covariance[:, seen] @ np.linalg.inv(covariance[np.ix_(seen, seen)] + np.diag(noises))
    return mean + gain @ (values - mean[seen]), covariance - gain @ covariance[seen]


def gaussian(random, size):
    root = random.normal(size=(size, size)) / size
    return random.normal(size=size) / 10, root @ root.T


@pytest.mark.parametrize("seed", range(3))
def test_kalman_updates_in_any_order_give_the_conditional_gaussian(seed):
    random = np.random.default_rng(seed)
    (mean, covariance), seen, values, noises = (
        gaussian(random, 6),
        [4, 0, 4, 2],
        random.normal(size=4),
        random.random(4),
    )
    expected = conditioned(mean, covariance, seen, values, noises)
    for at in random.permutation(4):
        kalman.observe(mean, covariance, seen[at], values[at], noises[at], np.zeros(6))
    assert mean == pytest.approx(expected[0]) and covariance == pytest.approx(expected[1])


@pytest.mark.parametrize("reward", [0.0, 1.0])
def test_the_reward_model_takes_a_step_of_an_extended_kalman_filter(reward):
    """The Jacobian is numerical."""
    learner = new(shortfall_deviations=0, shortfall_means=0.15, prior_gap=1)
    learner.errors = 99, 0  # So that the dispersion is 1.
    hashed, start = [hashing.BIAS, 7, hashing.FIRST_WORD], np.array([[0.5, 0.6], [-0.2, 0.9], [0.0, 0.0]])
    learner.weights[hashed, :, reward_model.MEAN] = start
    variances = np.column_stack([HYPERPARAMETERS["logit_variances"], HYPERPARAMETERS["gap_variances"]])
    probit = 1 / np.sqrt(1 + np.pi / 8 * variances[:, 0].sum())

    def model(logit, gap):
        return 0.7 * expit(logit) + 0.3 * expit(logit - gap)

    logit, gap = probit * (start.sum(axis=0) + np.array([0, 1]))
    expected = model(logit, gap)
    # The gap is large, so the unread share says nothing of the logit.
    slopes = np.array([model(logit + 1e-7, gap + 1e-7) - expected, model(logit, gap + 1e-7) - expected]) / 1e-7
    jacobian, covariance = np.tile(slopes, 3), np.diag(variances.ravel())
    gain = covariance @ jacobian / (jacobian @ covariance @ jacobian + expected * (1 - expected))
    reward_model.update(learner, decision_with(hashed), WriteMode.MESSAGES, 3, reward)
    means, contractions = learner.weights[hashed].reshape(6, 2).T
    assert means == pytest.approx(start.ravel() + gain * (reward - expected), abs=1e-5)
    posterior = (np.eye(6) - np.outer(gain, jacobian)) @ covariance
    assert (1 - contractions) * variances.ravel() == pytest.approx(np.diag(posterior), abs=1e-5)


def drawn(learner, with_memory, without, keeps_recall=False):
    learner.range = 0, 1
    probabilities, prediction = np.zeros(4), Prediction(with_memory, without, without, 0, 0, 0)
    gate.draw_depth(learner, prediction, WriteMode.MESSAGES, probabilities, keeps_recall)
    return probabilities


@pytest.mark.parametrize(("gain", "turns"), [(0.5, 0), (0.5, 9999), (0.1, 99), (0.0, 99)])
def test_depths_are_drawn_by_inverse_gap_weighting(gain, turns):
    learner = new(gain_optimism=0, depth_optimism=0)
    learner.gated_turns = turns
    values = gain * np.array([0, 0.7, 0.88, 1]) - 0.02 * np.arange(4)
    expected = 1 / (8 + HYPERPARAMETERS["igw_rate"] * np.sqrt(turns + 1) * (values.max() - values))
    expected[values.argmax()] += 1 - expected.sum()
    assert drawn(learner, 0.3 + gain, 0.3) == pytest.approx(expected)


def test_to_keep_recall_it_skips_a_read_only_if_reads_gain_and_this_one_cannot():
    learner = new()
    assert drawn(learner, 0.01, 0.01, True)[3] > 0.9
    learner.expected_gains[WriteMode.MESSAGES, gate.GAIN] = 0.2
    assert drawn(learner, 0.01, 0.01, True)[0] > 0.7 and drawn(learner, 0.5, 0.5, True)[3] > 0.9


def test_the_next_plan_has_the_highest_bound_under_the_correlated_posterior():
    explored = 0
    for seed in range(12):
        random, learner = np.random.default_rng(seed), new(ucb_width=4)
        prior = learner.prior_mean, learner.prior_covariance = gaussian(random, MOST_PLANS)
        seen, turns, means = [1, 5, 6], random.integers(50, 500, 3), random.normal(size=3) / 10
        learner.plan_turns[seen], learner.plan_rewards[seen] = turns, means * turns
        learner.range, learner.differences, learner.blocks = (0, 1), (992, 96, 496), (7, 24)
        variation, noise = 0.1, 3 * 0.25
        own = np.eye(MOST_PLANS) * (HYPERPARAMETERS["own_deviation"] * variation) ** 2
        level = np.average(means - prior[0][seen], weights=turns)
        mean, covariance = conditioned(prior[0] + level, prior[1] + own + 1, seen, means, noise / turns)
        learner.trials, allowed = 10, random.random(MOST_PLANS) < 0.8
        values = np.where(allowed, mean, -np.inf)
        bounds = values + 4 * 10 / (10 + HYPERPARAMETERS["ucb_ramp"]) * np.sqrt(
            np.maximum(np.diag(covariance) - covariance[values.argmax()], 0)
        )
        assert plan_ucb.next_plan(learner, MOST_PLANS, allowed) == bounds.argmax()
        assert learner.plan_values == pytest.approx(mean)
        explored += bounds.argmax() != values.argmax()
    assert explored


@pytest.mark.parametrize("seed", range(5))
def test_the_range_runs_from_the_third_lowest_reward_to_the_third_highest(seed):
    learner, rewards = new(), np.random.default_rng(seed).standard_cauchy(200)
    for count, reward in enumerate(rewards, 1):
        clipped = scale.winsorised(learner, reward)[0]
        if count >= 5:
            low, high = np.sort(rewards[:count])[[2, -3]]
            assert learner.range.tolist() == [low, high] and clipped == np.clip(reward, low, high)


def test_a_rare_reward_counts_in_full_once_it_has_recurred():
    learner = new()
    assert np.nansum([scale.winsorised(learner, 30.0 * (turn % 100 == 99)) for turn in range(500)]) == 150


def test_a_burst_of_stray_rewards_is_forgotten_after_a_block_without_one():
    learner = bandits.make("default")
    for turn in range(2100):
        reward = -100.0 if 50 < turn < 55 else turn % 2
        learner.learn(bytes(DECISION.itemsize), Outcome(reward, reward, 0.0))
    assert learner.range.tolist() == [0, 1] and learner.plan_rewards[0] / learner.plan_turns[0] == pytest.approx(
        0.5, 0.02
    )


def test_a_gain_is_shared_by_rank_among_the_appends_and_a_picked_one_claims_more():
    learner, notes = new(picked_claim=3), [decision_with([5], arm=1), decision_with([6]), decision_with([7], arm=1)]
    credit.share_gain(learner, 11.0, notes)
    assert learner.feature_credit[5:8, credit.CREDIT] == pytest.approx([6, 0, 2])
    notes[2].picked = 1
    credit.share_gain(learner, 5.0, notes)
    assert learner.feature_credit[5:8, credit.CREDIT] == pytest.approx([8, 0, 4])


def test_the_docs_give_every_hyperparameter_with_its_value():
    page = (Path(__file__).parents[2] / "docs/default.md").read_text("utf-8").partition("## Hyperparameters")[2]
    rows = re.findall(r"^\| `(\w+)` \| (.+?) \|", page.partition("\n## ")[0], re.MULTILINE)
    assert {name: literal_eval(value) for name, value in rows} == HYPERPARAMETERS
