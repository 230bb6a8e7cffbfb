import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.memory.forgetting import forget
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.records import Records
from bearsword.memory.structured.snapshots import Snapshots
from bearsword.memory.structured.triples import Triples
from bearsword.memory.transfer.exporting import export
from bearsword.memory.transfer.importing import import_into
from bearsword.memory.transfer.reading import read_memories
from bearsword.support.errors import UserError
from bearsword.tools import ToolError

STORED = Path(__file__).parents[1] / "stored"
PERSON = {"person": {"type": "object"}}
NOTE = {"type": "note", "title": "t", "text": ""}


def picture(grey):
    return np.full((2, 2), grey, np.uint8)


def full_store(path=None, namespace="default"):
    store = NoteStore(path, namespace=namespace)
    store.delete(store.new("Gone", "").id)
    den = Snapshots(store).new("熊の巣", "At (2, 3).\r\n\u2028 See [memory:1002] and [memory:1000].", picture(9))
    store.new("Tove", "Likes pizza. [memory:1001] [memory:9999]"), store.install(9999, "Map", "■")
    store.read(den.id), store.append(den.id, "Last.")
    triples = Triples(store)
    triples.add("Tove", "lives_in", "Oslo", note=1002, turn="turn 1")
    triples.add("Tove", "lives_in", "Leeds", replaces=1)
    Records(store, PERSON).save("person", "Tove", {"Age": 31, "height": 1.5, "pet": None}, pinned=True)
    return store


def take(store, folder, *lines):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    (folder / "in.jsonl").write_bytes(text.encode())
    return import_into(store, read_memories(folder / "in.jsonl"))


def test_the_stored_export_opens_whole():
    store = NoteStore(namespace="ann")
    import_into(store, read_memories(STORED / "notes-export-1.jsonl"))
    expected = full_store()
    assert [(note.id, note.title, note.text, note.accesses) for note in store.recent(9)] == [
        (note.id, note.title, note.text, note.accesses) for note in expected.recent(9)
    ]
    assert Triples(store).all() == Triples(expected).all() and Records(store).all() == Records(expected).all()
    assert list(Snapshots(store).pictures(1001)) == [1] and store.new("t", "").id == 1003


def test_in_a_used_namespace_links_sources_and_history_follow_their_new_ids(tmp_path):
    store, source = NoteStore(), full_store()
    own = [store.new(f"Own {number}", "") for number in range(3)]
    Triples(store).add("a", "b", "c"), Records(store, PERSON).save("person", "tove", {})
    done = take(store, tmp_path, export(source))
    assert done.added == {"notes": 3, "triples": 2, "pictures": 1} and "person Tove" in done.left_out[0]
    assert list(store)[:3] == own and Records(store).all()[0].value == {}
    assert (store.get(1004).links, store.get(1005).links) == ([1005, 1003], [1004, 9999]) and 1003 not in store
    assert Snapshots(store).pictures(1004) == Snapshots(source).pictures(1001)
    assert [(one.id, one.note, one.replaced_by) for one in Triples(store).all()[1:]] == [(2, 1005, 3), (3, None, None)]
    before = store.snapshot()
    assert not take(store, tmp_path, export(source)).added and store.snapshot() == before


def test_a_backup_restores_what_is_missing_and_revives_no_replaced_fact(tmp_path):
    store = full_store()
    backup = export(store)
    Triples(store).add("Tove", "lives_in", "York", replaces=2)
    forget(store, "record:1")
    assert take(store, tmp_path, backup).added == {"records": 1}
    assert [triple.object for triple in Triples(store).about("Tove")] == ["York"]


def test_notes_that_differ_only_in_a_picture_or_a_link_are_not_taken_for_the_same(tmp_path):
    ours, theirs = NoteStore(), NoteStore()
    for store, grey in ((ours, 0), (theirs, 255)):
        Snapshots(store).new("View", "", picture(grey))
        store.new("See", f"[{store.new(str(grey), '').name}]")
    assert take(ours, tmp_path, export(theirs)).added == {"notes": 3, "pictures": 1}


