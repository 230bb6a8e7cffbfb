"""`default`, as a Scheduler teaches it."""

import json
from random import Random

import numpy as np
import pytest

from bearsword import Scheduler
from bearsword.tasks.conversation.scenario import ConversationScenario
from bearsword.tasks.conversation.suite import SUITE
from benchmarks.live_host import Assistant, settings_of


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))])
def test_its_first_500_turns_succeed_within_a_tenth_of_each_turns(seed):
    scenario, success = ConversationScenario.of(SUITE["conversation"]), {}
    for learner in ("default", "each-turn"):
        scheduler, user = Scheduler(None, learner, **settings_of(scenario)), Assistant(scenario, seed, 500)
        for _ in range(500):
            turn = user.take_turn(scheduler)
            scheduler.reward(turn.id, turn.success)
            success[learner] = success.get(learner, 0) + turn.success
    assert success["default"] >= 0.9 * success["each-turn"] > 10


def test_it_learns_from_shuffled_rewards_which_words_need_a_read(clock):
    """Turns that need no read get no reward at all."""
    scheduler, rng, waiting, read = (
        Scheduler(clock=clock, reward_wait=100, op_cost=0.05, default_reward=0),
        Random(0),
        [],
        [],
    )
    for turn in range(4000):
        clock.now += 1
        needs, name = rng.random() < 0.25, f"{turn // 200} {rng.randrange(5)}"
        decision = scheduler.decide(name, f"{'remind me of' if needs else 'tell us about'} topic {rng.randrange(50)}")
        waiting += [(decision.id, decision.reads > 0)] * needs
        if len(waiting) > 5:
            scheduler.reward(*waiting.pop(rng.randrange(3)))
        read.append((needs, decision.reads > 0))
    needed, did = np.array(read[-1000:]).T
    assert did[needed].mean() > 0.85 and did[~needed].mean() < 0.2


def test_a_conversations_reward_teaches_it_once_whenever_it_comes(anywhere, tmp_path):
    def learned(*end_rewards):
        scheduler = Scheduler() if end_rewards != (None, 1, 9) else anywhere()
        for _ in range(5):
            scheduler.decide("a", "Hello")
        for reward in end_rewards:
            scheduler.end("a", reward)
        scheduler.save(tmp_path / "learned.json")
        return json.loads((tmp_path / "learned.json").read_text())["parts"]

    assert learned(None, 1, 9) == learned(1) != learned(2)


def test_with_no_reward_ever_it_keeps_reading_and_saving(clock):
    scheduler, arms = Scheduler(clock=clock, reward_wait=1), set()
    for turn in range(1500):
        clock.now += 2
        arms.add(scheduler.decide(turn // 100, "Where do I live?").arm)
    assert arms == {10}
