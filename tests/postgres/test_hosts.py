"""What is particular to many hosts: round trips, locks, learning through one worker, outages, and moving a file."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event

import pytest

pytest.importorskip("psycopg")

import bearsword
from bearsword import Scheduler, bandits
from bearsword.experiments.evaluation.export import export_csv
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.moving import move_to_database
from bearsword.integrations.outbox import courier, errands
from bearsword.integrations.outbox import postgres as outbox
from bearsword.scheduling.live.log import open_log
from bearsword.scheduling.live.postgres import learners, learning
from bearsword.support.errors import DatabaseError, UserError
from bearsword.support.postgres import database, pool
from tests.integrations.conftest import no_courier_outlives_its_test, shelf  # noqa: F401
from tests.integrations.doubles import assistant, eventually, on_disk, say, user
from tests.postgres.relay import Relay
from tests.postgres.server import PASSWORD, sql
from tests.scheduling.live.conftest import clock, recorder  # noqa: F401

# ruff: noqa: F811

STORED = Path(__file__).parents[1] / "stored"
TOOL = {"role": "tool", "content": "Done"}


@pytest.fixture
def relay(server):
    with Relay(server.port) as made:
        yield made


@pytest.fixture
def scheduler(url, server, relay):
    """Each has its own connections, through the relay, and its own copy of the learner, as a process has."""
    with ExitStack() as stack:
        relayed = url.replace(f":{server.port}/", f":{relay.port}/")
        yield lambda learner=None, **keys: stack.enter_context(Scheduler(relayed, learner, one_search=True, **keys))
        relay.is_cut = False


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 1.0)
    monkeypatch.setattr(pool, "RETRY", 0.01)


@pytest.fixture
def quiet(monkeypatch):
    """Nothing runs in the background."""
    monkeypatch.setattr(learners, "_keep_up", lambda _: None)
    monkeypatch.setattr(courier.Courier, "_make_round", lambda _: None)


def learned(scheduler, folder):
    scheduler.save(folder / "learned.json")
    return bandits.load(folder / "learned.json")


@pytest.mark.parametrize("learner", ["default", "flush"])
def test_a_turn_waits_for_two_round_trips(scheduler, relay, shelf, quiet, monkeypatch, learner, caplog):
    shelf.notes["ann"] = [f"Ingrid keeps bees in hive {number}" for number in range(40)]
    workers, put_off = [ScheduledMemory(shelf, scheduler(learner), summarise=lambda said: "Fact") for _ in "ab"], []
    monkeypatch.setattr(errands.Errands, "add", lambda _, user, id, errand, patience: put_off.append(errand))
    first = [user("Who keeps bees?")]
    second = [*first, assistant("Ingrid keeps bees."), user("Which hive?"), user("And where?")]
    compacted = [user("Which hive?"), assistant("Seven."), user("Are there bees?")]
    for worker, prompt, conversation in [
        (0, first, 1),
        (1, first, 1),  # A retry on another host.
        (1, second, 1),
        (0, [*second, TOOL], 1),
        (0, [*second, assistant("There."), user("Bees!")], 1),
        (0, compacted, 1),
        (1, first, 2),  # With the last conversation still pending.
        (1, second, 3),  # A copy of another.
    ]:
        before = relay.round_trips
        turn = workers[worker].turn(prompt, user="ann", conversation=conversation)
        assert relay.round_trips - before == 2 and turn.notes and turn.side == "learner"
        while put_off:
            put_off.pop()()
        assert workers[worker].flush()
    assert not caplog.records


def test_a_decision_takes_two_round_trips_and_waits_for_no_lock_but_its_conversations(
    scheduler, relay, quiet, impatient
):
    worker, other = scheduler(), scheduler()
    with other.database.transaction() as held:
        held.run("SELECT * FROM learning, scheduler FOR UPDATE")
        other.decide("busy")
        held.send()
        before = relay.round_trips
        assert worker.decide("free").side == "learner" and relay.round_trips - before == 2
        assert worker.decide("busy").side == "fallback" and not worker.database.is_down


def test_workers_at_once_count_each_turn_and_each_reward_once(scheduler, url, tmp_path):
    workers = [scheduler("ucb1", op_cost=0) for _ in range(3)]
    with ThreadPoolExecutor(6) as threads:
        ids = list(threads.map(lambda turn: workers[turn % 3].decide(turn % 2).id, range(60)))
        counted = list(threads.map(lambda turn: workers[turn % 3].reward(ids[turn // 3], 1), range(180)))
    assert sum(counted) == len(set(ids)) == learned(workers[0], tmp_path).count.sum() == 60
    with open_log(url) as log:
        assert [one.turns for one in log.conversations()] == [30, 30]


@pytest.mark.parametrize(
    "learner", ["thompson", {"kind": "exp3", "gamma": 0.3}, "linucb", {"kind": "ucb1", "arm_set": "factored"}], ids=str
)
@pytest.mark.slow
def test_a_worker_that_is_never_rewarded_comes_to_play_what_another_has_learned(scheduler, learner, caplog):
    teacher, pupil = (scheduler(learner, op_cost=0, lossy_writes=True) for _ in "ab")
    for turn in range(600):
        teacher.reward((decision := teacher.decide(turn)).id, float(decision.arm == 7))

    def plays_it():
        pupil.decide("wakes it")
        time.sleep(0.2)
        return [pupil.decide(turn).arm for turn in range(10)].count(7) >= 5

    assert eventually(plays_it) and not caplog.records


def test_workers_draw_their_own_random_numbers(scheduler):
    first, second = ([worker.decide(turn).arm for turn in range(20)] for worker in (scheduler("uniform"), scheduler()))
    assert first != second


def test_every_worker_repeats_the_others_calls_to_a_class_once(scheduler, quiet):
    class Counter:
        def __init__(self, arms, seed):
            self.paid = []
            made.append(self)

        def select(self, context):
            return 4

        def update(self, arm, reward):
            self.paid.append(reward)

    made, workers = [], []
    for _ in "ab":
        workers.append((scheduler(Counter, op_cost=0), made[-1]))
    for reward in range(4):
        workers[reward % 2][0].reward(workers[0][0].decide("a").id, reward)
    for worker, copy in workers * 2:
        worker._learners.make_round(at_once=True)
        assert sorted(copy.paid) == [0, 1, 2, 3]


def test_a_round_that_fails_loses_no_event_and_one_bad_event_stops_no_learning(
    scheduler, url, quiet, monkeypatch, tmp_path
):
    worker = scheduler("ucb1")
    worker.reward(worker.decide("a").id, 1)
    sql(url, "INSERT INTO events (kind, side, state) VALUES (1, 9, '')")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(learning, "put_snapshots", lambda *_: 1 / 0)
        worker._learners.make_round(at_once=True)
    assert learned(worker, tmp_path).count.sum() == 1 and sql(url, "SELECT * FROM events") == []


def test_overdue_decisions_are_settled_in_the_background(scheduler, recorder, clock):
    worker = scheduler(recorder, op_cost=0, default_reward=2, reward_wait=10, clock=clock)
    for turn in range(120):
        worker.decide(turn)
    clock.now += 11
    worker.decide("later")
    assert eventually(lambda: recorder.paid == [2] * 120)


def test_cut_off_a_scheduler_answers_as_each_turn_and_counts_nothing(scheduler, relay, impatient):
    earlier = (worker := scheduler("fixed")).decide("a")
    relay.is_cut = True
    decision = worker.decide("a")
    assert decision[1:] == (3, 1, 10, "fallback", 10)
    for id in (decision.id, earlier.id):
        assert len(worker.pick(id, ((number, "Tea") for number in range(30)))) == 10
        assert worker.done(id, [1], [2]) is None and not worker.reward(id, 1) and not worker.replied(id, "Tea", [])
    with pytest.raises(DatabaseError):
        worker.pause()
    relay.is_cut = False
    assert eventually(lambda: not worker.database.is_down)
    assert worker.reward(earlier.id, 1) and not worker.reward(decision.id, 1)


def test_an_id_whose_decision_a_restore_has_undone_is_not_credited_to_another(scheduler, url):
    lost = (worker := scheduler("fixed")).decide("ann").id
    sql(url, "DELETE FROM decisions; DELETE FROM conversations; ALTER SEQUENCE numbers RESTART")
    other = worker.decide("bob").id
    assert lost.endswith("-1") and other.endswith("-1") and not worker.reward(lost, 1) and worker.reward(other, 1)


@pytest.mark.slow
@pytest.mark.parametrize("commit", ["got through", "was never sent"])
def test_a_message_is_saved_once_when_the_network_fails_on_its_turn(scheduler, relay, shelf, impatient, url, commit):
    with ScheduledMemory(shelf, scheduler("each-turn"), timeout=1) as memory:
        say(memory, history := [], "I keep bees.")
        history[-1:] = assistant("Where?"), user("In Leeds, bees.")
        relay.cuts_after, relay.is_cut = (b"In Leeds", False) if commit == "got through" else (None, True)
        for prompt in (history, history, [*history, TOOL]):
            turn = memory.turn(prompt, user="ann")
            assert (turn.id, turn.decision, turn.side, turn.notes[-1]) == (None, None, "fallback", "I keep bees.")
        assert len(shelf.texts()) == 2 and len(sql(url, "SELECT * FROM items")) == (commit == "got through")
        relay.is_cut = False
        assert eventually(lambda: memory.turn([*history, TOOL], user="ann").side == "learner")
    assert len(shelf.texts()) == 2 and sql(url, "SELECT * FROM items") == []


def test_a_reward_whose_answer_was_lost_is_not_counted_again(scheduler, relay, impatient, quiet, tmp_path):
    worker = scheduler("ucb1", op_cost=0)
    worker.reward(worker.decide("a").id, 1)
    id, relay.cuts_after = worker.decide("a").id, b"123.25"
    assert not worker.reward(id, 123.25)
    relay.is_cut = False
    assert eventually(lambda: not worker.database.is_down) and not worker.reward(id, 123.25)
    assert learned(worker, tmp_path).count.sum() == 2


@pytest.mark.slow
def test_a_slow_write_keeps_its_lease_and_a_dead_workers_runs_out(scheduler, shelf, monkeypatch):
    monkeypatch.setattr(outbox, "LEASE", 2.0)
    monkeypatch.setattr(courier, "ROUND", 0.05)
    began, never = Event(), Event()

    class Hung:
        search = shelf.search

        def add(self, user, text):
            began.set()
            never.wait(30)

    dying = ScheduledMemory(Hung(), scheduler("each-turn"))
    dying.turn([user("Hello")], user="ann")
    assert began.wait(30)
    with ScheduledMemory(shelf, scheduler()) as other:
        assert not other.flush(3) and shelf.texts() == []
        dying._courier._closed = True
        assert eventually(lambda: shelf.texts() == ["Hello"])
    never.set()


def test_a_turn_shows_its_decision_and_its_side_on_any_worker(scheduler, shelf):
    first, second = (ScheduledMemory(shelf, scheduler("fixed", baseline="each-turn", share=0)) for _ in "ab")
    turn = first.turn([user("Hello")], user="a\0nn")
    assert turn.decision == (turn.id, 3, 1, 10, "baseline", 10) and turn.side == "baseline"
    assert (
        second.turn([user("Hello"), TOOL], user="a\0nn").decision
        == second.turn([], user="a\0nn").decision
        == turn.decision
    )
    assert first.flush() and shelf.texts("a\0nn") == ["Hello"]


def test_a_learner_that_needs_one_order_of_turns_is_refused_and_leaves_the_schema_free(scheduler):
    with pytest.raises(UserError, match="one order of turns"):
        scheduler({"kind": "ucb1", "hold": 3})
    assert scheduler("fixed").decide("a").side == "learner"


def test_a_worker_needs_only_its_schema_and_evaluate_only_to_read(server, tmp_path):
    url = server.url("granted")
    sql(url, f"CREATE ROLE bob LOGIN PASSWORD '{PASSWORD}'; CREATE ROLE eve LOGIN PASSWORD '{PASSWORD}'")
    sql(url, "CREATE SCHEMA granted AUTHORIZATION bob")
    with Scheduler(url.replace("ann:", "bob:"), "fixed") as worker:
        worker.decide("a")
    sql(url, "GRANT USAGE ON SCHEMA granted TO eve; GRANT SELECT ON ALL TABLES IN SCHEMA granted TO eve")
    assert bearsword.evaluate(reader := url.replace("ann:", "eve:"), final=True).learner.turns == 1
    assert export_csv(reader, tmp_path / "log.csv") == 1


def test_a_learner_that_hangs_holds_up_no_turn_for_long(scheduler, shelf, recorder, url):
    memory, may_go_on = ScheduledMemory(shelf, scheduler(recorder), timeout=0.3), Event()
    recorder.select = lambda self, context: may_go_on.wait(30) and 4
    assert [memory.turn([user(word)], user="ann").side for word in "ab"] == ["fallback"] * 2
    assert memory.flush() and shelf.texts() == ["a", "b"]
    may_go_on.set()
    with open_log(url) as log:
        assert list(log.decisions()) == []


def whole_log(location, now):
    with open_log(location, now) as log:
        decisions = [one._replace(features=one.features.tolist()) for one in log.decisions()]
        return log.periods, list(log.conversations()), decisions


def test_a_move_takes_the_log_the_learner_and_the_outbox(url, shelf, clock, tmp_path):
    path, history, keys = tmp_path / "memory.db", [], {"one_search": True, "clock": clock}
    with Scheduler(path, baseline="flush", **keys) as before:
        for turn in range(60):
            before.done(id := before.decide(turn // 3, "Where?").id, [turn - 1], [turn])
            assert turn % 2 or before.reward(id, 1)
        before.pause()
        memory = ScheduledMemory(shelf, before, summarise=lambda said: [one["content"] for one in said])
        last = say(memory, history, "My word is swordfish")
        memory._courier._closed = True
        log, parts = whole_log(path, 0), learned(before, tmp_path).rewarded
    assert move_to_database(path, url)[1:] == (61, 1) and b"swordfish" not in on_disk(tmp_path)
    assert whole_log(url, 0) == log and str(bearsword.evaluate(url, now=9e9)) == str(bearsword.evaluate(path, now=9e9))
    with Scheduler(url, **keys) as after, ScheduledMemory(shelf, after) as memory:
        assert after.paused and learned(after, tmp_path).rewarded == parts > 0 and after.reward(id, 1)
        assert memory.turn(history[:1], user="ann").id == last.id
        assert say(memory, history, "And marlin").id.endswith("-63")
    assert shelf.texts() == ["My word is swordfish", "And marlin"]
    with pytest.raises(UserError, match="already used"):
        move_to_database(path, url)


def test_a_released_file_moves(url, tmp_path):
    log = whole_log(path := Path(shutil.copy(STORED / "scheduler-1.db", tmp_path)), 1001)
    assert move_to_database(path, url)[1:] == (12, 0) and whole_log(url, 1001)[1:] == log[1:]
    with Scheduler(url, clock=lambda: 1001) as moved:
        assert moved.reward("3f685e88-2", 1) and not moved.reward("3f685e88-1", 1)
        assert learned(moved, tmp_path).mean[:3].tolist() == [1, 0.75, 0]
