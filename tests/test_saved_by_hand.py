"""Files as people, editors and other programs save them read like clean ones, or are refused with their cause."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword import run_sweep
from bearsword.agents.llm.settings import ModelSettings
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.report.folder import read_folder
from bearsword.experiments.report.setup import SweepSetup
from bearsword.experiments.results.rows import saved_rows
from bearsword.support.errors import UserError
from bearsword.support.yamlfile import load_yaml
from bearsword.tasks.conversation.data import load
from bearsword.workflows.files import read_workflow

QUESTIONS = [{"text": "Where do I live?", "answer": "Leeds", "evidence": "m1"}]


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def read_servers():
    pytest.importorskip("mcp")
    from bearsword.integrations.mcp.servers_file import read_servers

    return read_servers


def test_a_chat_as_providers_log_it(saved):
    parts = [{"type": "text", "text": "I moved"}, {"type": "image_url"}, {"type": "text", "text": "to Leeds."}]
    messages = [
        {"id": "m1", "role": "user", "content": parts},
        {"role": "assistant", "tool_calls": [{"id": "1"}]},
        {"role": "assistant", "content": [{"type": "tool_use", "input": {}}]},
        {"role": "assistant", "content": "Noted.", "tool_calls": []},
    ]
    dataset = load(saved("chats.jsonl", json.dumps({"messages": messages, "questions": QUESTIONS})))
    assert [message.text for message in dataset.conversations[0].messages] == ["I moved\nto Leeds.", "Noted."]
    assert "2 empty texts" in dataset.summary


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"messages": []}]\n[{"messages": []}]', "line 1: more follows the list's ]"),
        ("id,speaker,text\n1,user,Hi", "Each entry is a JSON object"),
        ("{'messages': []}", "plain double quotes"),
        ('[{"question": "Pizza?", "classification_task_options": ["a", "b"]}]', "'preference' is missing"),
    ],
)
def test_a_log_of_another_form_is_told_ours(saved, text, cause):
    with pytest.raises(UserError, match=cause):
        load(saved("chats.jsonl", text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"type": "object", "required": ["a"], "required": ["b"]}', "'required' is given twice"),
        ('{\n"type": "object",\n}', "Remove the trailing comma"),
        ('// Ours\n{"type": "object"}', "line 1: .* Remove the comment"),
        ('```json\n{"type": "object"}\n```', "Remove the ``` lines"),
        ('{"command": "C:\\Users\\ann"}', "each backslash twice"),
        ('{"maximum": NaN}', "NaN is not a number"),
        ('{"title": "\\ud83d"}', "half of a character"),
        ("[" * 100_000, "nested too deeply"),
        ("\n", "The file is empty"),
    ],
    ids=lambda value: value[:30],
)
def test_slips_in_json_settings(saved, read_servers, text, cause):
    path = saved("mine.json", text)
    with pytest.raises(UserError, match=cause):
        ModelSettings.of(model="mock", records={"guest": path})
    with pytest.raises(UserError, match=cause):
        read_servers(path)


def test_a_server_is_left_out_only_if_it_is_disabled(saved, read_servers):
    servers = {str(flag): {"command": "x", "disabled": flag} for flag in (True, False, "true", "false")}
    servers["True"]["autoApprove"] = []
    assert list(read_servers(saved("mcp.json", json.dumps({"mcpServers": servers})))) == ["False", "false"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scenarios: {episode_turns: [1,000, 2,000]}", "the comma in '1,000' makes two values"),
        ("scenarios: {op_cost: [0,05]}", "the comma in '0,05'"),
        ("scenarios: {op_cost: 0,5}", "the comma in '0,5'"),
        ('scenarios: {layout_file: "C:\\Users\\map.txt"}', "backslashes in single quotes"),
        ('scenarios: {layout_file: "D:\\maps.txt"}', "backslashes in single quotes"),
        ("seeds: 2\n---\nturns: 5", "line 2: .* Remove the --- line"),
    ],
)
def test_slips_in_a_config(saved, text, cause):
    with pytest.raises(UserError, match=cause):
        load_plan(saved("sweep.yaml", text))


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.integers(-999, 999) | st.floats(-2, 2)))
def test_a_list_of_numbers_needs_no_spaces(numbers):
    assert load_yaml(json.dumps(numbers, separators=(",", ":")), "list").data == numbers


@pytest.mark.parametrize("key", ["If:", "aux_prompt: # Save it"])
def test_an_empty_condition_or_prompt_is_never_passed_over(saved, key):
    path = saved("flow.yaml", f"steps:\n  - tool: memory_new\n    {key}\n")
    with pytest.raises(UserError, match=r"line 3, .*the value is empty"):
        read_workflow(path)
    with pytest.raises(UserError, match=r"line 3, .*the value is empty"):
        load_plan(saved("sweep.yaml", "agent: {model: mock}\nturns: 5\nbandits: flow.yaml"))


def test_a_variable_may_start_with_no_value(saved):
    assert read_workflow(saved("flow.yaml", "env:\n  found:\nsteps: [{tool: memory_new}]")).env == {"found": None}


@pytest.fixture
def results(tmp_path):
    return shutil.copytree(Path(__file__).with_name("stored") / "results-1", tmp_path / "results")


def save_runs_again(folder, changes, encoding="utf-8", delimiter=","):
    rows = list(csv.DictReader((folder / "runs.csv").read_text().splitlines()))
    with (folder / "runs.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows([rows[0] | changes, *rows[1:]])


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ([{"mean_reward": ""}], "row 2 is a finished run with no mean_reward"),
        ([{"turns": "1,500"}], "row 2 has '1,500' under turns"),
        ([{"error": "é"}, "cp1252"], "not UTF-8"),
        ([{}, "utf-8", ";"], "parted by commas"),
    ],
)
def test_results_that_a_spreadsheet_changed_are_never_ranked(results, how, cause):
    save_runs_again(results, *how)
    with pytest.raises(UserError, match=cause):
        read_folder(results, SweepSetup())


def test_the_advice_on_a_changed_table_works(tmp_path):
    keys = {"out": tmp_path / "out", "scenarios": "classic", "bandits": "uniform", "seeds": 2, "turns": 9}
    folder = run_sweep(**keys, scores=False).folder
    save_runs_again(folder, {}, delimiter=";")
    with pytest.raises(UserError, match="Move any CSV file that was changed away, and run"):
        read_folder(folder, SweepSetup())
    (folder / "runs.csv").rename(tmp_path / "mine.csv")
    run_sweep(**keys, scores=False)
    assert len(read_folder(folder, SweepSetup())[0].entrants[0].finished) == 2


def test_a_replay_names_the_results_that_it_cannot_read(results):
    save_runs_again(results, {"error": "é"}, "cp1252")
    with pytest.raises(UserError, match=r"runs\.csv is not as a sweep writes it"):
        saved_rows(results)
