"""`bearsword mcp`, through the official client."""

import os
import sys
import threading
from contextlib import closing, contextmanager

import psutil
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from typer.testing import CliRunner

from bearsword.agents.llm.agent import Agent
from bearsword.cli.main import app
from bearsword.integrations.mcp import server
from bearsword.integrations.mcp.server import make_server
from bearsword.integrations.mcp.service import Service
from bearsword.integrations.mcp.workflow_tools import catalogue
from bearsword.memory import embedders
from bearsword.memory.store import NoteStore
from bearsword.tools import ToolError
from tests.planning.test_solver import BLOCKS, SUSSMAN
from tests.workflows.stage import KEYWORDS, needs_keywords


@contextmanager
def talking_to(place, **options):
    """A function that calls a tool, and raises where the result is an error."""
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(place, **options)) as client:

        def call(tool_name, /, **arguments):
            result = portal.call(client.call_tool, tool_name, arguments)
            if result.is_error:
                raise ToolError(result.content[0].text)
            return result.content[0].text

        call.tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}
        yield call


@contextmanager
def serving(store, files=(), **options):
    with closing(Service(store, catalogue(files), **options)) as service, talking_to(make_server(service)) as call:
        yield call


@pytest.fixture
def store():
    return NoteStore()


@pytest.fixture
def call(store, monkeypatch):
    monkeypatch.setattr(embedders, "_load", lambda: pytest.fail("an embedding model was loaded"))
    with serving(store) as call:
        yield call


@pytest.mark.parametrize("mode", ["auto", pytest.param("legacy", marks=pytest.mark.slow)])
def test_the_command_serves_one_namespace_over_stdio_and_opens_no_port(mode, tmp_path):
    NoteStore(tmp_path / "my notes.db", namespace="bob").new("Secret", "Bob has a party too.")
    arguments = ["-m", "bearsword", "mcp", "--notes", "~/my notes.db", "--namespace", "ann"]
    environment = {"HOME": str(tmp_path), "PYTHONPATH": os.environ.get("PYTHONPATH", ""), "LC_ALL": "C"}
    command = StdioServerParameters(command=sys.executable, args=arguments, env=environment)
    with talking_to(command, mode=mode) as call:
        assert call("memory_words_search", query="party") == "Nothing found."
        with pytest.raises(ToolError, match="There is no note memory:1000"):
            call("memory_read", memory_id=1000)
        call("memory_new", title="熊", text="Ann's party is on Friday.")
        assert "熊: Ann's party" in call("memory_words_search", query="party")
        call("workflow_load", yaml="steps: [{tool: memory_new}]")  # It must end while this waits.
        (process,) = [child for child in psutil.Process().children() if "--namespace" in child.cmdline()]
        assert not process.net_connections("inet")
    assert not process.is_running()
    assert [note.title for note in NoteStore(tmp_path / "my notes.db", namespace="ann")] == ["熊"]


def test_the_memory_tools_keep_their_names_and_arguments(call):
    for tool in Agent("mock", "").memory.tools():
        assert call.tools[tool.name].input_schema == tool.parameters
    looking = {name for name, tool in call.tools.items() if tool.annotations.read_only_hint}
    assert {"memory_read", "memory_triple_search"} <= looking and not {"memory_delete", "workflow_step"} & looking


def test_every_search_works_with_no_model(call):
    call("memory_new", title="Gift", text="Tove likes pizza.\nkeyword: food")
    call("memory_new", title="Car", text="The tyres are worn.")
    call("memory_triple_new", subject="Tove", predicate="likes", object="pizza", source="memory:1000")
    call("memory_triple_new", subject="pizza", predicate="is sold at", object="Luigi's")
    assert call("memory_semantic_search", query="What does Tove like?").startswith("[memory:1000]")
    assert call("imagine_keywords", thought="some food").startswith("food")
    assert "Luigi's" in call("memory_triple_entity", entity="tove", hops=2)
    assert "from memory:1000" in call("memory_triple_search", query="What does Tove like?")


def test_search_by_meaning_is_switched_on(store, monkeypatch):
    monkeypatch.setattr(embedders, "local", lambda texts: embedders.hashed([t.replace("car", "auto") for t in texts]))
    with serving(store, by_meaning=True) as call:
        for text in "auto", "pizza":
            call("memory_new", title="Note", text=text)
        assert call("memory_semantic_search", query="car").startswith("[memory:1000]")


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("memory_nwe", {}, "Did you mean 'memory_new'"),
        ("memory_new", {"title": "A"}, "text: Field required"),
        ("memory_new", {"title": "A", "text": "x" * 20_001}, "20,000 characters at most"),
        ("workflow_next", {}, "No workflow is loaded"),
        ("workflow_step", {"tool": "skip"}, "No workflow is running"),
        ("workflow_load", {}, "either `name` or `yaml`"),
        ("workflow_load", {"name": "pyproject.toml"}, "There is no workflow"),
        ("workflow_load", {"yaml": "steps:\n- tool: memory_nwe"}, "line 2: there is no tool"),
        ("workflow_load", {"yaml": "steps: [{tool: memory_new, vote: 3}]"}, "cannot `vote`"),
        ("workflow_load", {"yaml": "steps: [{tool: memory_new, prob: learn}]"}, "Give a number"),
        ("workflow_load", {"name": "lesson", "variables": {"episod": "x"}}, "Did you mean 'episode'"),
        ("workflow_load", {"name": "lesson", "variables": '{"episode": []}'}, "holds text, a number"),
    ],
)
def test_a_bad_call_is_explained_and_changes_nothing(tool, arguments, said, call, store):
    with pytest.raises(ToolError, match=said):
        call(tool, **arguments)
    assert not len(store)


