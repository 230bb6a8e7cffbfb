"""A write may be delayed or batched, and is never dropped. Forgetting is final."""

import inspect
import os
import re
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from random import Random
from threading import Event
from time import sleep

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword import Scheduler
from bearsword.integrations import serving
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.notes import DatedNote
from bearsword.integrations.outbox import courier
from bearsword.integrations.outbox.file import FileOutbox
from bearsword.integrations.outbox.locks import locks_at
from bearsword.integrations.outbox.records import Item, Stage
from bearsword.integrations.stores import NoteFile
from bearsword.memory.store import NoteStore
from bearsword.scheduling.live.log import open_log
from bearsword.support.errors import UserError
from tests.integrations.doubles import BatchingShelf, Scripted, Shelf, assistant, eventually, on_disk, say, user

ON_BOTH = True
NOTHING, APPEND, SUMMARY = (0, 0), (0, 1), (0, 2)


@pytest.fixture
def location(place, tmp_path):
    return place or tmp_path / "memory.db"


@pytest.fixture
def worker(location, shelf, clock):
    """Starts a worker on the one file or database. Each has its own Scheduler and connections, as a process has."""
    with ExitStack() as stack:

        def start(store=shelf, learner="flush", **keys):
            scheduler = stack.enter_context(Scripted(learner, location, clock=clock, context=5))
            return stack.enter_context(ScheduledMemory(store, scheduler, **keys))

        yield start
        shelf.release()


@given(
    st.sampled_from(["default", "flush", "fixed", "uniform"]),
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from([None, None, 0, 1]), st.booleans()), max_size=25),
)
@settings(max_examples=25)
def test_every_message_ends_in_the_store_once_whatever_the_rewards_and_wherever_it_stops(learner, turns):
    shelf, histories = BatchingShelf(), [[], [], []]
    with ScheduledMemory(shelf, Scripted(learner, context=4, max_ops=0.5)) as memory:
        for number, (conversation, reward, ends) in enumerate(turns):
            turn = say(memory, histories[conversation], f"message {number}", conversation=conversation)
            assert reward is None or memory.reward(turn.id, reward)
            if ends:
                memory.end(user="ann", conversation=conversation)
    assert sorted(shelf.texts()) == sorted(f"message {number}" for number in range(len(turns)))


def test_a_learner_that_never_writes_is_overruled_before_the_context_forgets_and_is_charged(worker, location, clock):
    memory, history = worker(shelf := BatchingShelf(), "fixed"), []
    for number in range(12):
        say(memory, history, f"message {number}")
    assert shelf.batches == [5, 5]
    memory.end(user="ann")
    assert memory.flush() and shelf.batches == [5, 5, 2]
    with open_log(location, clock.now) as log:
        assert [number for number, one in enumerate(log.decisions()) if one.cost] == [4, 9, 11]


def test_a_compaction_writes_what_is_pending(worker, shelf):
    memory, history = worker(), []
    say(memory, history, "a"), say(memory, history, "b")
    assert shelf.texts() == []
    say(memory, [], "c")
    assert shelf.texts() == list("abc")


@pytest.mark.parametrize("jump", [301, -365 * 86400])
def test_an_idle_conversation_is_written_with_no_further_call(worker, shelf, clock, monkeypatch, jump):
    monkeypatch.setattr(courier, "ROUND", 0.01)
    memory = worker()
    say(memory, [], "Hello")
    clock.now += 299
    memory._courier._make_round()
    assert memory.flush() and shelf.texts() == []
    clock.now += jump - 299
    assert eventually(lambda: shelf.texts() == ["Hello"])


@pytest.mark.parametrize("trouble", ["none", "down", "slow"])
def test_the_next_conversation_finds_what_the_store_does_not_have_yet(worker, shelf, place, trouble):
    first, second, history = worker(), worker(timeout=0.2), []
    say(first, history, "I live in Leeds.", conversation=1), say(first, history, "Tea, please.", conversation=1)
    shelf.faults = {"search", "add"} if trouble == "down" else set()
    if trouble == "slow":
        shelf.may["add"].clear()
    assert second.turn([user("Where do I live?")], user="ann", conversation=2).notes[0] == "I live in Leeds."
    assert second.turn([user("Where do I live?")], user="bob", conversation=2).notes == ()
    if place and trouble == "none":  # With a server, the turn does not wait for the store.
        second.flush()
    assert len(shelf.texts()) == (2 if trouble == "none" else 0)


