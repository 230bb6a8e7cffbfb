"""`workflow` and `research` from the command line, with the mock and through LiteLLM."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from bearsword.agents.llm.budget import LimitError, Limits
from bearsword.cli import workflow
from bearsword.cli.research import research
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError
from bearsword.workflows.files import SHIPPED, read_workflow
from tests.agents.llm.loopback import KEY, MODELS, Call, Fail, Loopback
from tests.workflows.stage import KEYWORDS, needs_keywords

app = typer.Typer()
app.add_typer(workflow.app, name="workflow")
app.command()(research)

LOOP = """
env: {n: 0, topic: bears}
steps:
  - while:
      on: n < 8
      steps:
        - {tool: setvar, with: {name: n, value: "${{n + 1}}"}}
        - {tool: memory_list_random, prob: 0.5}
        - {tool: memory_new, aux_prompt: "Note ${{n}} on ${{topic}}."}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("loop.yaml").write_text(LOOP)


@pytest.fixture
def server():
    with Loopback() as loopback:
        yield loopback


def bearsword(*words, status=0):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def through(server, wire="openai"):
    settings = server.settings(wire)
    return ["--model", settings.pop("model"), *(f"--setting={key}={value}" for key, value in settings.items())]


def titles(path):
    return [note.title for note in NoteStore(path) if not note.read_only]


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_workflows_check_and_print(name):
    place = {"main": "sweep", "research": "research"}.get(name, "run")
    Path("copy.yaml").write_text(bearsword("workflow", "show", f"workflow:{name}"))
    assert place in bearsword("workflow", "check", "copy.yaml").partition("It runs with")[2]


@pytest.mark.parametrize(
    ("first", "last", "place"),
    [("shared_new", "finish_job", "a `Team`"), ("plan_report", "write_chapters", "research --agents")],
)
def test_check_knows_the_tools_of_a_team(first, last, place):
    Path("w.yaml").write_text(f"steps:\n- tool: {first}\n- tool: {last}")
    assert place in bearsword("workflow", "check", "w.yaml")
    Path("w.yaml").write_text(f"steps:\n- tool: {first}x\n- tool: {last}")
    with pytest.raises(UserError, match=rf"^w\.yaml, line 2: .*Did you mean '{first}'\?$"):
        bearsword("workflow", "check", "w.yaml")


def test_check_names_the_line_of_a_mistake_in_a_maze_workflow():
    Path("w.yaml").write_text("steps:\n- tool: command\n- {tool: memory_new, if: turn > 2 and unsavd}")
    with pytest.raises(UserError, match=r"^w\.yaml, line 3: .*Did you mean 'unsaved'\?$"):
        bearsword("workflow", "check", "w.yaml")


def test_a_workflow_of_another_task_says_where_it_runs():
    with pytest.raises(UserError, match="sweep"):
        bearsword("workflow", "run", "workflow:main")
    assert not Path("tapes").exists()


def test_the_same_command_replays_and_changes_no_note():
    command = ["workflow", "run", "loop.yaml", "--notes", "notes.db", "--set", "topic=${{n}}\x1b[2J"]
    first, second = bearsword(*command), bearsword(*command)
    assert second.startswith(first) and "replayed" in second and "replayed" not in first
    assert "\x1b" not in first
    assert titles("notes.db") == [f"Note {n} on ${{{{n}}}}\x1b[2J." for n in range(1, 9)]


def test_the_shipped_keyword_workflow_tags_a_note():
    bearsword("workflow", "run", "loop.yaml", "--notes", "notes.db")
    bearsword("workflow", "run", "workflow:keywords", "--notes", "notes.db")
    assert sum(bool(note.keywords) for note in NoteStore("notes.db")) == 1


def test_learning_is_written_back_and_resumes_from_its_tape():
    Path("w.yaml").write_text("reward: subwork_done\nsteps: [{tool: subwork_done, prob: learn}]")
    bearsword("workflow", "run", "w.yaml", "--repeat", 30, "--quiet")
    for name, more in ("a.yaml", []), ("b.yaml", ["--tape", "fresh.jsonl"]):
        bearsword("workflow", "run", "w.yaml", "--repeat", 100, "--quiet", "--learned", name, *more)
    assert Path("a.yaml").read_text() == Path("b.yaml").read_text()
    assert read_workflow("a.yaml").steps[0].prob > 0.7


def test_learning_without_a_reward_is_refused():
    Path("w.yaml").write_text("steps: [{tool: subwork_done, prob: learn}]")
    with pytest.raises(UserError, match="needs a reward"):
        bearsword("workflow", "run", "w.yaml")


