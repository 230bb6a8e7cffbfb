"""Names that differ in more than case or width name different things."""

import json
import shutil
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.agents.llm.tapes.tape import Tape
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.names import key_of, likeness_of
from bearsword.memory.structured.records import Records
from bearsword.memory.structured.triples import Triples
from bearsword.memory.transfer.exporting import export
from bearsword.memory.transfer.importing import import_into
from bearsword.memory.transfer.reading import read_memories
from bearsword.tools import ToolError
from bearsword.workflows.steps import ForcedStep
from tests.agents.llm.scripts import calls, scripted

KINDS = {"guest": {"type": "object"}}
PAIRS = [("Thúy", "Thủy"), ("año", "ano"), ("мой", "мои"), ("Weiß", "Weiss"), ("10²", "102"), ("あめ", "アメ")]


@pytest.fixture
def stored(tmp_path):
    """Release 0.2.0 wrote these, with `converse`."""
    return shutil.copytree(Path(__file__).parents[2] / "stored/structured-2", tmp_path / "stored")


def converse(tape, store, *later):
    def save(name):
        return calls(("memory_record_save_guest", {"name": name, "record": {}}))

    facts = [{"subject": name, "predicate": "likes", "object": "phở"} for name in ("Thủy", "Thúy")]
    said = [save("Thủy"), save("Thúy"), *(calls(("memory_triple_new", fact)) for fact in facts)]
    steps = [("memory_record_read", {"kind": "guest", "name": "Thuy"}), ("memory_triple_entity", {"entity": "Thúy"})]
    agent = scripted(*said, tape=tape, store=store, records=KINDS, triples=True, recall=0, voluntary=False)[0]
    with agent:
        results = [agent.perform(ForcedStep((reply["tool_calls"][0]["function"]["name"],))) for reply in said]
        results += [agent.perform(ForcedStep((tool,), arguments)) for tool, arguments in steps]
        results += [agent.records.save("guest", name, {}) for name in later]
        agent.log("end")
    return results


@pytest.mark.parametrize(("one", "other"), PAIRS)
def test_two_names_keep_two_records_and_two_entities(one, other):
    store = NoteStore()
    records, triples = Records(store, KINDS), Triples(store)
    for name in (one, other):
        records.save("guest", name, {"is": name})
        assert triples.rivals(triples.add(name, "likes", f"tea of {name}")) == []
    assert [records.get("guest", name).value for name in (one, other)] == [{"is": one}, {"is": other}]
    assert [triple.subject for triple in [*triples.about(one, hops=2), *triples.history(other)]] == [one, other]
    assert len(triples.search(one)) == 2


@pytest.mark.parametrize("other", ["THỦY_O’BRIEN", "ｔｈủｙ  o'brien", unicodedata.normalize("NFD", "Thủy O'Brien")])
def test_two_spellings_of_one_name_keep_one_record(other):
    records = Records(NoteStore(), KINDS)
    assert records.save("guest", "Thủy O'Brien", {}).id == records.save("guest", other, {}).id


def test_a_name_without_its_accents_deletes_nothing_and_the_error_gives_the_spellings():
    records = Records(NoteStore(), KINDS)
    records.save("guest", "Thúy", {}), records.save("guest", "Thủy", {})
    with pytest.raises(ToolError, match="Did you mean 'Thúy' or 'Thủy'"):
        records.delete("guest", "Thuy")


@settings(max_examples=300, derandomize=True)
@given(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("İıΣςẞ_ ’‑ｶﾞ\u0301\u200b"), max_size=6))
def test_the_upgrade_cannot_give_two_records_one_key(name):
    assert likeness_of(key_of(name)) == likeness_of(name)


def test_a_released_store_opens_whole_and_then_keeps_names_apart(stored):
    before, store = (stored / "notes.db").read_bytes(), NoteStore(stored / "notes.db")
    records = Records(store, KINDS)
    assert records.get("guest", "thúy").id == 1 and [triple.id for triple in Triples(store).about("Thủy")] == [1]
    assert len(Triples(store).about("Phở")) == 2 and (stored / "notes.db").read_bytes() == before
    assert [records.save("guest", name, {}).id for name in ("Thuy", "Thủy", "Thúy")] == [2, 3, 1]
    assert [triple.id for triple in Triples(NoteStore(stored / "notes.db")).about("Thúy")] == [2]


@pytest.mark.parametrize("name", ["file.jsonl", "memory.jsonl"])
def test_a_released_tape_replays_as_it_ran(stored, name):
    results = converse(Tape(stored / name, replay_only=True), NoteStore())
    assert results[1].value == "Saved [record:1] guest Thúy." and "Thủy | likes" in results[5].value


@pytest.mark.parametrize(("name", "notes"), [("file.jsonl", "notes.db"), ("memory.jsonl", None)])
def test_a_released_tape_goes_on_with_names_apart(stored, name, notes):
    tape = stored / name
    tape.write_bytes(tape.read_bytes().removesuffix(b'{"type":"end"}\n'))
    for _ in range(2):
        assert converse(tape, NoteStore(notes and stored / notes), "Thủy")[-1].id == 2


def test_a_new_tape_replays_with_names_apart(tmp_path):
    first, again = (converse(tmp_path / "tape.jsonl", NoteStore()) for _ in range(2))
    assert first == again and first[1].value == "Saved [record:2] guest Thúy." and "Thủy" not in first[5].value


def test_an_import_keeps_names_apart(tmp_path):
    def imported(text):
        (tmp_path / "in.jsonl").write_text(text, encoding="utf-8")
        import_into(store := NoteStore(), {"default": next(iter(read_memories(tmp_path / "in.jsonl").values()))})
        return store

    records = Records(source := NoteStore(), KINDS)
    records.save("guest", "Thúy", {}), records.save("guest", "Thủy", {})
    assert Records(imported(export(source))).all() == records.all()
    graph = [{"type": "entity", "name": "Thúy"}, {"type": "relation", "from": "Thủy", "relationType": "is", "to": "6"}]
    assert Triples(imported("\n".join(map(json.dumps, graph)))).get(1).note is None