@pytest.mark.local
def test_a_conversations_first_search_waits_for_the_store_to_take_the_last_one(worker, shelf, monkeypatch):
    monkeypatch.setattr(serving, "CATCH_UP", 60 * serving.CATCH_UP)
    memory = worker(timeout=60)
    shelf.add = lambda *arguments: sleep(0.1) or Shelf.add(shelf, *arguments)
    shelf.search = lambda user, query, count: list(enumerate(shelf.notes[user]))
    say(memory, [], "I live in Leeds.", conversation=1)
    turn = memory.turn([user("Which city is home?")], user="ann", conversation=2)
    assert memory.scheduler.read[turn.id] == [("ann", "0")]


def test_a_summary_has_both_sides_once_up_to_the_last_reply(shelf, scheduler):
    asked = []
    scheduler.steps += [APPEND, SUMMARY, NOTHING]
    memory, history = (
        ScheduledMemory(shelf, scheduler, summarise=lambda said: asked.append(said) or "- One\n\n* -3"),
        [],
    )
    for word in "abc":
        turn = say(memory, history, word)
    memory.replied(turn.id, "A first try"), memory.replied(turn.id, "Reply to c")
    memory.end(user="ann")
    assert memory.flush() and asked == [history[:3], history[3:]]
    assert (
        shelf.texts() == ["a", "One", "-3", "One", "-3"]
        and DatedNote.parsed(shelf.notes["ann"][1]).speaker == "summary"
    )


def test_a_reply_on_another_worker_reaches_the_summary_once(worker):
    asked = []
    first, second = (worker(summarise=lambda said: asked.extend(said) or "Fact") for _ in range(2))
    second.replied(say(first, history := [], "a").id, "Reply to a")
    second.replied(say(first, history, "b").id, "Reply to b")
    second.end(user="ann")
    assert second.flush() and asked == history


@pytest.mark.parametrize("made", ["", [], None, ZeroDivisionError])
def test_a_summary_that_fails_or_is_empty_loses_nothing(shelf, scheduler, made):
    async def summarise(messages):
        return 1 / 0 if made is ZeroDivisionError else made

    scheduler.steps += [APPEND, NOTHING, SUMMARY]
    memory, history = ScheduledMemory(shelf, scheduler, summarise=summarise), []
    for word in "abc":
        say(memory, history, word)
    assert shelf.texts() == list("abc")


def test_each_note_of_a_batch_is_credited_to_its_own_turn(scheduler):
    scheduler.steps += [NOTHING, SUMMARY]
    memory, history = ScheduledMemory(BatchingShelf(), scheduler), []
    turns = [say(memory, history, word) for word in "ab"]
    assert [scheduler.wrote[turn.id] for turn in turns] == [[("ann", "0")], [("ann", "1")]]


def test_the_reply_does_not_wait_for_a_write_and_writes_keep_their_order(memory, shelf):
    shelf.may["add"].clear()
    for word in "abc":
        memory.turn([user(word)], user="ann")
    assert not memory.flush(0) and not shelf.notes["ann"]
    shelf.release()
    assert memory.flush() and shelf.texts() == list("abc")


def test_a_store_that_was_down_gets_everything_with_no_further_call(worker, shelf, clock, monkeypatch, caplog):
    monkeypatch.setattr(courier, "ROUND", 0.01)
    memory, history, shelf.faults = worker(learner="each-turn"), [], {"search", "add"}
    for word in ("Leeds", "York", "Hull"):
        say(memory, history, word)
        clock.now += 1200
    assert not memory.flush() and "The store is down" in caplog.text and "Leeds" not in caplog.text
    shelf.faults = set()
    assert eventually(lambda: shelf.texts() == ["Leeds", "York", "Hull"])


def test_a_write_that_fails_after_it_has_taken_effect_is_not_made_again(scheduler):
    class Forgetful(BatchingShelf):
        def add_many(self, user, texts):
            self.add(user, texts[0])
            raise TimeoutError

    scheduler.steps += [NOTHING, NOTHING, SUMMARY]
    memory, history = ScheduledMemory(shelf := Forgetful(), scheduler), []
    for word in "abc":
        say(memory, history, word)
    assert eventually(memory.flush) and shelf.texts() == list("abc")