NOTES = """
name: Notes
env: {topic: bears, written: 0}
steps:
  - while:
      on: written < 2
      steps:
        - {tool: memory_new, with: {title: Fact}, aux_prompt: "Fact ${{written}} about ${{topic}}."}
        - {tool: setvar, with: {name: written, value: "${{written + 1}}"}}
  - {tool: memory_read, with: {memory_id: 1001}, if: listen_ai "Read it again?"}
"""


def test_a_client_is_told_only_its_next_step(store, tmp_path):
    (tmp_path / "Notes.yaml").write_text(NOTES)
    with serving(store, [tmp_path / "Notes.yaml"]) as call:
        assert call("workflow_list").startswith("notes: Notes Variables: topic, written.")
        first = call("workflow_load", name="Notes", variables={"topic": "${{written}}"})
        assert "Fact 0 about ${{written}}." in first and "again" not in first
        assert call("workflow_next") == call("workflow_next") == first
        assert (call("setvar", name="topic", value="swords"), call("getvar", name="topic")) == ("Set topic.", "swords")
        assert "Fact 1 about swords." in call("workflow_step", tool="memory_new", args={"title": "No", "text": "One."})
        assert "Read it again?" in call("workflow_step", tool="memory_new", args='{"text": "Two."}')
        last = call("workflow_step", tool="answer_yes_no", args={"yes": True})
        assert "Two." in last and last.endswith("The workflow has ended.\ntopic = swords\nwritten = 2")
        assert call("workflow_next").startswith("The workflow has ended.")
    assert [(note.title, note.text) for note in store] == [("Fact", "One."), ("Fact", "Two.")]


def test_a_direct_call_ends_the_step_only_if_it_is_what_was_asked_for(call, store):
    for title in "AB":
        store.new(title, "")
    call("workflow_load", yaml="steps: [{tool: memory_append_string, with: {memory_id: 1000}}]")
    assert call("memory_append_string", memory_id=1001, text="b") == "Appended to [memory:1001]."
    assert call("memory_append_string", memory_id="memory:1000", text="a").endswith("The workflow has ended.")
    assert [note.text for note in store] == ["a", "b"]


LOOKS = {
    "memory_read": {"memory_id": 1000},
    "memory_words_search": {"query": "a"},
    "memory_list_recent": {},
    "memory_triple_search": {"query": "a"},
    "getvar": {"name": "topic"},
}
ADDS = {
    "memory_new": {"title": "B", "text": "b"},
    "memory_append_string": {"memory_id": 1001, "text": "b"},
    "memory_triple_new": {"subject": "a", "predicate": "b", "object": "c"},
    "setvar": {"name": "topic", "value": "b"},
}
DELETE = "{tool: memory_delete, with: {memory_id: 1000}}"
SHAPES = ["steps: [{tool: %s, aux_prompt: Go.}, %s]", "steps: [{tool: %s, aux_prompt: Go.}]\nmeanwhile: [%s]"]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_tool_marked_read_only_never_moves_a_workflow_on(shape, call, store):
    store.new("A", "a")
    for name, arguments in LOOKS.items():
        assert call.tools[name].annotations.read_only_hint
        step = call("workflow_load", yaml="env: {topic: a}\n" + shape % (name, DELETE))
        assert "still waiting" in call(name, **arguments)
        assert call("workflow_next") == step and 1000 in store


@pytest.mark.parametrize("name", ADDS)
@pytest.mark.parametrize("meanwhile", [False, True])
def test_a_tool_marked_as_not_destructive_stops_before_a_step_that_is(name, meanwhile, call, store):
    for title in "AB":
        store.new(title, "a")
    assert call.tools[name].annotations.destructive_hint is False
    steps = "{tool: memory_new, with: {title: Added, text: c}}, " + DELETE
    call("workflow_load", yaml="env: {topic: a}\n" + SHAPES[meanwhile] % ("subwork_done" if meanwhile else name, steps))
    assert "memory_delete" in call(name, **ADDS[name]) and 1000 in store and store.recent(1)[0].title == "Added"
    assert "Deleted memory:1000" in call("workflow_step", tool="memory_delete") and 1000 not in store