def test_a_users_tool_is_not_run_again_by_a_replay(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("counting_tool.py").write_text("calls = []\ndef count(by: int) -> int:\n    calls.append(by)\n    return 7")
    Path("w.yaml").write_text("steps: [{tool: count, with: {by: 2}}]")
    for _ in range(2):
        assert "count | 7" in bearsword("workflow", "run", "w.yaml", "--tool", "counting_tool:count")
    assert sys.modules.pop("counting_tool").calls == [2]


@needs_keywords
@pytest.mark.parametrize("wire", ["mock", *MODELS])
def test_the_keyword_file_runs_unchanged(server, wire):
    bearsword("workflow", "run", "loop.yaml", "--notes", "notes.db")
    model = [] if wire == "mock" else through(server, wire)
    output = bearsword("workflow", "run", KEYWORDS, "--notes", "notes.db", "--repeat", 3, *model)
    assert "scratchpad = 'Keywords are up to date.'" in output and "failed" not in output
    assert any(note.keywords for note in NoteStore("notes.db"))
    assert server.refusals == []


@pytest.mark.parametrize("wire", MODELS)
def test_a_model_writes_and_calls_a_workflow_through_each_provider(server, wire):
    Path("w.yaml").write_text("steps: [{tool: subwork_done, aux_prompt: Go.}]")
    server.script += [
        Call("subtool_do", {"path": "/sys/workflow_new", "args": '{"yaml": "steps: [{tool: memory_new}]"}'}),
        Call("subtool_do", {"path": "/sys/workflow_do", "args": '{"workflow_id": 1000}'}),
        Call("memory_new", {"title": "Inside", "text": "t"}),
    ]
    bearsword("workflow", "run", "w.yaml", "--notes", "notes.db", *through(server, wire))
    assert (titles("notes.db"), server.refusals, len(server.seen)) == (["Inside"], [], 4)


def test_a_provider_that_is_down_ends_the_run_with_a_message(server):
    server.script += [Call("memory_new", {"title": "First", "text": "t"}), Fail(503)]
    command = ["workflow", "run", "loop.yaml", "--notes", "notes.db", *through(server), "--setting=retries=0"]
    with pytest.raises(UserError, match="same command goes on"):
        bearsword(*command)
    bearsword(*command)
    assert titles("notes.db") == ["First", *(f"Note {n} on bears." for n in range(2, 9))]


@pytest.mark.parametrize("wire", ["openai", "gemini"])
def test_research_through_litellm(server, docs, wire):
    bearsword("research", "What stops a bear?", "--docs", docs, "--out", "out", *through(server, wire))
    assert "]: gear/swords.txt, lines 1-3" in Path("out/report.md").read_text(encoding="utf-8")
    assert server.refusals == []
    assert not any(KEY in path.read_text(encoding="utf-8") for path in Path("out").iterdir())


@pytest.mark.parametrize("command", [["workflow", "run", "loop.yaml"], ["research", "Bears?", "--docs", "docs"]])
def test_a_paid_model_stops_at_the_default_limit(server, docs, command):
    expensive = "--setting=price={input: 300, output: 0}"  # 30 cents a call on this server
    for _ in range(2):
        with pytest.raises(LimitError, match="limit on cost"):
            bearsword(*command, *through(server), expensive)
    assert 0 < len(server.seen) * 0.3 <= Limits().cost


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", [["workflow", "run", "loop.yaml", "--notes", "notes.db"], ["research", "Bears?", "--docs", "docs"]]
)
def test_kill_9_in_the_middle_of_a_loop_resumes_and_pays_for_no_answer_twice(server, docs, command):
    command = [*command, *through(server)]
    program = "from tests.workflows.test_commands import app; app()"
    root = str(Path(__file__).parents[2])
    with subprocess.Popen(
        [sys.executable, "-c", f"import sys; sys.path.append({root!r}); {program}", *command]
    ) as child:
        server.answer = lambda seen: child.kill() if len(server.seen) == 6 else None
        assert child.wait() == -signal.SIGKILL
    output = bearsword(*command)
    assert f"\n{len(server.seen) - 1} model calls" in output
    assert server.seen[6].body == server.seen[5].body
    if "--notes" in command:
        assert titles("notes.db") == [f"Note {n} on bears." for n in range(1, 9)]


@pytest.mark.parametrize(
    ("condition", "warned", "calls"),
    [
        ("n < 11", True, 0),
        ("n < 10", False, 0),
        ("n < 10 and (n < 10 or note(1))", False, 0),
        ('listen_ai "On?" or 1', True, 10),
    ],
)
def test_a_loop_that_its_bound_ends_says_so_once_and_asks_nothing_more(caplog, tmp_path, condition, warned, calls):
    count = '{tool: setvar, with: {name: n, value: "${{n + 1}}"}}'
    (tmp_path / "w.yaml").write_text(f"env: {{n: 0}}\nsteps:\n- while: {{on: '{condition}', steps: [{count}]}}")
    output = bearsword("workflow", "run", tmp_path / "w.yaml", "--quiet", "--repeat", 2)
    warning = f"{tmp_path / 'w.yaml'}, line 3: the loop was ended by max_iterations (10), not by its condition."
    assert caplog.messages == [warning] * warned
    assert f"\n{2 * calls} model calls" in output


def test_research_names_what_it_skips(docs):
    (docs / "paper.odt").write_text("a")
    line = "Skipped (not text, Markdown, PDF, Word or HTML): paper.odt\n"
    assert line in bearsword("research", "Bears?", "--docs", docs, "--quiet", "--chapters", 1)