@pytest.mark.parametrize("kind", [Shelf, BatchingShelf])
def test_one_note_that_the_store_refuses_holds_up_no_other(scheduler, kind):
    class Fussy(kind):
        def add(self, user, text):
            return 1 / 0 if "vile" in text else super().add(user, text)

    memory, history = ScheduledMemory(shelf := Fussy(), scheduler), []
    for word in ("vile", "a", "b", "c", "d"):
        say(memory, history, word)
    assert not memory.flush() and shelf.texts() == list("abcd")


@pytest.mark.parametrize("kind", [Shelf, BatchingShelf])
def test_nor_does_one_that_the_store_refuses_to_search_for(scheduler, kind):
    class Fussy(kind):  # As when its embedder refuses the text.
        def add(self, user, text):
            return 1 / 0 if "vile" in text else super().add(user, text)

        def search(self, user, query, count):
            return 1 / 0 if "vile" in query else super().search(user, query, count)

    memory, history = ScheduledMemory(shelf := Fussy(), scheduler), []
    for word in ("vile", "a", "b", "c", "d"):
        say(memory, history, word)
    assert not memory.flush() and shelf.texts() == list("abcd")


def test_close_gives_up_on_a_store_that_hangs_and_the_next_worker_goes_on(worker, shelf, monkeypatch, caplog):
    monkeypatch.setattr(courier, "PATIENCE", 0.05)
    hung, shelf.faults = worker(), {"add"}
    say(hung, [], "Hello")
    shelf.may["add"].clear()
    hung.close()
    assert "The rest stay in the outbox" in caplog.text
    shelf.release()
    assert eventually(lambda: "The store is down" in caplog.text)
    worker(other := Shelf())
    assert eventually(lambda: other.texts() == ["Hello"])


def test_workers_share_a_conversation(worker, shelf):
    workers, history, said = [worker() for _ in range(3)], [], [f"message {number}" for number in range(7)]
    for number, text in enumerate(said):
        turn = say(workers[number % 3], history, text)
        assert [one.latest(user="ann") for one in workers] == [turn.id] * 3
        assert workers[(number + 1) % 3].turn(history[:-1], user="ann").id == turn.id
    workers[2].end(user="ann")
    assert workers[0].latest(user="ann") is None and workers[1].flush() and shelf.texts() == said
    say(restarted := worker(), history, "One more")
    restarted.close()
    assert shelf.texts() == [*said, "One more"]


def test_workers_at_once_write_each_message_once(worker, shelf):
    workers = [worker(learner="each-turn") for _ in range(3)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: workers[n % 3].turn([user(f"m{n}")], user=n % 2, conversation=n), range(60)))
    assert all(one.flush() for one in workers)
    assert sorted(shelf.texts("0") + shelf.texts("1")) == sorted(f"m{n}" for n in range(60))


def test_a_users_lock_holds_against_another_process(tmp_path):
    locks = locks_at(tmp_path / "locks")
    code = f"import runpy; locks = runpy.run_path({inspect.getfile(locks_at)!r})['locks_at']('locks')\n"
    code += "for key in (b'ann.', b'bob.'):\n with locks.tried(key) as is_free: print(is_free)"
    with locks.tried(b"ann."):
        assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).split() == [b"False", b"True"]


@pytest.mark.local
def test_text_is_only_in_the_outbox_which_is_private_and_leaves_it_for_good(worker, tmp_path):
    memory = worker()
    say(memory, [], "My word is swordfish", user="ann@example.org")
    holders = [path.name for path in tmp_path.iterdir() if re.search(b"swordfish|ann@", path.read_bytes())]
    assert holders and all(name.startswith("memory.outbox.db") for name in holders)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("memory.outbox*")} == {0o600}
    memory.end(user="ann@example.org")
    assert memory.flush() and not re.search(b"swordfish|ann@", on_disk(tmp_path))


