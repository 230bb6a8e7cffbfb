"""A turn through a ScheduledMemory: its search, its reports, its faults and its async form."""

import asyncio
import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from uuid import uuid4

import pytest

from bearsword import Scheduler
from bearsword.bandits.candidates import CHARACTERS_A_TOKEN
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.stores import NoteFile
from bearsword.support.errors import SetupError, UserError
from bearsword.tasks.conversation import simulation
from tests.integrations.doubles import Shelf, on_disk, say, user

ON_BOTH = True
NOTHING = (0, 0)


def test_a_turn_searches_as_deep_and_counts_tokens_as_the_conversation_task_does(memory, scheduler, shelf):
    scheduler.steps += [(reads, 0) for reads in range(4)]
    shelf.notes.default_factory = lambda: [f"tea {number:04}" for number in range(12)]
    turns = [say(memory, [], "tea", user=number) for number in range(4)]
    assert tuple(len(turn.notes) for turn in turns) == simulation.DEPTHS
    assert len(shelf.searches) == 3
    assert scheduler.tokens[turns[3].id] == 80 / CHARACTERS_A_TOKEN


def test_provenance_is_reported_and_users_stay_apart(memory, scheduler):
    told = [say(memory, [], f"I live in {town}.", user=name) for name, town in (("ann", "Leeds"), ("bob", "York"))]
    asked = say(memory, [], "Where do I live?", user="bob")
    assert asked.notes == ("I live in York.",)
    assert [scheduler.wrote[turn.id] for turn in told] == [[("ann", "0")], [("bob", "0")]]
    assert scheduler.read[asked.id] == [("bob", "0")]


@pytest.mark.parametrize("found", [None, ["a text with no id"], [(1, None)]])
def test_a_search_that_returns_nonsense_is_a_fault_like_any_other(memory, shelf, found, caplog):
    shelf.search = lambda *_: found
    assert say(memory, [], "Hello").notes == ()
    assert "search failed" in caplog.text


@pytest.mark.parametrize("hung", ["store", "scheduler"])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_call_that_hangs_is_given_up(shelf, scheduler, hung, is_async, caplog):
    memory, gate = ScheduledMemory(shelf, scheduler, timeout=0.1), Event()
    setattr(*((shelf, "search") if hung == "store" else (scheduler, "decide")), lambda *_, **__: gate.wait(30))
    prompt = [user("Hello")]
    turn = asyncio.run(memory.aturn(prompt, user="ann")) if is_async else memory.turn(prompt, user="ann")
    gate.set()
    assert turn.messages == prompt and "took too long" in caplog.text
    assert memory.flush() and shelf.texts() == ["Hello"]


def test_without_its_scheduler_the_agent_reads_and_appends(shelf, tmp_path, caplog):
    memory = ScheduledMemory(shelf, tmp_path / "memory.db")
    earlier = say(memory, [], "Hello").id
    memory.scheduler.close()
    say(memory, [], "I live in Leeds.")
    turn = say(memory, [], "Where do I live?")
    assert (turn.id, turn.notes) == (None, ("I live in Leeds.",))
    assert not memory.reward(turn.id, 1) and not memory.reward(earlier, 1)
    memory.end(user="ann")
    assert all(words in caplog.text for words in ("The Scheduler failed, so", "took no reward", "failed to end"))


def test_rewards_and_the_end(memory, scheduler, shelf, caplog):
    scheduler.steps += [NOTHING] * 3
    turn = say(memory, [], "a", conversation=1)
    assert (memory.latest(user="ann", conversation=1), memory.latest(user="bob", conversation=1)) == (turn.id, None)
    assert [memory.reward(turn.id, value) for value in (float("nan"), 1, 0)] == [False, True, False]
    assert len(caplog.records) == 1
    memory.end(user="ann", conversation=1, reward=1)
    assert memory.latest(user="ann", conversation=1) is None
    say(memory, [], "b", conversation=1)
    memory.end(user="ann", conversation=1, save=True)
    assert memory.flush() and shelf.texts() == ["a", "b"] and len(caplog.records) == 1


class AsyncShelf:
    def __init__(self, shelf):
        self.shelf, self.loops = shelf, set()

    async def search(self, *arguments):
        self.loops.add(asyncio.get_running_loop())
        return self.shelf.search(*arguments)

    async def add(self, *arguments):
        self.loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0.05)
        return self.shelf.add(*arguments)


