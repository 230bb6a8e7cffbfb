import asyncio
import sys

import pytest

from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.stores import LangGraphStore, Mem0Store, NoteFile, note_file
from bearsword.memory.embedders import hashed
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError
from tests.agents.llm.loopback import Say
from tests.integrations.doubles import Scripted, say, user

DIMENSIONS = hashed(["a"]).shape[1]
LOOKALIKES = ["ann", "anna", "Ann", "*", "%2A", "ann.b@example.org", "ann%2Eb@example%2Eorg", "Ann Lee", "an_", "熊"]
AWKWARD = ["山田\u3000花子", " ann", "ann\n", "a\0b", "a=b&c", "熊" * 1000, "\u200bann", note_file.namespace_of(" ann")]


def in_memory_store():
    index = {"embed": lambda texts: hashed(texts).tolist(), "dims": DIMENSIONS}
    return pytest.importorskip("langgraph.store.memory").InMemoryStore(index=index)


@pytest.fixture
def mem0(model, tmp_path, monkeypatch):
    """Builds a mem0 class with its default Qdrant, whose model and embedder are on loopback."""
    monkeypatch.setitem(sys.modules, "fastembed", None)  # With it, mem0 would download a keyword model.
    monkeypatch.setitem(sys.modules, "spacy", None)
    library = pytest.importorskip("mem0")
    vectors = {"provider": "qdrant", "config": {"path": str(tmp_path / "qdrant"), "embedding_model_dims": DIMENSIONS}}
    config = {"vector_store": vectors, "history_db_path": str(tmp_path / "history.db")}
    return lambda name: getattr(library, name).from_config(config)


MEM0 = [pytest.param(name, marks=pytest.mark.slow) for name in ("Memory", "AsyncMemory")]


@pytest.fixture(params=["words", "both", "langgraph", *MEM0])
def store(request, tmp_path, offline):
    if request.param == "langgraph":
        return LangGraphStore(in_memory_store())
    if request.param.endswith("Memory"):
        return Mem0Store(request.getfixturevalue("mem0")(request.param))
    return NoteFile(tmp_path / "notes.db", request.param, hashed)


def test_a_turn_recalls_the_best_note_under_the_id_that_it_was_written_with(store, scheduler, caplog):
    memory = ScheduledMemory(store, scheduler, timeout=60)
    told = [say(memory, [], text) for text in ("My cat is grey.", "My sister lives in Leeds.", "My car is red.")]
    scheduler.steps.append((1, 0))
    asked = say(memory, [], "My sister lives where?")
    assert len(asked.notes) == 2 and asked.notes[0] == "My sister lives in Leeds."
    assert scheduler.read[asked.id][:1] == scheduler.wrote[told[1].id]
    assert not [record for record in caplog.records if record.name.startswith("bearsword")]


def test_users_with_like_names_stay_apart(store):
    for number, name in enumerate(LOOKALIKES):
        store.add(name, f"My secret is {number}")
    for number, name in enumerate(LOOKALIKES):
        assert [found[1] for found in store.search(name, "My secret is", 10)] == [f"My secret is {number}"]


def test_every_name_is_remembered_and_forgotten_on_its_own(store, caplog):
    with ScheduledMemory(store, Scripted(), timeout=60) as memory:
        for number, name in enumerate(AWKWARD):
            say(memory, [], f"My secret is {number}", user=name)
        for number, name in enumerate(AWKWARD):
            assert say(memory, [], "My secret?", user=name).notes == (f"My secret is {number}",)
            memory.forget(user=name)
            assert not store.search(name, "My secret is", 10)
    assert not [record for record in caplog.records if record.name.startswith("bearsword")]


def test_another_workers_note_file_forgets_too(tmp_path):
    first, second = NoteFile(tmp_path / "notes.db"), NoteFile(tmp_path / "notes.db")
    first.add("ann", "swordfish")
    assert first.search("ann", "swordfish", 1)
    second.forget("ann")
    assert not first.search("ann", "swordfish", 1) and b"swordfish" not in (tmp_path / "notes.db").read_bytes()


def test_a_note_file_follows_other_writers_and_reopens_users(tmp_path, monkeypatch):
    monkeypatch.setattr(note_file, "OPEN_USERS", 1)
    notes = NoteFile(tmp_path / "notes.db")
    gone = notes.add("ann", "tea at four")
    assert notes.search("ann", "tea", 5) == [(gone, "tea at four", pytest.approx(0.2877, abs=1e-4))]
    other = NoteStore(tmp_path / "notes.db", namespace="ann")
    other.delete(gone)
    kept = [(other.new("Drinks", "green tea").id, "green tea", pytest.approx(0.2877, abs=1e-4))]
    assert [notes.search(name, "tea", 5) for name in ("ann", "bob", "ann")] == [kept, [], kept]


