"""Several selects before their updates."""

import copy
import math
import pickle
from collections import Counter

import numpy as np
import pytest

from bearsword import bandits
from bearsword.bandits import pending
from bearsword.bandits.registry import kind_named
from bearsword.tasks.maze.features import Feature

FIRST_TRY_EACH_ARM = [
    "epsilon-greedy",
    "ucb1",
    "kl-ucb",
    "thompson",
    "linucb",
    "lin-thompson",
    "memcon",
    "default",
    "discovery",
]


def learned(learner):
    return np.concatenate([np.zeros(1), *(learner.state[name].ravel() for name in learner.kind.learned)])


# What `default` learns depends on the order of its own selects. test_default.py covers it.
@pytest.mark.parametrize("kind", [kind for kind in bandits.KINDS if kind != "default"])
@pytest.mark.parametrize("named", [False, True], ids=["oldest first", "named, in any order"])
def test_a_late_reward_teaches_what_a_prompt_one_would(make_any, contexts, kind, named):
    late, prompt, random = make_any(kind), make_any(kind), np.random.default_rng(0)
    turns = [(late.select(context), random.random(), context) for context in contexts[:30]]
    prompt.state["stream"] = late.state["stream"]  # thompson-beta draws as it updates.
    for arm, reward, context in [turns[index] for index in random.permutation(30)] if named else turns:
        late.update(arm, reward, context if named else None)
        if prompt.kind.contextual:
            prompt.select(context)
        prompt.update(arm, reward)
    late.end_episode()
    prompt.end_episode()
    assert (late.updates, late.waits, late.waiting.any(), len(late.pending())) == (30, 0, False, 0)
    if kind == "exp3":  # Each reward is weighed by the chance that its arm had when it was drawn.
        gains = np.bincount([arm for arm, _, _ in turns], [reward for _, reward, _ in turns], 12)
        assert late.share == pytest.approx(np.exp(0.05 * gains) / np.exp(0.05 * gains).sum())
    else:
        assert np.array_equal(learned(late), learned(prompt))


@pytest.mark.parametrize("kind", FIRST_TRY_EACH_ARM)
def test_callers_get_the_arms_in_turn_until_each_has_a_reward(kind):
    learner = bandits.make(kind, arms=4)
    assert [learner.select() for _ in range(8)] == [0, 1, 2, 3] * 2
    for arm in (0, 1, 2):
        learner.update(arm, 1.0)
    assert [learner.select() for _ in range(4)] == [0, 1, 2, 3]


@pytest.mark.parametrize("kind", ["ucb1", "kl-ucb"])
def test_a_bound_narrows_with_the_selects_that_wait(kind):
    learner = bandits.make(kind, arms=4)
    for _ in range(4):
        learner.update(learner.select(), 0.5)
    assert min(np.bincount([learner.select() for _ in range(40)], minlength=4)) >= 9


@pytest.mark.parametrize("keys", [{}, {"hold": 2}, {"arm_set": "factored"}])
@pytest.mark.parametrize("kind", ["linucb", "lin-thompson"])
def test_contexts_are_learned_from_batches_even_in_a_reused_array(kind, keys):
    learner, random, context = bandits.make(kind, arms=(2, 2), **keys), np.random.default_rng(0), np.zeros(1, "f4")
    right = []
    for _ in range(40):
        batch = []
        for side in random.integers(2, size=10).repeat(2):
            context[0] = side
            batch.append((learner.select(context), 3 * side))
        for arm, best in batch:
            learner.update(arm, float(arm == best))
            right.append(arm == best)
    assert np.mean(right[-200:]) > 0.9


@pytest.mark.parametrize("order", [1, -1])
def test_discovery_pairs_a_late_reward_with_its_rule_and_with_what_came_of_its_turn(contexts, order):
    learner, turns, rules = bandits.make("discovery"), [], []
    for context in contexts[:200]:
        turns.append((learner.select(context), 2.0 - context[Feature.BEEN_HERE], context))
        rules.append(learner.trial["rule"])
    for turn in turns[::order]:
        learner.update(*turn)
    learner.select(contexts[200])
    size = len(learner.totals["turns"])
    assert len(set(rules)) > 1
    assert learner.totals["reward"] == pytest.approx(np.bincount(rules, [turn[1] for turn in turns], size))
    assert learner.totals["found"] == pytest.approx(np.bincount(rules, 1 - contexts[1:201, Feature.BEEN_HERE], size))