def test_an_async_store_runs_on_the_callers_loop(shelf, scheduler):
    async def main():
        async with ScheduledMemory(store := AsyncShelf(shelf), scheduler) as memory:
            await asyncio.gather(*(memory.aturn([user(f"I am {name}")], user=name) for name in range(20)))
        assert store.loops == {asyncio.get_running_loop()}

    asyncio.run(main())
    assert [shelf.texts(str(name)) for name in range(20)] == [[f"I am {name}"] for name in range(20)]


@pytest.mark.parametrize("blocks_the_loop", [False, True])
def test_an_async_write_outlives_its_loop(shelf, scheduler, blocks_the_loop):
    memory = ScheduledMemory(AsyncShelf(shelf), scheduler)

    async def main():
        await memory.aturn([user("Hello")], user="ann")
        assert not blocks_the_loop or memory.flush(30)

    asyncio.run(main())
    assert memory.flush(30) and shelf.texts() == ["Hello"]
    gc.collect()  # asyncio may report the task that was cut short, and that must not fall to another test.


def test_many_threads_on_real_files_keep_users_apart_and_the_log_holds_no_text(tmp_path, caplog):
    scheduler = Scheduler(tmp_path / "memory.db", "each-turn", one_search=True)
    with scheduler, ScheduledMemory(NoteFile(tmp_path / "notes.db"), scheduler, timeout=60) as memory:

        def talk(number):
            say(memory, [], f"My password is swordfish{number}", user=f"person{number}")
            return say(memory, [], "My password?", user=f"person{number}").notes

        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(talk, range(8))) == [(f"My password is swordfish{n}",) for n in range(8)]
    logged = on_disk(tmp_path)
    assert not caplog.records and b"swordfish" not in logged and b"person" not in logged


def test_awkward_messages(memory, shelf, caplog):
    picture = {"type": "image_url", "image_url": {"url": "data:,"}}
    for content in ([picture], [{"type": "text", "text": "熊 \ud83d\0!"}, picture], "  ", None, "word " * 5000):
        say(memory, [], content)
    first, *pieces = shelf.texts()
    assert first == "熊 ? !" and max(map(len, shelf.notes["ann"])) <= 2000 and " ".join(pieces).count("word") == 5000
    assert max(len(query) for _, query, _ in shelf.searches) <= 2001 and not caplog.records
    assert memory.turn([], user=uuid4()).messages == []


def test_without_its_outbox_the_agent_reads_and_appends(memory, shelf, caplog):
    say(memory, [], "I live in Leeds.")
    memory.close()
    assert memory.turn([user("Where do I live?")], user="ann").notes == ("I live in Leeds.",)
    assert shelf.texts() == ["I live in Leeds.", "Where do I live?"] and "The outbox failed" in caplog.text


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        *((lambda m, who=who: m.turn([user("Hi")], user=who), "whose notes") for who in (None, "", " ", False, {})),
        *((lambda m, who=who: m.turn([user("Hi")], user=who), "whole characters") for who in ("\ud83d", "a" * 1001)),
        (lambda m: m.replied("id", None), "as a string"),
        (lambda m: ScheduledMemory(Shelf(), idle=0), "idle"),
        (lambda m: ScheduledMemory(Shelf(), mask=False), "function or None"),
        (lambda m: ScheduledMemory(Shelf(), "mysql://db/memory"), "URL"),
        (lambda m: m.turn([user("Hi")], user="ann", conversation=object()), "conversation is"),
        (lambda m: m.turn("Hi", user="ann"), "list of messages"),
        (lambda m: ScheduledMemory({}), "adapter"),
        (lambda m: ScheduledMemory(Shelf(), Scheduler(learner="each-turn")), "one_search=True"),
        (lambda m: ScheduledMemory(Shelf(), timeout=0), "timeout"),
    ],
)
def test_a_mistake_in_the_program_is_an_error(memory, mistake, words):
    with pytest.raises(UserError, match=words):
        mistake(memory)


@pytest.mark.parametrize(("module", "extra"), [("langchain", "langchain"), ("openai_agents", "openai-agents")])
def test_a_missing_extra_is_named(module, extra, monkeypatch):
    monkeypatch.setattr("bearsword.support.errors.find_spec", lambda name: None)
    monkeypatch.delitem(sys.modules, f"bearsword.integrations.{module}", raising=False)
    with pytest.raises(SetupError, match=rf"\.\[{extra}\]"):
        __import__(f"bearsword.integrations.{module}")