texts = st.lists(st.text(max_size=3) | st.integers(998, 1006).map("[memory:{}]".format), max_size=3).map("".join)
steps = st.lists(st.tuples(st.sampled_from(["new", "new", "append", "delete", "fact"]), st.integers(0, 3), texts))


def built(steps):
    store = NoteStore()
    for verb, number, text in steps:
        with suppress(ToolError):
            if verb == "fact":
                Triples(store).add("a", "is", text, note=1000 + number, replaces=[number] if number else ())
            elif verb == "new":
                store.new(str(number), text)
            else:
                getattr(store, verb)(1000 + number, *[text] * (verb == "append"))
    return store


@settings(max_examples=40, derandomize=True, deadline=None)
@given(steps, steps)
def test_an_export_comes_back_exactly_changes_nothing_held_and_adds_nothing_twice(tmp_path_factory, theirs, ours):
    folder, text, fresh, used = tmp_path_factory.mktemp("export"), export(built(theirs)), NoteStore(), built(ours)
    take(fresh, folder, text)
    assert export(fresh) == text
    held = {*used, *Triples(used).all()}
    take(used, folder, text)
    assert held <= {*used, *Triples(used).all()} and len(used) == len(list(used))
    assert not take(used, folder, text).added


def test_the_mcp_servers_entities_become_notes_and_its_relations_triples(tmp_path):
    store = NoteStore()
    relation = {"type": "relation", "from": "John Smith", "to": "Acme", "relationType": "works_at"}
    john = {
        "type": "entity",
        "name": "John_Smith",
        "entityType": "person",
        "observations": ["Speaks Spanish", "\ud83d"],
    }
    long = {"type": "entity", "name": "Acme", "entityType": "firm", "observations": [f"{n:099}" for n in range(450)]}
    assert take(store, tmp_path, relation, john, long, relation).added == {"notes": 4, "triples": 1}
    assert str(store.get(1000)) == "[memory:1000] John_Smith\nSpeaks Spanish\n?\nkeyword: person"
    assert [line for note in list(store)[1:] for line in note.text.split("\n")[:-1]] == long["observations"]
    assert str(*Triples(store).about("john smith")) == "[triple:1] John Smith | works_at | Acme (from memory:1000)"
    assert not take(store, tmp_path, john, long, relation).added


def test_no_id_in_a_file_takes_a_read_only_one_or_runs_the_ids_out(tmp_path):
    store = NoteStore()
    take(store, tmp_path, NOTE | {"id": 8999, "text": "[memory:999999999]"}, NOTE)
    assert store.ids() == [8999, 10_001] and store.get(8999).links == [10_000]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"type": "note", "title"', "not valid JSON"),
        ({"title": "t"}, "'type' is missing"),
        (NOTE | {"type": "notes"}, "Did you mean 'note'"),
        (NOTE | {"txt": ""}, "unknown key 'txt'"),
        (NOTE | {"id": 1000}, "same id"),
        (NOTE | {"text": "x" * 20_001}, "20,000 characters"),
        (NOTE | {"namespace": ""}, "namespace's name"),
        ({"type": "bearsword-notes", "version": 2}, "has format 2"),
        ({"type": "relation", "from": "a", "to": " ", "relationType": "b"}, "object is empty"),
        ({"type": "record", "kind": "a", "name": "b", "value": "[]"}, "JSON object"),
        ({"type": "picture", "note": 1000, "number": 1, "media_type": "image/png", "data": "AAAA"}, "whole PNG"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    with pytest.raises(UserError, match=f"line 2.*{cause}"):
        take(NoteStore(), tmp_path, NOTE | {"id": 1000}, line)


def test_an_import_that_fails_in_its_last_namespace_leaves_the_first_as_it_was(tmp_path):
    store = NoteStore(tmp_path / "notes.db")
    record = {"type": "record", "namespace": "b", "kind": "a", "name": "b", "pinned": True}
    with pytest.raises(UserError, match=r"Nothing was imported.*Pinned"):
        take(store, tmp_path, NOTE, record | {"value": json.dumps({"a": "x" * 9000})})
    assert store.namespaces() == [] and store.next_id == 1000
