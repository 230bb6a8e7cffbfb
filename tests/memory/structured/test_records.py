import json
import re

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel

from bearsword.agents.llm.settings import ModelSettings
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.record_tools import RecordTools
from bearsword.memory.structured.records import Records
from bearsword.support.errors import UserError
from bearsword.tools import ToolError

PERSON = {
    "type": "object",
    "properties": {
        "age": {"type": "integer", "minimum": 0},
        "born": {"type": "string", "format": "date"},
        "seen": {"type": "string", "format": "date-time"},
        "likes": {"type": "array", "items": {"$ref": "#/definitions/food"}},
        "child": {"$ref": "#"},
        "story": {"type": "string"},
    },
    "required": ["age"],
    "additionalProperties": False,
    "definitions": {"food": {"enum": ["pizza", "寿司"]}},
}


def people(path=None, namespace="default"):
    return Records(NoteStore(path, namespace=namespace), {"person": PERSON})


def test_a_save_replaces_the_record_of_that_name_and_keeps_its_id_and_pin():
    records = people()
    records.save("person", "Søren", {"age": 3, "seen": "2026-01-02T03:04:05Z"}, pinned=True)
    records.save("Person", " søren", {"age": 4, "likes": ["寿司"]})
    assert list(map(str, records.pinned())) == ['[record:1] person søren: {"age": 4, "likes": ["寿司"]}']
    records.pin("person", "SØREN", False)
    assert records.pinned() == [] and records.delete("person", "søren").id == 1 and records.all() == []


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({}, "record: 'age' is a required"),
        ({"age": "3"}, "record.age: '3' is not of type 'integer'"),
        ({"age": 3, "born": "2026-02-30"}, "not a 'date'"),
        ({"age": 3, "seen": "Tuesday"}, "not a 'date-time'"),
        ({"age": 3, "child": {"age": 1, "likes": ["soup"]}}, "record.child.likes[0]: 'soup' is not one of"),
        ({"age": "3" * 9000}, "' is not of type 'integer'"),
        ({"age": float("nan")}, "only JSON values"),
        ({"age": {3}}, "only JSON values"),
        ([3], "a JSON object"),
        ({"age": 3, "story": "x" * 20_000}, "20,000 characters at most"),
        ({"age": 3, "story": "x" * 8000}, "Pinned records hold 8,000"),
    ],
)
def test_a_refused_record_names_its_fault_and_leaves_the_old_one(value, cause):
    records = people()
    old = records.save("person", "Tove", {"age": 30}, pinned=True)
    with pytest.raises(ToolError, match=re.escape(cause)) as refusal:
        records.save("person", "Tove", value)
    assert records.all() == [old] and len(str(refusal.value)) < 400


@pytest.mark.parametrize(
    ("schemas", "cause"),
    [
        ({"a person": PERSON}, "small letters"),
        ({"person": {"type": "array"}}, "type: object"),
        ({"person": 3}, "type: object"),
        ({"person": {"type": "object", "required": "age"}}, r"not valid at \$.required"),
        ({"person": {"type": "object", "properties": {"a": {"pattern": "("}}}}, "not a 'regex'"),
        ({"person": {"type": "object", "properties": {"a": {"$ref": "other.json"}}}}, "not a path within it"),
        ({"person": {"type": "object", "properties": {"a": {"$ref": "#/$defs/gone"}}}}, "not a path within it"),
        ({"person": "missing.json"}, "Cannot read missing.json"),
        ("person.json", "each kind of record"),
    ],
)
def test_a_bad_schema_is_refused_with_the_settings(schemas, cause):
    with pytest.raises(UserError, match=cause):
        ModelSettings.of(model="mock", records=schemas)


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_a_schema_is_read_from_a_file_as_editors_save_it(indent, tmp_path):
    schema = PERSON | {"title": "😀", "$schema": "http://json-schema.org/draft-07/schema#", "maxProperties": 9}
    (tmp_path / "person.json").write_text(json.dumps(schema, indent=indent), "utf-8-sig", newline="\r\n")
    assert ModelSettings.of(model="mock", records={"person": tmp_path / "person.json"}).records == {"person": schema}


def test_the_model_is_shown_a_schema_that_means_the_same():
    shown = Draft202012Validator(RecordTools(people()).tools()[0].parameters)
    for food, fits in (("pizza", True), ("soup", False)):
        assert shown.is_valid({"name": "Tove", "record": {"age": 3, "child": {"age": 1, "likes": [food]}}}) == fits


class Tree(BaseModel):
    age: int
    twigs: list["Tree"] = []


def test_a_schema_may_be_a_reference_as_pydantic_makes_it_but_not_to_itself():
    records = Records(NoteStore(), {"tree": Tree.model_json_schema(), "loop": {"$ref": "#"}})
    assert records.save("tree", "Oak", {"age": 9, "twigs": [{"age": 1}]}).id == 1
    with pytest.raises(ToolError, match=r"record.twigs\[0\]: 'age' is a required"):
        records.save("tree", "Oak", {"age": 9, "twigs": [{}]})
    with pytest.raises(ToolError, match="is a circle"):
        records.save("loop", "Any", {})


def test_records_keep_to_their_namespace_and_to_those_who_declare_their_kind(tmp_path):
    path = tmp_path / "notes.db"
    people(path, "ann").save("person", "Tove", {"age": 30}, pinned=True)
    bob = people(path, "bob")
    assert bob.all() == bob.pinned() == bob.of_kind("person") == []
    with pytest.raises(ToolError, match="no person called 'Tove'"):
        bob.delete("person", "Tove")
    bob.save("person", "Tove", {"age": 1})
    assert [record.value for record in people(path, "ann").pinned()] == [{"age": 30}]
    assert Records(NoteStore(path, namespace="ann")).pinned() == []
