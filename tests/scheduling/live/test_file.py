"""A Scheduler's file: restarts, other processes, kills, and the log."""

import multiprocessing
import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from bearsword import Scheduler, bandits
from bearsword.memory.store import NoteStore
from bearsword.scheduling.live import learners
from bearsword.scheduling.live.file_store import FileStore
from bearsword.scheduling.live.log import open_log
from bearsword.support.errors import UserError
from tests.postgres.server import query


def logged(path, now=1000):
    with open_log(path, now) as log:
        return list(log.conversations()), list(log.decisions())


def taught(location, folder=None):
    """The rewards that a `ucb1` has had: how many, and their sum."""
    with Scheduler(location) as scheduler:
        scheduler.save(saved := (folder or location.parent) / "learned.json")
    learner = bandits.load(saved)
    return learner.count.sum(), round(learner.count @ learner.mean, 3)


def play(next_scheduler, clock, turns=240):
    """Interleaved conversations, whose rewards come late, out of order, or never."""
    rng, waiting, arms, clock.now = random.Random(0), [], [], 1000.0
    for turn in range(turns):
        clock.now += 1
        name, asks = rng.randrange(6), rng.random() < 0.4
        decision = next_scheduler().decide(name, f"Tea {turn % 7}{'?' * asks}", {f"own {turn // 100}": asks})
        read = [f"n{rng.randrange(turn + 1)}" for _ in range(decision.reads)]
        next_scheduler().done(decision.id, read, [f"n{turn}"] * (decision.write > 0))
        waiting.append((decision.id, asks * (decision.reads > 0)))
        arms.append(decision.arm)
        while waiting and rng.random() < 0.45:
            next_scheduler().reward(*waiting.pop(rng.randrange(len(waiting))))
        if rng.random() < 0.05:
            next_scheduler().end(name, rng.choice([None, 1.0]))
    return arms


@pytest.mark.parametrize(
    "learner", ["default", "linucb", pytest.param({"kind": "thompson", "hold": 3}, marks=pytest.mark.slow)]
)
def test_many_processes_and_restarts_decide_as_one_scheduler_in_memory(learner, on_file, clock, monkeypatch):
    monkeypatch.setattr(learners, "SNAPSHOT_CALLS", 70)
    monkeypatch.setattr(learners, "_BYTES_A_CALL", 10**9)
    keys = {"baseline": "rates", "share": 0.8, "seed": 3, "op_cost": 0, "summary_cost": 0.1}
    alone, others, rng = Scheduler(None, learner, clock=clock, **keys), [on_file(learner, **keys)], random.Random(1)

    def any_of_them():
        if rng.random() < 0.01:
            others.append(on_file())
        return others[0] if rng.random() < 0.005 else rng.choice(others[-2:])

    assert play(any_of_them, clock) == play(lambda: alone, clock)
    assert len(others) > 3


def test_a_class_is_rebuilt_from_its_calls_and_never_named_by_the_file(shared, recorder):
    decision = shared(recorder, op_cost=0).decide("a")
    shared(recorder).reward(decision.id, 3)
    shared(recorder)
    assert (len(recorder.seen), recorder.paid) == (1, [3])
    with pytest.raises(UserError, match="Give that class as learner="):
        shared()


def test_a_transaction_that_fails_leaves_the_learner_as_the_file_has_it(on_file, path, monkeypatch):
    scheduler = on_file("ucb1", op_cost=0)
    decision = scheduler.decide("a")

    def disk_full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch, pytest.raises(UserError, match="disk is full"):
        patch.setattr(FileStore, "commit", disk_full)
        scheduler.reward(decision.id, 5)
    assert scheduler.reward(decision.id, 2)
    scheduler.save(path.with_name("own.json"))
    assert bandits.load(path.with_name("own.json")).mean[0] == 2 and taught(path) == (1, 2)


def test_a_learner_that_overflows_leaves_a_file_that_opens(on_file, monkeypatch, caplog):
    monkeypatch.setattr(learners, "SNAPSHOT_CALLS", 50)
    monkeypatch.setattr(learners, "_BYTES_A_CALL", 10**9)
    scheduler = on_file("linucb")
    for turn in range(200):
        scheduler.reward(scheduler.decide("a", features={"time": 1.7e12 + turn * 1e10, "size": 1e9}).id, 1e9)
    assert "overflowed" in caplog.text and on_file().decide("a").id.endswith("-201")


def test_settings_stay_and_only_some_may_change(shared, location):
    first = shared("fixed", baseline="flush", share=0, context=5, max_ops=1)
    first.decide("early")
    assert shared().settings == first.settings
    assert shared(share=1, max_ops=None).settings.max_ops is None
    assert [first.decide(name).side for name in ("early", "late")] == ["baseline", "learner"]
    assert [one.share for one in logged(location)[0]] == [0, 1]
    for change in ({"context": 6}, {"learner": "uniform"}, {"baseline": "each-turn"}, {"seed": 1}):
        with pytest.raises(UserError, match=f"was started with {next(iter(change))}"):
            shared(**change)


def test_the_file_holds_no_text_name_or_note_id(on_file, path):
    scheduler = on_file()
    decision = scheduler.decide("ann@example.org", "My passphrase is swordfish")
    scheduler.done(decision.id, read=["Ann's diagnosis"], wrote=["Ann's address"])
    scheduler.end("ann@example.org", 1)
    content = b"".join(file.read_bytes() for file in path.parent.iterdir())
    assert not [word for word in (b"ann@", b"passphrase", b"swordfish", b"diagnosis", b"address") if word in content]


