"""Arguments as models really write them."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from bearsword.agents.llm.messages import Request
from bearsword.agents.llm.providers.malformed_calls import AS_WRITTEN, CUT_OFF, repaired
from bearsword.experiments import model_tapes
from bearsword.experiments.sweep import run_sweep
from bearsword.tools import Tool
from tests.agents.llm.loopback import Call, Say
from tests.agents.llm.scripts import ACT, calls, prose, scripted


class Point(BaseModel):
    x: int
    y: int = 0


def save(text: str, count: int = 3, tags: list[str] | None = ["a"], at: list[Point] = []): ...  # noqa: B006


def erase(number: int): ...
def show(number: int): ...


TOOLS = [{"name": tool.name, "parameters": tool.parameters} for tool in map(Tool.of, (save, erase, show))]
HI = {"text": "hi"}


def raw(arguments, name="save"):
    return prose(None) | {"tool_calls": [{"id": "a", "function": {"name": name, "arguments": arguments}}]}


def made(message, cut_off=False):
    calls = repaired(message, Request([], TOOLS), cut_off=cut_off).get("tool_calls", ())
    return [(call["function"]["name"], call["function"]["arguments"]) for call in calls]


def meant(message):
    return [(name, json.loads(arguments)) for name, arguments in made(message)]


def answer(text, cut_off=False):
    return repaired(prose(text), Request([], schema=TOOLS[0]["parameters"]), cut_off=cut_off)["content"]


SLIPS = [
    ('{"text": "hi", "count": null}', HI),
    ('{"text": "hi", "tags": null}', HI | {"tags": None}),
    ('{"text": "hi", "at": [{"x": 1, "y": null}]}', HI | {"at": [{"x": 1}]}),
    ('{"text": "[1]", "tags": "[\\"b\\"]"}', {"text": "[1]", "tags": ["b"]}),
    ('```json\n{"text": "hi"}\n```', HI),
    ("{'text': 'hi', 'count': None}", HI),
    ("{'text': 'it\\'s \"so\"\\n'}", {"text": 'it\'s "so"\n'}),
    ('{"text": "hi", "tags": ["b",],}', HI | {"tags": ["b"]}),
    ('{text: "hi", count: 2}', HI | {"count": 2}),
    ('{"text": "hi" "count": 2}', HI | {"count": 2}),
    ('{"text": "hi", // it\'s a greeting\n "count": 2}', HI | {"count": 2}),
    ("{“text”: “hi”}", HI),
    ('{"text": "two\nlines"}', {"text": "two\nlines"}),
    ('{"text": "she said "go" twice"}', {"text": 'she said "go" twice'}),
    ('{"text": "it\\\'s"}', {"text": "it's"}),
    (r'{"text": "C:\dir"}', {"text": r"C:\dir"}),
    (json.dumps(json.dumps(HI)), HI),
    ('{"name": "save", "arguments": {"text": "hi"}}', HI),
    ('{"name": "save", "parameters": "{\\"text\\": \\"hi\\"}"}', HI),
    ('{"type": "object", "properties": {"text": "hi"}}', HI),
    ('[{"text": "hi"}]', HI),
    ('{"text": "hi"}<|call|>', HI),
    ('{"text": "hi"}}', HI),
    ('{"text": "hi"}{"text": "hi"}', HI),
    ('{"text": "end with </think>",}', {"text": "end with </think>"}),
]


@pytest.mark.parametrize(("written", "arguments"), SLIPS)
def test_malformed_arguments_are_repaired(written, arguments):
    assert meant(raw(written)) == [("save", arguments)]
    assert json.loads(answer(written)) == arguments


@pytest.mark.parametrize(
    "written",
    [
        '{"text": "The bear is at (2,',
        '{"text": "hi", "count": 12',
        '{"text": "f() { return 1 }',
        '{"text": "use {"a": 1}',
        '{"text": }',
        '{"text": "hi", ...}',
        '{"text": "hi"}, "count": 2}',
        '{"text": "hi"}{"text": "ho"}',
        '{"text": "hi", "count": 2 + 3}',
        '{"text": "hi", "count": 1,000}',
        '{"text": null}',
        "hi",
    ],
)
def test_what_would_take_a_guess_is_left_to_be_refused(written):
    assert made(raw(written)) == [("save", written)]


CALL = '{"name": "save", "arguments": {"text": "hi"}}'


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"Here's my call: {CALL}",
        f"I will save it.\n```json\n{CALL}\n```\nThat's all.",
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"[TOOL_CALLS] [{CALL}]",
        f'Perhaps\n{{"name": "erase", "arguments": {{"number": 1}}}}\nNo.</think>\n{CALL}',
        f'{{"tool_calls": [{{"type": "function", "function": {CALL}}}]}}',
        '<|python_tag|>{"type": "function", "name": "save", "parameters": {"text": "hi", "count": null}}',
        '[TOOL_CALLS]save[ARGS]{"text": "hi"}',
        '<function=save>{"text": "hi"}</function>',
        "<tool_call>\n<function=save>\n<parameter=text>\nhi\n</parameter>\n</function>\n</tool_call>",
        '{"action": "save", "action_input": {"text": "hi"}}',
        '{"tool": "save", "text": "hi"}',
        '{"save": {"text": "hi"}}',
        '{"text": "hi"}',
        'save({"text": "hi"})',
        "[save(text='hi')]",
        '```python\ndefault_api.save(text="hi")\n```',
    ],
)
def test_a_call_in_the_text_is_made(text):
    assert meant(prose(text)) == [("save", HI)]


@pytest.mark.parametrize(
    "text",
    [
        f"I could send {CALL} but I will not.",
        "I will not call erase(number=1)",
        f"<think>Perhaps\n{CALL}\n",
        f"{'Perhaps'}\n{CALL}\nNo.</think>I am done.",
        '{"number": 1}',
        '{"name": "burn", "arguments": {}}',
        CALL[:-1],
        f'{{"name": "save", "arguments": {{"text": {CALL}\n',
        "save(text=input())",
    ],
)
def test_talk_of_a_call_is_no_call(text):
    assert made(prose(text)) == []


def test_a_name_loses_its_prefix_and_its_tokens():
    assert meant(raw('{"text": "hi"}', "functions.Save<|channel|>commentary")) == [("save", HI)]


def test_an_answer_in_json_comes_from_after_the_reasoning():
    assert json.loads(answer('Is {"text": "draft"} right? No.</think>\n{"text": "hi"}')) == HI
    assert json.loads(answer(f'{json.dumps(TOOLS[0]["parameters"])}\nMy answer: {{"text": "hi"}}')) == HI
    assert answer('<think>Is {"text": "draft"} right?') is None


def test_nothing_is_taken_from_the_end_of_a_reply_that_was_cut_off():
    whole, closed_by_the_server = raw('{"text": "hi"}'), raw('{"text": "The bear is at"}')
    both = whole | {"tool_calls": whole["tool_calls"] + closed_by_the_server["tool_calls"]}
    assert made(both, cut_off=True) == [("save", '{"text": "hi"}'), ("save", CUT_OFF)]
    assert made(prose(f"Perhaps\n{CALL}\nor"), cut_off=True) == []
    assert answer('Is {"text": "draft"} right', cut_off=True) is None


def test_a_sound_reply_is_untouched():
    for message in (raw('{"text":  "hi"}'), raw("", "show"), prose("Hello."), prose(None)):
        assert repaired(message, Request([], TOOLS), cut_off=False) is message


TEXTS = st.text(st.sampled_from(list("ab 熊\"'\\{}[](),:/\n`<>")), max_size=12)
ARGUMENTS = st.fixed_dictionaries({"text": TEXTS, "count": st.integers(), "tags": st.lists(TEXTS, max_size=2)})
SPELLINGS = st.sampled_from([repr, json.dumps, lambda one: f"{json.dumps(one, ensure_ascii=False)[:-1]},}}"])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(ARGUMENTS, SPELLINGS)
def test_every_value_survives_and_no_beginning_of_one_is_taken(arguments, spell):
    written = spell(arguments)
    assert meant(raw(written)) == [("save", arguments)]
    for cut in (written[:length] for length in range(1, len(written))):
        assert made(raw(cut)) == [("save", cut)] and made(prose(f"save({cut}")) == []


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"{}[]()\"',:\\\n1", "save", '"text"', '"name"', '"arguments"', "null", "\\ud800"])))
def test_any_text_gives_a_message_that_a_tape_can_hold(parts):
    for message in (raw("".join(parts)), prose("".join(parts))):
        assert json.dumps(repaired(message, Request([], TOOLS), cut_off=False), ensure_ascii=False).encode()


def test_each_provider_takes_back_a_history_with_repaired_calls(server, wire, tmp_path):
    server.script += [
        Call("memory_list_random", {"count": None}),
        Say('Which way?</think>{"name": "command", "arguments": {"action": "down"}}'),
    ]
    never = {"kind": "fixed", "arm": 0}
    (row,) = run_sweep(
        out=tmp_path, agent=server.settings(wire), seeds=1, turns=2, scenarios="classic", bandits=never
    ).runs
    assert (row["calls"], row["bad_arguments"], row["prose_replies"], server.refusals) == (3, 0, 0, [])
    (tape,) = tmp_path.glob("tapes/*")
    assert "Which way?" in tape.read_text("utf-8") and AS_WRITTEN not in str([seen.body for seen in server.seen])
    assert model_tapes.differing_columns(model_tapes.replay(tape), row) == []


def test_a_model_is_told_that_its_call_was_cut_off():
    cut = repaired(calls(("act", {"what": "the fir"})), Request([], TOOLS), cut_off=True)
    agent, script, done = scripted(cut, calls(("act", {"what": "the first"})))
    agent.perform(ACT)
    assert done == ["the first"] and "cut off within this call" in script.text()


def test_a_released_tape_with_malformed_calls_replays_as_it_ran():
    row = model_tapes.replay(Path(__file__).parents[2] / "stored" / "tape-1-slips.jsonl")
    assert [row[key] for key in ("status", "calls", "bad_arguments", "prose_replies")] == ["ok", 8, 3, 2]
