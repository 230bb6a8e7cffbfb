import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from bearsword.agents.llm.agent import Agent
from bearsword.cli import workflow
from bearsword.memory import database, embedders
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore, Receipt
from bearsword.memory.structured.tables import Table
from bearsword.support.errors import UserError
from bearsword.tools import ToolError

STORED = Path(__file__).parents[1] / "stored"
OLD_SAMPLES = ["notes-1.db", "workflow-1/notes.db", "workflow-2/notes.db"]

steps = st.tuples(
    st.sampled_from(["ann", "Ann"]),
    st.sampled_from(["new", "new", "update", "append", "delete", "read", "install", "clear", "restore"]),
    st.sampled_from([1000, 1001]),
    st.lists(st.sampled_from(["bear", "sword", "\nkeyword: den\n", "[memory:1000]"]), max_size=4).map(" ".join),
)


def all_that_shows(store, search):
    ranked = [search.ranked("bear sword", 5, by) for by in ("words", "meaning", "both")]
    found = search.words("bear OR den"), ranked, search.keywords("den"), search.spread()
    return found, store.snapshot(), len(store), store.accesses(), store.recent(3), store.sample(2, Random(0))


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(steps, min_size=4, max_size=12))
def test_a_namespace_behaves_as_if_it_had_the_file_to_itself(tmp_path_factory, steps):
    path, empty = tmp_path_factory.mktemp("store") / "notes.db", NoteStore().snapshot()
    twins = {name: [NoteStore(path, namespace=name), NoteStore()] for name in ("ann", "Ann")}
    searches = {name: [Searcher(store, embedders.hashed) for store in pair] for name, pair in twins.items()}
    for shared, _ in twins.values():
        shared.db.execute("PRAGMA synchronous = OFF")
    for name, verb, number, text in steps:
        special = {"new": ("t", text), "install": (9000, "t", text), "clear": (), "restore": (empty,)}
        for store in twins[name]:
            with suppress(ToolError):
                getattr(store, verb)(*special.get(verb, (number,) if verb in ("delete", "read") else (number, text)))
        for each, pair in twins.items():
            shared, alone = map(all_that_shows, pair, searches[each])
            assert shared == alone


def test_receipts_and_counted_ids_are_a_namespace_s_own(tmp_path):
    ann, bob = (NoteStore(tmp_path / "notes.db", namespace=name) for name in ("ann", "bob"))
    ann.save_receipt("me", Receipt(1, b"x"))
    assert (ann.receipt("me"), bob.receipt("me")) == ((1, b"x"), (0, b""))
    assert [ann.take_id("tag"), ann.take_id("tag"), bob.take_id("tag")] == [1, 2, 1]


@pytest.mark.parametrize("name", [None, "", " ann", "a\nb", "a\0", "x" * 201, 7, "\ud800"])
def test_a_name_that_may_be_a_mistake_is_refused_before_a_file_is_made(tmp_path, name):
    with pytest.raises(UserError, match="namespace's name"):
        NoteStore(tmp_path / "notes.db", namespace=name)
    assert not list(tmp_path.iterdir())


def test_a_namespace_is_listed_once_it_holds_something(tmp_path):
    for name in ("熊", "'; DROP TABLE notes; --", "%"):
        NoteStore(tmp_path / "notes.db", namespace=name).new("t", "")
    assert NoteStore(tmp_path / "notes.db", namespace="new").namespaces() == ["%", "'; DROP TABLE notes; --", "熊"]


def test_an_added_table_follows_snapshots(tmp_path, monkeypatch):
    tags = Table("tags", ("CREATE TABLE IF NOT EXISTS tags (namespace TEXT, id INTEGER, icon BLOB)",), blobs=("icon",))
    tables = (*database.TABLES, tags)
    for module in ("database", "store"):
        monkeypatch.setattr(f"bearsword.memory.{module}.TABLES", tables)
    store, copy = NoteStore(tmp_path / "notes.db", namespace="ann"), NoteStore()
    with store.transaction():
        store.db.execute("INSERT INTO tags VALUES ('ann', ?, x'00ff'), ('bob', 1, x'')", (store.take_id("tag"),))
    copy.restore(store.snapshot())
    assert copy.db.execute("SELECT * FROM tags").fetchall() == [("default", 1, b"\0\xff")]
    assert copy.take_id("tag") == 2


def old_content(path):
    with closing(sqlite3.connect(path)) as db:
        notes, vectors, counters = (
            db.execute(f"SELECT * FROM {table}").fetchall() for table in ("notes", "vectors", "counters")
        )
    return notes, dict(vectors), counters[0]


@pytest.mark.parametrize("sample", OLD_SAMPLES)
def test_an_old_store_is_read_as_it_is_and_stays_whole_when_many_first_writes_upgrade_it(tmp_path, sample):
    path = shutil.copyfile(STORED / sample, tmp_path / "a #1?.db")
    notes, vectors, counters = old_content(path)
    reader, writers = NoteStore(path), [NoteStore(path, namespace=name) for name in "abc"]
    assert notes and list(reader) == notes and not list(writers[0])
    assert path.read_bytes() == (STORED / sample).read_bytes()
    with ThreadPoolExecutor() as pool:
        assert {note.id for note in pool.map(lambda store: store.new("t", ""), writers)} == {1000}
    for store in (reader, NoteStore(path)):
        assert list(store) == notes and (store.clock, store.next_id, len(store)) == counters
        assert {digest: store.vector(digest) for digest in vectors} == vectors
        assert store.namespaces() == ["a", "b", "c", "default"]


def test_a_reader_of_an_old_store_sees_what_an_old_program_writes_to_it(tmp_path):
    path = shutil.copyfile(STORED / "notes-1.db", tmp_path / "notes.db")
    reader = NoteStore(path)
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("UPDATE notes SET text = 'Later'")
    assert reader.get(1000).text == "Later"


def test_an_upgrade_that_fails_leaves_the_old_store(tmp_path, monkeypatch):
    path = shutil.copyfile(STORED / "notes-1.db", tmp_path / "notes.db")
    store = NoteStore(path)
    monkeypatch.setattr(database, "TABLES", (Table("last", ("Not SQL",)),))
    with pytest.raises(sqlite3.OperationalError):
        store.new("t", "")
    assert path.read_bytes() == (STORED / "notes-1.db").read_bytes()


def test_the_stored_store_with_namespaces_opens_whole(tmp_path):
    ann = NoteStore(shutil.copyfile(STORED / "notes-3.db", tmp_path / "notes.db"), namespace="ann")
    assert ann.counts() == {"notes": 3, "triples": 2, "records": 1, "pictures": 1} and ann.get(1002).title == "Tove"
    assert [str(note) for note in ann.sibling("bob")] == ["[memory:1000] Lunch\nBob's own."]


def test_a_workflow_runs_in_the_namespace_that_it_is_given_on_a_tape_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("ann", "bob"):
        command = ["run", "workflow:lesson", "--notes", "notes.db", "--namespace", name]
        CliRunner().invoke(workflow.app, command, catch_exceptions=False)
        assert NoteStore("notes.db", namespace=name).get(1000).keywords == ["lesson"]
    assert NoteStore("notes.db").namespaces() == ["ann", "bob"]
    store = NoteStore("notes.db", namespace="ann")
    Agent("mock", "", store=store, tape="tape.jsonl").close()
    with pytest.raises(UserError, match="another namespace"):
        Agent("mock", "", store=store.sibling("bob"), tape="tape.jsonl")
