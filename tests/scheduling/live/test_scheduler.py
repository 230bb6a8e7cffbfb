"""What a Scheduler does, wherever it keeps its state."""

import asyncio
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword import Scheduler, bandits
from bearsword.scheduling.live import memory_store
from bearsword.support.errors import UserError


def test_importing_the_package_does_not_load_the_scheduler():
    code = "import sys, bearsword; print({'numba', 'pydantic', 'sqlite3'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_rewards_count_once_in_any_order_and_less_their_prices(anywhere, recorder):
    scheduler = anywhere(recorder, op_cost=0.1, token_cost=0.5)
    first, second = scheduler.decide("a", "Hello"), scheduler.decide("b")
    assert (first.arm, first.reads, first.write, first.side) == (4, 1, 1, "learner")
    scheduler.done(second.id, tokens=200)
    scheduler.done(second.id, tokens=900)
    assert [scheduler.reward(one.id, paid) for one, paid in [(second, 2), (first, 1), (second, 9)]] == [1, 1, 0]
    assert recorder.paid == [1.7, 0.8]


def test_a_reward_that_never_comes_is_the_default_after_the_wait(anywhere, recorder, clock):
    scheduler = anywhere(recorder, op_cost=0, reward_wait=timedelta(minutes=1), default_reward=-1)
    scheduler.decide("a")
    clock.now += 30
    late = scheduler.decide("a")
    clock.now += 29
    in_time = scheduler.decide("a")
    assert recorder.paid == []
    clock.now += 2
    scheduler.decide("b")
    assert recorder.paid == [-1]
    clock.now += 30
    assert not scheduler.reward(late.id, 5) and scheduler.reward(in_time.id, 3)
    scheduler.decide("b")
    assert recorder.paid == [-1, -1, 3]


MISTAKES = {
    "not the id": lambda s, d: s.reward("nonsense", 1),
    "not the id of": lambda s, d: s.reward("0" + d.id, 1),
    "not the id of a": lambda s, d: s.reward(Scheduler(learner="fixed").decide("a").id, 1),
    "not the id of a decision": lambda s, d: s.done(d, read=[]),
    "finite number, not nan": lambda s, d: s.reward(d.id, math.nan),
    "finite number, not '1'": lambda s, d: s.reward(d.id, "1"),
    "finite number, not inf": lambda s, d: s.end("a", math.inf),
    "within ±1e": lambda s, d: s.reward(d.id, -1e30),
    "notes must be a whole": lambda s, d: s.decide("a", notes=np.arange(2)),
    "no conversation 'z'": lambda s, d: s.end("z", 1),
    "conversation's name": lambda s, d: s.decide(None),
    "1,000 characters": lambda s, d: s.decide("x" * 1001),
    "not a list": lambda s, d: s.decide("a", ["hello"]),
    "feature 'x'": lambda s, d: s.decide("a", features={"x": None}),
    "no built-in feature": lambda s, d: s.decide("a", features={"notes": 1}),
    "limit is 16": lambda s, d: s.decide("a", features={f"f{n}": 1 for n in range(17)}),
    "list of note ids": lambda s, d: s.done(d.id, wrote=["n1", "n2"], read="n1"),
    "limit of 1,000": lambda s, d: s.done(d.id, wrote=range(10**12)),
    "tokens must be 0": lambda s, d: s.done(d.id, tokens=-1),
}


def test_a_mistake_is_named_and_changes_nothing(anywhere, recorder):
    scheduler = anywhere(recorder, op_cost=0)
    decision = scheduler.decide("a")
    for message, mistake in MISTAKES.items():
        with pytest.raises(UserError, match=message):
            mistake(scheduler, decision)
    assert scheduler.reward(decision.id, 1) and scheduler.decide("a").id != decision.id
    assert recorder.paid == [1] and [seen["notes"] * 32 for seen in recorder.seen] == [0, 1]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"learner": "thomson"}, "Did you mean 'thompson'"),
        ({"learner": 3}, "learner is a kind"),
        ({"opcost": 1}, "Did you mean 'op_cost'"),
        ({"share": 0.1}, "needs a baseline"),
        ({"share": 10, "baseline": "flush"}, "share"),
        ({"baseline": {"kind": "fixed", "arm": 12}}, "arms are 0 to 11"),
        ({"features": ["a", "a"]}, "twice"),
    ],
)
def test_a_bad_setting_is_named_and_leaves_no_file(path, keys, message):
    with pytest.raises(UserError, match=message):
        Scheduler(path, **keys)
    assert not path.exists()


def test_each_conversation_has_its_own_memory_state(anywhere, recorder):
    recorder.arm = 0
    scheduler = anywhere(recorder, context=8, lossy_writes=True)
    for name in "abaa":
        decision = scheduler.decide(name)
    scheduler.done(decision.id, wrote=["x", "y"], exchanges=3)
    scheduler.decide("a")
    scheduler.cleared("a")
    scheduler.cleared("unheard of")
    scheduler.decide("a")
    assert scheduler.end("a") and not scheduler.end("a") and not scheduler.end("unheard of")
    scheduler.decide("a")
    scheduler.decide("b", notes=7)
    assert [seen["unsaved"] * 8 for seen in recorder.seen] == [1, 1, 2, 3, 6, 1, 1, 2]
    assert [seen["notes"] * 32 for seen in recorder.seen] == [0, 0, 0, 0, 2, 2, 0, 7]