def test_no_copy_of_a_deleted_text_stays_as_the_outbox_grows_and_shrinks(tmp_path):
    outbox, rng, kept = FileOutbox(tmp_path / "memory.db"), Random(0), []
    with outbox.transaction():
        for number in range(3000):
            kept.append(Item(b"u", b"c", Stage.WAITING, 0, 0, "ann", f"<{number}>" * rng.randrange(1, 25)))
            outbox.add_item(kept[-1])
            if rng.random() < 0.9:
                outbox.delete_items([kept.pop(rng.randrange(len(kept)))] if number > 1500 or number % 3 == 0 else [])
    assert outbox.scrub()
    assert set(re.findall(rb"<(\d+)>", on_disk(tmp_path))) <= {str(item.number - 1).encode() for item in kept}


def test_old_turns_are_pruned(worker, clock, tmp_path):
    memory = worker(summarise=lambda said: "Fact")
    say(memory, [], "Hello", user="ann@example.org")
    clock.now += courier.KEPT_TURNS + 1
    memory._courier._make_round()
    assert memory.flush() and memory.latest(user="ann@example.org") is None and b"ann@" not in on_disk(tmp_path)


def test_forgetting_takes_what_is_stored_pending_and_refused_on_every_worker(worker, shelf, tmp_path):
    first, second, history = worker(learner="each-turn"), worker(learner="each-turn"), []
    say(first, [], "Tea for me", user="bob")
    say(first, history, "My word is swordfish")
    shelf.faults = {"add"}
    assert say(first, history, "My other word is marlin").notes
    shelf.faults = set()
    second.forget(user="ann")
    assert not re.search(b"swordfish|marlin", on_disk(tmp_path)) and first.latest(user="ann") is None
    assert first.turn(history[:-1], user="ann").notes == ()
    assert first.turn([*history[:-1], user("And my word?")], user="ann").notes == ()
    first.close()
    assert (shelf.texts(), shelf.texts("bob")) == (["And my word?"], ["Tea for me"])


def test_a_later_summary_brings_nothing_forgotten_back(worker, shelf):
    memory, history = worker(summarise=lambda said: [one["content"] for one in said]), []
    turn = say(memory, history, "My word is swordfish")
    memory.forget(user="ann")
    memory.replied(turn.id, "Swordfish it is.")
    history[-1] = assistant("Is swordfish right?")
    memory.replied(say(memory, history, "yes").id, "So, swordfish.")
    memory.replied(say(memory, [], "New day", conversation=2).id, "Welcome.")
    memory.close()
    assert sorted(shelf.texts()) == ["New day", "Welcome.", "yes"]


def test_no_worker_shows_forgotten_notes_for_the_rest_of_a_turn(worker):
    first, second, step = worker(learner="each-turn"), worker(learner="each-turn"), {"role": "tool", "content": "Done"}
    say(first, [], "My word is swordfish")
    prompt = [user("Forget my word")]
    assert first.turn(prompt, user="ann").notes
    second.forget(user="ann")
    assert second.turn([*prompt, step], user="ann").notes == first.turn([*prompt, step, step], user="ann").notes == ()


@pytest.mark.parametrize("later_turns", [0, 40])
def test_a_copy_of_a_forgotten_conversation_brings_nothing_back(worker, shelf, later_turns):
    memory = worker(summarise=lambda said: [one["content"] for one in said])
    say(memory, [], "My word is swordfish")
    memory.forget(user="ann")
    for number in range(later_turns):
        memory.turn([user(f"Message {number}")], user="ann", conversation="other")
    history = [user("My word is swordfish"), assistant("Is swordfish right?")]
    memory.replied(say(memory, history, "yes", conversation="branch").id, "So, swordfish.")
    memory.close()
    assert "yes" in shelf.texts() and "swordfish" not in str(shelf.texts())


@pytest.mark.parametrize("stage", ["summary", "write"])
def test_forgetting_outlasts_what_another_worker_has_under_way(worker, shelf, stage):
    began, may_finish = Event(), Event()

    def held(function, *arguments):
        began.set()
        assert may_finish.wait(30)
        return function(*arguments)

    if stage == "write":
        shelf.add = lambda *arguments: held(Shelf.add, shelf, *arguments)
    first, second = worker(summarise=(lambda said: held(str, said)) if stage == "summary" else None), worker()
    say(first, [], "My word is swordfish")
    first.end(user="ann")
    assert began.wait(30)
    with ThreadPoolExecutor() as pool:
        forgetting = pool.submit(second.forget, user="ann")
        with pytest.raises(TimeoutError):
            forgetting.result(0.1)
        may_finish.set()
        forgetting.result()
    assert first.flush() and shelf.texts() == []