def test_a_wrong_note_file_is_refused_at_once(tmp_path):
    (tmp_path / "letter.txt").write_text("Dear Ann")
    for arguments in ([tmp_path / "letter.txt"], [":memory:"], ["sqlite:///notes.db"], [tmp_path / "notes.db", "word"]):
        with pytest.raises(UserError):
            NoteFile(*arguments)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Dear Ann"]


def test_a_langgraph_store_keeps_the_layout_that_it_has():
    theirs = in_memory_store()
    theirs.put(("memories", "ann"), "old", {"data": "I like tea"})
    theirs.put(("memories", "ann", "drafts"), "below", {"data": "I like tea too"})
    theirs.put(("memories", "ann"), "other", {"drink": "tea"})
    ours = LangGraphStore(theirs, ("memories", "{user}"), "data")
    assert [found[:2] for found in ours.search("ann", "tea", 5)] == [("old", "I like tea")]
    ours.forget("ann")
    assert sorted(item.key for item in theirs.search(("memories",))) == ["below", "other"]
    with pytest.raises(UserError, match="share notes"):
        LangGraphStore(theirs, ("memories",))
    with pytest.raises(UserError, match="no index"):
        LangGraphStore(type(theirs)())


@pytest.mark.slow
def test_mem0_calls_its_model_only_when_asked(mem0, model):
    theirs = mem0("Memory")
    Mem0Store(theirs).add("ann", "I like tea")
    assert not model.seen
    model.script.append(Say('{"memory": [{"text": "Lives in Leeds"}, {"text": "Has a cat"}]}'))
    made = Mem0Store(theirs, infer=True).add("ann", "I live in Leeds with my cat")
    assert [theirs.get(one)["memory"] for one in made] == ["Lives in Leeds", "Has a cat"]


@pytest.mark.slow
def test_mem0s_model_is_called_once_for_a_batch_and_is_never_shown_what_was_forgotten(mem0, model, tmp_path):
    model.answer = lambda seen: Say('{"memory": [{"text": "Likes swordfish"}]}' if len(model.seen) == 1 else "{}")
    with ScheduledMemory(Mem0Store(mem0("Memory"), infer=True), Scripted("flush"), timeout=60) as memory:
        history = []
        for text in ("I like swordfish", "Grilled", "With lemon"):
            say(memory, history, text)
        memory.end(user="ann")
        assert memory.flush() and len(model.seen) == 1
        memory.forget(user="ann")
        say(memory, [], "Hello")
    assert len(model.seen) == 2 and "swordfish" not in str(model.seen[1].body)
    assert b"swordfish" not in (tmp_path / "history.db").read_bytes()


def test_a_write_that_hosted_mem0_has_only_queued_is_not_made_again():
    class Hosted:
        def add(self, messages, **keys):
            return {"status": "PENDING", "event_id": "e"}

    assert Mem0Store(Hosted()).add("ann", "Tea") == []


@pytest.mark.parametrize("adapter_is_on_the_loop", [True, False])
def test_closing_on_the_loop_of_an_async_langgraph_store(adapter_is_on_the_loop):
    inner = in_memory_store()

    class AsyncStore(pytest.importorskip("langgraph.store.base.batch").AsyncBatchedBaseStore):
        async def abatch(self, operations):
            await asyncio.sleep(0.01)
            return inner.batch(operations)

    async def main():
        store = AsyncStore()
        ours = LangGraphStore(store) if adapter_is_on_the_loop else await asyncio.to_thread(LangGraphStore, store)
        with ScheduledMemory(ours, Scripted("flush"), timeout=0.5) as memory:
            await memory.aturn([user("Hello")], user="ann")
        assert adapter_is_on_the_loop or await memory.aflush()
        return len(inner.search(("bearsword",)))

    assert asyncio.run(main()) == 1


def test_closing_on_the_loop_of_a_store_whose_lock_is_bound_to_it():
    inner, lock = in_memory_store(), asyncio.Lock()

    class AsyncStore(pytest.importorskip("langgraph.store.base.batch").AsyncBatchedBaseStore):
        async def abatch(self, operations):
            async with lock:  # As in LangGraph's stores for SQLite and PostgreSQL.
                await asyncio.sleep(0.02)
                return inner.batch(operations)

    async def main():
        store = AsyncStore()
        await asyncio.gather(store.abatch([]), store.abatch([]))
        with ScheduledMemory(LangGraphStore(store), Scripted("flush")) as memory:
            for name in "abcd":
                await memory.aturn([user("Hello")], user=name)
        return len(inner.search(("bearsword",)))

    assert asyncio.run(main()) == 4


def test_a_store_lists_all_of_one_users_notes(store, monkeypatch):
    for module in ("langgraph", "mem0"):
        monkeypatch.setattr(f"bearsword.integrations.stores.{module}._PAGE", 2)
    texts = [f"Fact {number}" for number in range(5)]
    for name, text in [*(("ann", text) for text in texts), ("anna", "Another's")]:
        store.add(name, text)
    assert sorted(row[1] for row in store.notes("ann")) == texts
