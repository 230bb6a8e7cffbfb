"""The tools with which a model schedules itself."""

import json
import re

import pytest

from bearsword.support.errors import UserError
from bearsword.tools import ToolError
from bearsword.workflows.files import parse_workflow
from tests.workflows.stage import Stage, mark

MAIN = """
name: Main
steps:
  - {tool: memory_list_recent, prob: 0.5, pin: stack}
  - {tool: command, pin: write}
"""


@pytest.fixture
def stage():
    return Stage(MAIN, self_scheduling=True)


def entries(stage, workflow="main"):
    return stage.tool("bandit_list", workflow_id=workflow).splitlines()[1:]


def new(stage, text):
    return re.search(r"workflow:\d+", stage.tool("workflow_new", yaml=text))[0]


def test_the_newest_entry_runs_first_and_once_runs_once(stage):
    stage.tool("bandit_schedule_memory_read", memory_id="[memory:9998]", times=1, prob=1)
    stage.tool("bandit_schedule", tool_name="mark OR memory_new", times=2, prob=1, exec_mode="once")
    stage.tool("bandit_schedule", tool_name="memory_list_recent", times=0, prob=0)
    stage.run(2)
    assert [event.tool for event in stage.events] == ["mark", "mark", *["memory_read", "command"] * 2]
    assert "mark" not in "".join(entries(stage))


def test_an_entry_is_changed_or_removed_without_retyping_its_prompt(stage):
    stage.tool("bandit_schedule", tool_name="mark OR memory_new", times=1, prob=0.2, aux_prompt="Think.")
    stage.tool("bandit_schedule", tool_name="memory_new or mark", times=2, prob=0.4)
    assert entries(stage)[0] == '- mark OR memory_new times=2 prob=0.4 aux_prompt="Think."'
    stage.tool("bandit_schedule", tool_name="mark OR memory_new", times=1, prob=0)
    assert len(entries(stage)) == 2


def test_a_stack_pin_lets_only_times_and_prob_change(stage):
    stage.tool("bandit_schedule", tool_name="memory_list_recent", times=0, prob=0.1)
    assert entries(stage)[0] == "- memory_list_recent times=0 prob=0.1 pin=stack"


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("bandit_schedule", {"tool_name": "command"}, "cannot be scheduled"),
        ("bandit_schedule", {"tool_name": "mark OR Command"}, "cannot be scheduled"),
        ("bandit_schedule", {"tool_name": "command", "prob": 0}, "pinned"),
        ("bandit_schedule", {"tool_name": " OR "}, "Name the tool"),
        ("bandit_schedule", {"tool_name": "mrak"}, "Did you mean 'mark'"),
        ("bandit_schedule", {"tool_name": "mark", "prob": 0}, "no such entry"),
        ("bandit_schedule", {"tool_name": "mark", "times": 21}, "less than or equal to 20"),
        ("bandit_schedule", {"tool_name": "mark", "workflow_id": "keywords"}, "pinned"),
        ("bandit_schedule_memory_read", {"memory_id": 1234}, "no note"),
        ("bandit_schedule_workflow", {"workflow_id_to_schedule": "workflow:main"}, "cannot be called"),
        ("bandit_schedule_subtool_show", {"path": "/nowhere"}, "no sub-tool"),
    ],
)
def test_refused_edits_change_nothing(stage, tool, arguments, message):
    before = stage.runner.as_yaml()
    with pytest.raises(ToolError, match=message):
        stage.tool(tool, **{"times": 1, "prob": 1} | arguments)
    assert stage.runner.as_yaml() == before


def test_a_scheduled_prompt_is_never_evaluated(stage):
    stage.tool("bandit_schedule", tool_name="mark", times=1, prob=1, aux_prompt="${{memory.9998}} ${{")
    assert "${{memory.9998}} ${{\n" in stage.run().script.seen(0)


def test_a_scheduled_manual_is_shown(stage):
    stage.tool("bandit_schedule_subtool_show", path="/sys/workflow_delete", times=1, prob=1)
    assert stage.run().events[0].detail.startswith("/sys/workflow_delete(workflow_id: string)\nDelete a workflow.")


def test_nested_workflows_announce_their_return_with_both_titles(stage):
    inner = new(stage, f"name: Inner\nsteps: [{mark('in')}]")
    outer = new(
        stage, f"name: Outer\nsteps: [{{tool: /sys/workflow_do, with: {{workflow_id: '{inner}'}}}}, {{tool: mark}}]"
    )
    stage.tool("bandit_schedule_workflow", workflow_id_to_schedule=f"[{outer}] Outer", times=1, prob=1)
    assert stage.run().marks[0] == "in"
    assert "[workflow:1000] Inner has ended. You are back in [workflow:1001] Outer." in stage.script.seen(0)