def test_a_period_counts_each_conversations_own_turns(anywhere):
    scheduler = anywhere({"kind": "periods", "read": 0, "write": 2}, lossy_writes=True)
    writes = [[scheduler.decide(name).write for name in "ab"] for _ in range(6)]
    assert np.count_nonzero(writes, axis=0).tolist() == [3, 3]


def test_features_keep_their_places(anywhere, recorder):
    scheduler = anywhere(recorder, features=["failed"])
    scheduler.decide(uuid4(), "Why?", {"new": 2, "failed": True})
    scheduler.decide(np.int64(7), None, {"later": 3})
    shown = [[seen[name] for name in ("question_mark", "failed", "own_1", "own_2")] for seen in recorder.seen]
    assert shown == [[1, 1, 2, 0], [0, 0, 0, 3]]


def test_a_plain_learner_is_paid_the_end_reward_for_each_decision_that_waits(anywhere, recorder, clock):
    scheduler = anywhere(recorder, op_cost=0)
    decisions = [scheduler.decide(name) for name in "abaa"]
    scheduler.reward(decisions[2].id, 1)
    assert scheduler.end("a") and scheduler.end("a", 5) and not scheduler.end("a", 6)
    clock.now += 4000
    scheduler.decide("c")
    assert recorder.paid == [1, 5, 5]


def test_the_share_splits_whole_conversations(anywhere):
    scheduler = anywhere("fixed", baseline="each-turn", share=0.1)
    rounds = [[scheduler.decide(name) for name in range(400)] for _ in range(2)]
    assert [one.side for one in rounds[0]] == [one.side for one in rounds[1]]
    assert {(one.side, one.arm) for one in rounds[0]} == {("learner", 1), ("baseline", 10)}
    assert 25 <= sum(one.side == "learner" for one in rounds[0]) <= 55


def test_at_a_share_of_0_the_baseline_makes_every_decision_uncapped(anywhere):
    scheduler = anywhere(baseline="each-turn", share=0, max_ops=0)
    assert {scheduler.decide(name % 20, "Hello").arm for name in range(60)} == {10}


@settings(max_examples=25)
@given(st.floats(0, 5), st.booleans(), st.sampled_from(["uniform", "each-turn", "default"]))
def test_no_conversation_ever_passes_the_cap(max_ops, one_search, learner):
    scheduler, used = Scheduler(learner=learner, max_ops=max_ops, one_search=one_search, lossy_writes=True), [0, 0]
    for turn in range(80):
        decision = scheduler.decide(turn % 2, "Where?")
        scheduler.reward(decision.id, decision.reads)
        used[turn % 2] += min(decision.reads, 1 if one_search else 3) + (decision.write > 0)
        assert used[turn % 2] <= max_ops * (turn // 2 + 1) + 1e-6


def test_a_tight_cap_is_spent_on_both_reads_and_writes():
    scheduler = Scheduler(learner="each-turn", max_ops=0.5, one_search=True, lossy_writes=True)
    assert [scheduler.decide("a").arm for _ in range(8)] == [0, 1, 0, 9, 0, 1, 0, 9]


def test_threads_and_tasks_lose_no_reward(anywhere, tmp_path):
    scheduler = anywhere("ucb1")

    async def converse(name):
        for _ in range(10):
            decision = scheduler.decide(name, "Hello")
            await asyncio.sleep(0)
            assert scheduler.reward(decision.id, 1)

    async def several(thread):
        await asyncio.gather(*(converse(f"{thread} {task}") for task in range(5)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda thread: asyncio.run(several(thread)), range(4)))
    scheduler.save(tmp_path / "learned.json")
    assert bandits.load(tmp_path / "learned.json").count.sum() == 200


def test_pruning_spares_what_waits_and_the_counters(anywhere, recorder, clock):
    scheduler = anywhere(recorder, op_cost=0, reward_wait=100, default_reward=0)
    old = [scheduler.decide(name) for name in "abc"]
    scheduler.reward(old[0].id, 1)
    clock.now += 50
    assert scheduler.prune(10) == 1
    clock.now += 60
    assert scheduler.prune(timedelta(days=1)) == 0 and scheduler.prune(10) == 2
    assert recorder.paid == [1, 0, 0] and not scheduler.reward(old[1].id, 1)
    assert scheduler.decide("a").id not in {one.id for one in old}
    assert scheduler.prune(10, idle=True) == 0
    scheduler.decide("b")
    assert [seen["notes"] * 32 for seen in recorder.seen[-2:]] == [1, 0]


def test_in_memory_the_oldest_is_given_its_default_and_forgotten(recorder, monkeypatch):
    for limit in ("MAX_CONVERSATIONS", "MAX_DECISIONS", "MAX_NOTES"):
        monkeypatch.setattr(memory_store, limit, 10)
    scheduler = Scheduler(learner=recorder, op_cost=0, default_reward=2)
    decisions = [scheduler.decide(name) for name in range(100)]
    for decision in decisions:
        scheduler.done(decision.id, wrote=[decision.id, decision.id + "b"])
    assert recorder.paid == [2] * 90
    assert [scheduler.reward(one.id, 1) for one in decisions] == [False] * 90 + [True] * 10
    assert max(len(kept) for kept in vars(scheduler._store).values() if isinstance(kept, dict)) <= 20