def test_a_mistake_leaves_the_step_waiting(call):
    step = call("workflow_load", yaml="steps: [{tool: memory_read}, {tool: memory_new OR skip}]")
    for tool, arguments, said in [
        ("workflow_step", {"tool": "memory_delete"}, "ends with memory_read"),
        ("workflow_step", {"tool": "memory_read", "args": {"memory_id": 5}}, "There is no note"),
        ("workflow_load", {"yaml": "steps: 3"}, "valid list"),
    ]:
        with pytest.raises(ToolError, match=said):
            call(tool, **arguments)
        assert call("workflow_next") == step
    assert "skip()" in call("workflow_step", tool="give_up")
    assert call("workflow_step", tool="skip").endswith("has ended.")


def test_a_step_can_name_the_clients_own_tool(call, store):
    steps = """[{tool: web, with: {query: bears}}, {tool: memory_new, with: {title: Web, text: "${{result}}"}}]"""
    assert '{"query":"bears"}' in call("workflow_load", yaml=f"steps: {steps}", own_tools=["web"])
    call("workflow_step", tool="web", args={"tool_result": "They sleep."})
    assert store.get(1000).text == "They sleep."


def test_meanwhile_steps_come_between_the_calls_of_a_long_step(call):
    steps = "meanwhile: [{tool: memory_new, aux_prompt: Jot.}]\nsteps: [{tool: subwork_done, aux_prompt: Work.}]"
    call("workflow_load", yaml=steps)
    assert "Jot." in call("memory_triple_new", subject="a", predicate="b", object="c")
    assert "Work." in call("memory_new", title="A", text="b")
    assert call("workflow_step", tool="subwork_done").endswith("has ended.")


def test_a_workflow_that_fails_or_is_replaced_leaves_no_thread(call):
    with pytest.raises(ToolError, match=r"The workflow stopped.*line 1.*division"):
        call("workflow_load", yaml="steps: [{tool: memory_new, if: 1 / 0}]")
    for _ in range(5):
        call("workflow_load", yaml="steps: [{tool: /sys/workflow_do, with: {workflow_id: keywords}}]")
    threads = [thread for thread in threading.enumerate() if thread.name == "bearsword workflow"]
    for thread in threads[:-1]:
        thread.join(5)
    assert sum(thread.is_alive() for thread in threads) == 1
    assert "memory_list_random" in call("memory_read", memory_id=9994)


def test_a_long_report_is_cut_and_the_step_is_not(call, store):
    store.new("Long", "x" * 20_000)
    reply = call(
        "workflow_load", yaml="steps: [{tool: memory_read, with: {memory_id: 1000}, times: 20}, {tool: setvar}]"
    )
    assert len(reply) < 61_000 and "(Left out: " in reply and reply.endswith(call("workflow_next"))


@needs_keywords
def test_the_keyword_file_runs_unchanged(store):
    with serving(store, [KEYWORDS]) as call:
        store.new("Bears", "They sleep.")
        assert "How to add keywords" in call("workflow_load", name="keywords")
        call("workflow_step", tool="memory_read", args={"memory_id": 1000})
        call("workflow_step", tool="answer_yes_no", args={"yes": True})
        call("memory_append_string", memory_id=1000, text="keyword: winter")
        assert "Updated your scratchpad" in call("workflow_step", tool="subwork_done")
    assert store.get(1000).text.endswith("keyword: winter")


@pytest.mark.slow
def test_a_client_can_plan(call):
    call("workflow_load", name="workflow:plan", variables={"goal": "Stack them.", "domain": BLOCKS, "seconds": 60})
    assert "succeeded = true" in call("workflow_step", tool="pddl_solve", args={"problem": SUSSMAN}).casefold()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--notes", "other.txt"], "other.txt"),
        (["--notes", "new.db", "--workflow", "other.txt"], "a workflow has the key `steps`"),
        (["--notes", "new.db", "--namespace", ""], "namespace"),
    ],
)
def test_a_bad_start_is_refused_and_makes_no_file(arguments, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.txt").write_text("Mine.")
    assert said in str(CliRunner().invoke(app, ["mcp", *arguments]).exception)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("other.txt", "Mine.")]


@pytest.mark.parametrize("command", [["mcp", "--notes"], ["workflow", "run", "w.yaml", "--notes"]])
def test_a_command_makes_the_folder_of_its_notes(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(server, "serve", lambda service: service.call("memory_new", {"title": "A", "text": "b"}))
    (tmp_path / "w.yaml").write_text("steps: [{tool: memory_new, with: {title: A, text: b}}]")
    result = CliRunner().invoke(app, [*command, "new/folder/notes.db"])
    assert result.exit_code == 0, result.exception
    assert NoteStore("new/folder/notes.db").get(1000).text == "b"
