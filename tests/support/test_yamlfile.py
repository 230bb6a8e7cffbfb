import json
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bearsword.support.errors import UserError
from bearsword.support.yamlfile import MAX_FILE_BYTES, dump_yaml, explain, load_yaml, read_yaml


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("on", "on"),
        ("no", "no"),
        ("Yes", "Yes"),
        ("TRUE", True),
        ("false", False),
        ("~", None),
        ("1e-3", 0.001),
        ("20_000", 20000),
        ("010", 10),
        ("-.5", -0.5),
        ("12:30", "12:30"),
        ("2025-01-02", "2025-01-02"),
        ("'7'", "7"),
        ("熊", "熊"),
    ],
)
def test_scalars(written, value):
    data = load_yaml(f"on: {written}", "f").data
    assert data == {"on": value}
    assert type(data["on"]) is type(value)


def test_a_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "設定.yaml"
    path.write_bytes("\ufeffa: 1 \t\r\n\r\nb: |\r\n  熊\r\n".encode())
    assert read_yaml(path).data == {"a": 1, "b": "熊\n"}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "shift_jis"])
def test_other_encodings_are_told_to_save_as_utf8(tmp_path, encoding):
    path = tmp_path / "f.yaml"
    path.write_text("a: 熊", encoding=encoding)
    with pytest.raises(UserError, match="UTF-8"):
        read_yaml(path)


def test_missing_and_huge_files(tmp_path):
    with pytest.raises(UserError, match="No such file"):
        read_yaml(tmp_path / "f.yaml")
    (tmp_path / "f.yaml").write_text("#" * (MAX_FILE_BYTES + 1))
    with pytest.raises(UserError, match="larger than the limit"):
        read_yaml(tmp_path / "f.yaml")


def bomb(link):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {link([f'*a{n}'] * 9)}\n" for n in range(20))


REFUSED = {
    "line 3: duplicate key 'a', first given on line 1": "a: 1\nb: 2\na: 3",
    "line 1: nested deeper": "[" * 100 + "]" * 100,
    "line 1: .*nest": "[" * 100_000,
    "aliases nest deeper": "&a [*a]",
    "aliases nest deeper than": "&a {<<: *a}",
    "with aliases expanded": bomb(lambda names: f"[{', '.join(names)}]"),
    "characters, with aliases expanded": bomb(lambda names: f"{{<<: [{', '.join(names)}]}}"),
    "50,000 values": "[" + "1," * 200_000 + "]",
    "tags are not supported": "a: !!python/name:os.getcwd",
    "line 2: .*spaces, not tabs": "a:\n\tb: 1",
    "Remove the ``` lines": "```yaml\na: 1\n```",
    "no-break or full-width spaces": "a:\u00a01\nb: 2",
    "in quotes": "with: {a: ${{b}}}",
    "line 2: .*another document": "a: 1\n---\na: 2",
    "undefined alias": "a: *b",
    "control characters": "a: \x00",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_file_and_cause(message):
    with pytest.raises(UserError, match=f"^f.*{message}"):
        load_yaml(REFUSED[message], "f")


def test_merged_keys_give_way_to_own_keys():
    assert load_yaml("- &base {a: 1, b: 2}\n- {<<: *base, b: 3}", "f").data[1] == {"a": 1, "b": 3}


def test_lines_of_paths_and_of_their_ancestors():
    document = load_yaml("# about\nSteps:\n  - a: 1\n\n  - a: 2\n    b: 3\n", "f")
    assert document.line(["steps", 1, "b"]) == 6
    assert document.line(["steps", 1, "absent"]) == 5
    assert document.where(["steps", 1, "UnionMember", "b"]) == "f, line 6, Steps[1].b"


def test_validation_errors_name_line_key_value_and_nearest_name():
    class Settings(BaseModel):
        model_config = ConfigDict(extra="forbid")
        reward: Literal["progress", "goal"]
        turns: int = Field(gt=0)
        seeds: int

    document = load_yaml("reward: progres\nturns: -4\nsedes: 3", "f")
    with pytest.raises(ValidationError) as caught:
        Settings.model_validate(document.data)
    assert str(explain(caught.value, document, Settings.model_fields)).splitlines() == [
        "f, line 1, reward: unknown value 'progres'. Did you mean 'progress'?",
        "f, line 2, turns: Input should be greater than 0, not -4.",
        "f, line 1: the key 'seeds' is missing.",
        "f, line 3, sedes: unknown key 'sedes'. Did you mean 'seeds'?",
    ]


words = st.text("ab 熊:#'on1", max_size=6)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=10))
def test_json_and_dumps_read_as_themselves(data):
    assert load_yaml(dump_yaml([data, "1e-3", "tRue", "a\x85b"]), "f").data == [data, "1e-3", "tRue", "a\x85b"]
    assert load_yaml(json.dumps(data, ensure_ascii=False), "f").data == data


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("a1 \n\t:-[]{},&*<!?|'\"\\#%._e\ud800", max_size=25))
def test_any_text_is_read_or_refused_with_its_source(text):
    try:
        assert load_yaml(text, "f").line([]) >= 1
    except UserError as error:
        assert str(error).startswith("f")