def test_a_model_calls_a_workflow_in_the_middle_of_a_step():
    def do(path, **arguments):
        return "subtool_do", {"path": path, "args": json.dumps(arguments)}

    calls = [
        do("/sys/workflow_new", yaml="name: Look\nsteps: [{tool: mark, aux_prompt: Inside.}]"),
        do("/sys/workflow_do", workflow_id=1000),
        do("/sys/workflow_show_current"),
        ("mark", {"text": "inner"}),
        ("subwork_done", {}),
    ]
    stage = Stage("name: Top\nsteps: [{tool: subwork_done, aux_prompt: Go.}]", *calls, self_scheduling=True).run()
    assert stage.marks == ["inner"]
    assert re.search(r"Top\n- subwork_done.*\n.*Look\n- mark .* <-- you are here", stage.script.seen(3))
    assert stage.script.requests[4].messages[-2]["content"].endswith("You are back in [workflow:main] Top.")


def test_a_model_is_told_when_its_workflow_calls_itself(stage):
    loop = new(stage, "steps: [{tool: workflow_do, with: {workflow_id: 1000}, times: 20}]")
    with pytest.raises(ToolError, match="deeper than the limit"):
        stage.tool("workflow_do", workflow_id=loop)


def test_entries_of_a_deleted_workflow_are_skipped_and_its_id_is_not_reused(stage):
    name = new(stage, f"steps: [{mark('old')}]")
    stage.tool("bandit_schedule_workflow", workflow_id_to_schedule=name, times=1, prob=1)
    stage.tool("workflow_delete", workflow_id=name)
    assert new(stage, f"steps: [{mark('new')}]") != name
    assert name not in stage.tool("workflow_list")
    assert stage.run().marks == Stage(stage.runner.as_yaml()).run().marks == ["moved"]


@pytest.mark.parametrize("text", ["pin: delete\nsteps: []", "steps: [{tool: mark, pin: stack}]"])
def test_pinned_workflows_cannot_be_deleted(stage, text):
    for name in (new(stage, text), "main", "keywords"):
        with pytest.raises(ToolError, match="pinned"):
            stage.tool("workflow_delete", workflow_id=name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps:\n  - tool: memory_raed", "line 2: .*Did you mean 'memory_read'"),
        ("steps:\n  - {tool: mark, if: ${{a}}}", "line 2: .*in quotes"),
        ("steps:\n  - tool: command", "line 2: command runs once a turn"),
        ("reward: 1\nsteps: []", "line 1: only the main workflow can have `reward`"),
    ],
)
def test_workflow_new_says_how_to_fix_the_file(stage, text, message):
    with pytest.raises(ToolError, match=f"call workflow_new again:\nyaml, {message}"):
        stage.tool("workflow_new", yaml=text)
    assert list(stage.runner.library) == ["main", "keywords", "review"]


def test_the_example_in_the_manual_of_workflow_new_is_accepted(stage):
    example = stage.agent.toolbox["workflow_new"].description.partition("\n\n")[2]
    assert stage.tool("workflow_new", yaml=f"```yaml\n{example}\n```\n") == "Saved [workflow:1000] Tidy up"


def test_manuals_come_from_signatures():
    def fetch(url: str, tries: int = 2) -> str:
        """Get a page."""
        return f"{url} {tries}"

    stage = Stage(MAIN, subtools={"/web": [fetch]})
    assert stage.tool("subtool_show", path="/web") == "/web/fetch(url: string, tries: integer = 2)\nGet a page."
    assert stage.tool("subtool_do", path="web/fetch", args={"url": "u"}) == "u 2"
    assert "fetch" not in [tool.name for tool in stage.agent.toolbox.offered()]
    for path in ("/sys/bandit_list", "command", "/command"):
        with pytest.raises(ToolError, match="no sub-tool"):
            stage.tool("subtool_do", path=path)
    with pytest.raises(UserError, match="Two sub-tools"):
        Stage(MAIN, subtools={"/a": [fetch], "/b": [fetch]})


def test_a_fixed_workflow_offers_the_model_no_further_tools():
    stage = Stage(MAIN)
    added = {"subtool_show", "subtool_do", "setvar", "memory_save_result", "bandit_schedule", "subwork_done"}
    assert added <= set(stage.agent.toolbox) and not added & {tool.name for tool in stage.agent.toolbox.offered()}


def test_statistics(stage):
    for title, reads in ("bears", 1), ("swords", 3), ("goals", 9), ("walls", 9):
        note = stage.agent.store.new(title, title)
        for _ in range(reads):
            stage.agent.store.read(note.id)
    stage.tool("memory_read", memory_id=note.id)
    stage.runner.reward(1)
    stage.runner.reward(0)
    last_read, everything, accesses, reward = (
        row.split(": ")[1] for row in stage.tool("bandit_statistics").split("\n")
    )
    assert (last_read, accesses, reward) == ("0", "2", "0.5")
    assert 0 < float(everything) <= 1


def test_a_self_made_schedule_is_written_back_and_runs_again(stage):
    name = new(stage, f"steps: [{mark('1e-3')}]")
    stage.tool("bandit_schedule_workflow", workflow_id_to_schedule=name, times=2, prob=1)
    assert Stage(stage.runner.as_yaml()).run().marks == ["1e-3", "1e-3", "moved"]
    assert parse_workflow(stage.runner.as_yaml()).steps[-1].pin == "write"
