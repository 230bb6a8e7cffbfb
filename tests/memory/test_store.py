import json
import shutil
import sqlite3
from contextlib import closing, suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.memory.notes import MAP_NOTE, MAX_TEXT, MAX_TITLE, note_id
from bearsword.memory.store import NoteStore
from bearsword.memory.watcher import Watcher
from bearsword.support.errors import UserError
from bearsword.tools import ToolError


@pytest.mark.parametrize(
    "written", [1002, "1002", "memory:1002", "[memory:1002]", '"1002"', " Memory: 1002 The title", "１００２"]
)
def test_ids_are_read_as_models_write_them(written):
    assert note_id(written) == 1002


@pytest.mark.parametrize("written", ["", "memory:", "the map", "workflow:1002", "1002abc", "10.02", "9" * 30, True])
def test_other_text_is_no_id(written):
    with pytest.raises(ToolError, match="like memory:1002"):
        note_id(written)


def test_ids_skip_the_read_only_range_and_are_never_reused():
    store = NoteStore()
    store.restore(store.snapshot() | {"next_id": 8999})
    assert [store.new("a", "").id, store.delete(store.new("b", "").id).id, store.new("c", "").id] == [
        8999,
        10000,
        10001,
    ]


def test_times_are_logical_and_only_reads_count_as_accesses():
    store = NoteStore()
    first, second = store.new("First", "a"), store.new("Second", "b")
    store.append(first.id, "c"), store.get(first.id), store.read(first.id)
    assert store.get(first.id) == (first.id, "First", "a\nc", 3, 1)
    assert [note.id for note in store.recent(5)] == [first.id, second.id]


def test_links_and_keywords_come_from_the_text():
    note = NoteStore().new("t", "See [memory:1002], [memory:9999].\nKeyword: Dead End\n[keyword: 熊] my keyword: no")
    assert (note.links, note.keywords) == ([1002, 9999], ["dead end", "熊"])


def test_a_change_past_a_limit_changes_nothing(monkeypatch):
    monkeypatch.setattr("bearsword.memory.store.MAX_NOTES", 2)
    store = NoteStore()
    note = store.new("t", "x" * MAX_TEXT)
    before = store.snapshot()
    for change in (lambda: store.append(note.id, "y"), lambda: store.new("t" * (MAX_TITLE + 1), "")):
        with pytest.raises(ToolError, match="at most"):
            change()
    assert store.snapshot() == before
    store.new("t", "")
    with pytest.raises(ToolError, match="full"):
        store.new("t", "")


def test_a_file_outlives_its_store(tmp_path):
    text = "'); DROP TABLE notes; -- 熊\0"
    with closing(NoteStore(tmp_path / "notes.db")) as store:
        note = store.new("Title", text)
    reopened = NoteStore(tmp_path / "notes.db")
    assert reopened.get(note.id).text == text and reopened.new("Next", "").id == note.id + 1


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("Not a database, but long enough to be taken for one." * 9)
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE notes (x)")
    NoteStore(tmp_path / "newer").close()
    with closing(sqlite3.connect(tmp_path / "newer")) as newer:
        newer.execute("PRAGMA user_version = 5")
    for name, cause in {"text": "not a note store", "other": "not a note store", "newer": "has format 5"}.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(UserError, match=cause):
            NoteStore(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("script", ["PRAGMA user_version = 7", "CREATE TABLE t (x); DROP TABLE t", ""])
def test_a_stranger_s_file_with_no_tables_is_left_alone(tmp_path, script):
    path = tmp_path / "a #1?.db"
    with closing(sqlite3.connect(path)) as other:
        other.executescript(script)
    before = path.read_bytes() or b"x"  # SQLite takes a file of one byte for an empty database.
    path.write_bytes(before)
    with pytest.raises(UserError, match="note store"):
        NoteStore(path)
    assert path.read_bytes() == before


def test_a_stranger_s_write_ahead_log_is_not_folded_into_their_file(tmp_path):
    (tmp_path / "live").mkdir()
    with closing(sqlite3.connect(tmp_path / "live/their.db")) as other:
        other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES (1)")
        crashed = shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    before = {path: path.read_bytes() for path in crashed.iterdir()}
    with pytest.raises(UserError, match="not a note store"):
        NoteStore(crashed / "their.db")
    assert len(before) == 3 and {path: path.read_bytes() for path in crashed.iterdir()} == before


def test_a_sample_depends_on_its_generator_alone():
    store = NoteStore()
    for number in range(20):
        store.new(str(number), "")
    assert store.sample(5, Random(1)) == store.sample(5, Random(1)) != store.sample(5, Random(2))


changes = st.tuples(
    st.sampled_from(["new", "update", "append", "delete", "restore"]),
    st.sampled_from([1000, 1001, 1002, MAP_NOTE]),
    st.text("ab\n", max_size=4),
)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.lists(st.lists(changes, max_size=4), max_size=6))
def test_no_changes_touch_a_read_only_note_or_escape_a_watcher(batches):
    store = NoteStore()
    the_map, start, watcher = store.install(MAP_NOTE, "Map", "■"), store.snapshot(), Watcher(store)
    for batch in batches:
        for verb, number, text in batch:
            arguments = {"new": ("t", text), "delete": (number,), "restore": (start,)}.get(verb, (number, text))
            with suppress(ToolError):
                getattr(store, verb)(*arguments)
        watcher.changes()
        assert sorted(watcher.notes.values()) == list(store)
        assert store.get(MAP_NOTE) == the_map and len(store) == len(store.ids())
    copy = NoteStore()
    copy.restore(json.loads(json.dumps(store.snapshot())))
    assert copy.snapshot() == store.snapshot()


def test_a_missing_folder_is_made_but_not_for_a_url_or_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NoteStore("a/b/notes.db").new("t", "x")
    for path in "postgresql://host/notes", "a/postgresql://host/notes", "~/notes.db", "a/b/notes.db/c/notes.db":
        with pytest.raises(UserError, match=r"note store|not a postgresql:// URL"):
            NoteStore(path)
    assert [path.name for path in tmp_path.iterdir()] == ["a"] and len(NoteStore("a/b/notes.db")) == 1