@pytest.mark.parametrize("keys", [{}, {"arm_set": "factored"}])
def test_an_episode_ends_with_its_last_reward(keys):
    late, prompt = (bandits.make("memcon", **keys) for _ in range(2))
    arms = [late.select() for _ in range(3)]
    late.end_episode()
    for arm in arms:
        late.update(arm, 1.0)
        prompt.update(arm, 1.0)
    prompt.end_episode()
    late, prompt = (getattr(learner, "parts", [learner])[0] for learner in (late, prompt))
    assert late.q.any()
    assert np.array_equal(late.q, prompt.q)


class InTurn:
    def __init__(self, arm_count, seed):
        self.arms, self.updates = iter(range(1, arm_count)), []

    def select(self, context=None):
        return next(self.arms)

    def update(self, arm, reward, context=None):
        self.updates.append((arm, reward, *context))


@pytest.fixture
def in_turn(monkeypatch):
    monkeypatch.setattr(bandits, "InTurn", InTurn, raising=False)
    return "bearsword.bandits:InTurn"


@pytest.mark.parametrize("arm_set", ["joint", "periods"])
def test_each_block_gets_the_mean_of_its_own_rewards(in_turn, arm_set):
    learner = bandits.make(in_turn, hold=4, arm_set=arm_set)
    arms = [learner.select([turn]) for turn in range(12)]
    for turn in np.random.default_rng(0).permutation(12):
        learner.update(arms[turn], turn, context=[turn])
    assert sorted(learner.parts[0].updates) == [(1, 1.5, 0), (2, 5.5, 4), (3, 9.5, 8)]
    with pytest.raises(ValueError, match="No select of arm 0 with this context"):
        learner.update(0, 1.0, context=[99])


def test_a_schedule_goes_on_while_rewards_wait():
    late, prompt = (bandits.make("fixed", arm=4, arm_set="periods", hold=50) for _ in range(2))
    for _ in range(20):
        arm = prompt.select()
        prompt.update(arm, 0.0)
        assert late.select() == arm


def test_a_block_that_lost_a_reward_gets_the_mean_of_the_rest(in_turn, monkeypatch):
    monkeypatch.setattr(pending, "MAX_PENDING", 2)
    learner = bandits.make(in_turn, hold=3)
    for turn in range(6):
        arm = learner.select([turn])
        if turn in (1, 2):
            learner.update(arm, turn, context=[turn])
    assert learner.parts[0].updates == [(1, 1.5, 0)]


@pytest.mark.parametrize("kind", bandits.KINDS)
@pytest.mark.parametrize("hold", [1, 2])
def test_what_waits_is_bounded(make_any, contexts, monkeypatch, kind, hold):
    monkeypatch.setattr(pending, "MAX_PENDING", 20)
    learner, sizes = make_any(kind, hold=1 if kind_named(kind).needs_search else hold), []
    for half in np.split(contexts[:200], 2):
        for context in half:
            learner.select(context)
        sizes.append(len(pickle.dumps(learner)))
    assert sizes[1] < sizes[0] + 200
    twin = copy.deepcopy(learner)
    assert twin.select(contexts[0]) == learner.select(contexts[0])


def test_once_rewards_have_gone_missing_the_newest_select_is_credited(monkeypatch):
    monkeypatch.setattr(pending, "MAX_PENDING", 20)
    learner, right = bandits.make("linucb", arms=2), Counter()
    for turn, side in enumerate(np.random.default_rng(0).integers(2, size=1000)):
        arm = learner.select([side])
        if turn % 2:
            learner.update(arm, float(arm == side))
        right[turn // 200] += arm == side
    assert right[4] > 190


def test_a_named_context_needs_no_select_and_is_checked():
    learner = bandits.make("linucb", arms=2)
    for side in [0, 1] * 20:
        for arm in (0, 1):
            learner.update(arm, float(arm == side), context=[side])
    assert [learner.select([side]) for side in (0, 1)] == [0, 1]
    for context in ([math.nan], [0, 1]):
        with pytest.raises(ValueError, match="context"):
            learner.update(0, 1.0, context=context)
    assert learner.updates == 80