def test_a_turn_whose_user_is_forgotten_during_its_search_leaves_no_trace_of_its_notes(worker, shelf):
    first, second = worker(learner="default"), worker(learner="default")
    shelf.search = lambda user, query, count: second.forget(user="ann") or [(0, "My word is swordfish, remember")]
    assert first.turn([user("Which word?")], user="ann").notes and first.flush()
    with first._outbox.transaction(writing=False):
        (turn,) = first._outbox.recent_turns(first._outbox.party("ann", None).conversation)
    assert (turn.decision, turn.pairs) == (None, None)


def test_forgetting_is_finished_when_the_store_is_back(worker, shelf):
    memory = worker(learner="each-turn")
    say(memory, [], "My word is swordfish")
    shelf.faults = {"forget"}
    with pytest.raises(UserError, match="not forgotten this user yet"):
        memory.forget(user="ann")
    assert say(memory, [], "What is my word?").notes == ()
    shelf.faults = set()
    assert memory.flush() and shelf.texts() == ["What is my word?"]


def test_a_store_that_cannot_forget_is_named(shelf):
    class Plain:
        search, add = shelf.search, shelf.add

    with ScheduledMemory(Plain(), Scripted("flush")) as memory, pytest.raises(UserError, match="Plain has no forget"):
        say(memory, [], "Hello")
        memory.forget(user="ann")
    assert shelf.texts() == []


WORKER = """
import asyncio, os, sys, time
from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.stores import NoteFile

learner, ending = sys.argv[1:]
notes = NoteFile("notes.db")

class Slow:
    search = notes.search
    def add(self, user, text):
        made = notes.add(user, text)
        time.sleep(60 if ending.startswith("SIG") else 0.05)  # So a kill comes before the outbox knows of the write.
        return made

class Async(Slow):
    async def add(self, user, text):
        return await asyncio.to_thread(super().add, user, text)

path = None if ending.endswith("in memory") else "memory.db"
memory = ScheduledMemory(Async() if "async" in ending else Slow(), Scheduler(path, learner, one_search=True))
history = []
def say(text):
    history.append({"role": "user", "content": text})
    memory.turn(history, user="ann")
    history.append({"role": "assistant", "content": "Noted."})

say("one"), say("two")
if ending.startswith("fork"):
    if not (child := os.fork()):
        say("three")
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
else:
    say("three")
if ending.startswith("SIG"):
    while learner == "each-turn" and not notes.search("ann", "one", 1):
        time.sleep(0.01)
    print(flush=True)
    time.sleep(60)
"""
ENDINGS = ["SIGKILL", "SIGTERM", "exit", "async exit", "async exit in memory", "fork", "fork in memory"]


@pytest.mark.parametrize(
    ("learner", "ending"),
    [
        pytest.param(learner, ending, marks=[pytest.mark.slow] * ((learner, ending) != ("each-turn", "SIGKILL")))
        for learner in ("each-turn", "flush")
        for ending in ENDINGS
    ],
)
def test_however_a_worker_ends_each_message_is_written_once(learner, ending, tmp_path):
    command, env = [sys.executable, "-c", WORKER, learner, ending], os.environ | {"PYTHONPATH": str(Path.cwd())}
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as process:
        if ending.startswith("SIG"):
            process.stdout.readline()
            process.send_signal(getattr(signal, ending))
            process.wait()
            with Scheduler(tmp_path / "memory.db") as scheduler:
                ScheduledMemory(NoteFile(tmp_path / "notes.db"), scheduler).close()
    assert process.returncode == -getattr(signal, ending, 0)
    texts = [DatedNote.parsed(note.text).text for note in NoteStore(tmp_path / "notes.db", namespace="ann")]
    assert sorted(texts) == ["one", "three", "two"]


def test_a_flush_that_waits_for_the_courier_does_not_hold_the_outbox(shelf):
    """Closing holds the courier and then reads the outbox, so the other order would be a deadlock."""
    with ScheduledMemory(shelf) as memory, ThreadPoolExecutor(2) as pool:
        memory.flush()
        with memory._courier._changed:
            flushing = pool.submit(memory._courier.flush, 5.0, 5.0)
            sleep(0.1)
            assert pool.submit(memory.latest, user="ann").result(5) is None
        assert flushing.result(5)