def test_another_file_is_refused_and_left_as_it_was(tmp_path, path):
    (tmp_path / "text").write_text("A shopping list")
    NoteStore(tmp_path / "notes").close()
    Scheduler(path, "fixed").close()
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for file in [*before, tmp_path]:
        for opening in (Scheduler, logged):
            with pytest.raises(UserError, match="format 99" if file == path else "not a Scheduler's file"):
                opening(file)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_closed_scheduler_says_so(shared):
    with shared("fixed") as scheduler:
        decision = scheduler.decide("a")
    with pytest.raises(UserError, match="is closed"):
        scheduler.reward(decision.id, 1)


def test_the_log_shows_each_decision_and_conversation(shared, location, clock):
    scheduler = shared({"kind": "rates", "read": 0.25, "read_count": 2}, op_cost=0.5, default_reward=-1)
    made = [scheduler.decide("a", "Why?", {"failed": 2}), scheduler.decide("b")]
    clock.now += 100
    made.append(scheduler.decide("b"))
    scheduler.reward(made[0].id, 3)
    scheduler.end("a", 7)
    with open_log(location, now=4650) as log:
        scheduler.decide("unseen")
        decisions = list(log.decisions())
        assert (log.learner, log.baseline) == ("rates (read_count=2, read=0.25)", None)
        assert [(one.turns, one.ended, one.end_reward) for one in log.conversations()] == [(1, 1, 7), (2, 0, None)]
        shown = dict(zip(log.features, decisions[0].features, strict=True))
    assert (shown["failed"], shown["question_mark"]) == (2, 1)
    assert [(one.id, one.arm, one.reads, one.write) for one in decisions] == [(d.id, d.arm, *d[1:3]) for d in made]
    assert [(one.status, one.reward) for one in decisions] == [("rewarded", 3), ("defaulted", -1), ("waiting", None)]
    assert [one.cost for one in decisions] == [0.5 * (one.reads + bool(one.write)) for one in made]
    assert {one.read_chances for one in decisions} == {(0.75, 0, 0.25, 0)}


@pytest.mark.parametrize(
    ("keys", "chances"),
    [
        ({"learner": "each-turn"}, (0, 0, 0, 1)),
        ({"learner": "uniform"}, (0.25,) * 4),
        ({"learner": "uniform", "max_ops": 0}, (1, 0, 0, 0)),
        ({"learner": "uniform", "max_ops": 1}, (1, 0, 0, 0)),
        ({"learner": "uniform", "max_ops": 1, "lossy_writes": True}, None),
        ({"learner": {"kind": "uniform", "hold": 2}}, None),
    ],
)
def test_the_log_claims_only_the_chances_that_are_known(on_file, path, keys, chances):
    on_file(**keys).decide("a")
    assert logged(path)[1][0].read_chances == chances


def test_pruning_marks_the_conversations_that_it_cuts_and_frees_room(shared, location, clock):
    scheduler, sizes = shared("fixed", reward_wait=1), []
    for _ in range(3):
        for name in range(200):
            scheduler.done(scheduler.decide(name).id, wrote=[name])
            scheduler.end(name)
        scheduler.decide("long")
        clock.now += 100
        assert scheduler.prune(10) == 201
        sizes.append(*query(location, "SELECT (SELECT count(*) FROM notes) + count(*) FROM conversations")[0])
    scheduler.decide("long"), scheduler.decide("new")
    assert sizes == [1, 1, 1] and [(one.turns, one.whole) for one in logged(location)[0]] == [(4, False), (1, True)]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_children_of_a_fork_share_it(location, tmp_path):
    with Scheduler(location, "ucb1", op_cost=0) as scheduler:
        first = scheduler.decide("parent")

        def work():
            scheduler.reward(first.id, 1)
            for _ in range(50):
                scheduler.reward(scheduler.decide("shared").id, 1)

        children = [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
        for child in children:
            child.start()
        work()
    for child in children:
        child.join()
    assert taught(location, tmp_path) == (201, 201) and logged(location)[0][1].turns == 200


WORKER = """
import os, sys
from bearsword import Scheduler
from bearsword.scheduling.live import learners
learners.SNAPSHOT_CALLS = 50
os.write(1, b"ready\\n")
with Scheduler(sys.argv[1], "ucb1", op_cost=0) as scheduler:
    while True:
        decision = scheduler.decide("shared", "Hello")
        assert scheduler.reward(decision.id, 1) and not scheduler.reward(decision.id, 1)
        os.write(1, f"{decision.id}\\n".encode())
"""


@pytest.mark.parametrize("rounds", [1, pytest.param(6, marks=pytest.mark.slow)])
def test_after_kill_9_no_acknowledged_reward_is_lost_or_counted_twice(path, rounds):
    rng, acknowledged = random.Random(rounds), set()
    for round_ in range(rounds):
        workers = [subprocess.Popen([sys.executable, "-c", WORKER, path], stdout=subprocess.PIPE) for _ in range(2)]
        try:
            # The first of several rounds is killed while it makes the file.
            lines = 1 if rounds > 1 and not round_ else rng.randrange(30, 200)
            printed = [workers[0].stdout.readline() for _ in range(lines)]
            time.sleep(rng.random() / 50)
        finally:
            for worker in workers:
                worker.kill()
        printed += [line for worker in workers for line in worker.stdout]
        assert all(worker.communicate() and worker.returncode not in (0, 1) for worker in workers)
        acknowledged |= {line.decode().strip() for line in printed} - {"ready"}
    conversations, decisions = logged(path, now=0)
    rewarded = {one.id for one in decisions if one.status == "rewarded"}
    assert acknowledged and acknowledged <= rewarded and len(rewarded - acknowledged) <= 2 * rounds
    assert taught(path) == (len(rewarded), len(rewarded)) and conversations[0].turns == len(decisions)
