from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.support.errors import UserError
from bearsword.support.yamlfile import dump_yaml
from bearsword.tools import ToolError
from bearsword.workflows.interpreter import WorkflowError
from bearsword.workflows.language import walk
from tests.workflows.stage import Stage

MAX_STEPS = 60

conditions = st.sampled_from(
    [True, "n < 3", "not ${{subwork_done}}", 'listen_ai "Go?"', "memory.1000", "1 / n", "plan"]
)
calls = st.sampled_from(
    [
        {"tool": "mark", "with": {"text": "${{n}} ${{result}}"}},
        {"tool": "setvar", "with": {"name": "n", "value": "${{n * n + 1}}"}},
        {"tool": "setvar", "with": {"name": "plan", "value": "${{plan}}${{result}}"}},
        {"tool": "subwork_done OR skip"},
        {"tool": "memory_new"},
        {"tool": "memory_save_result"},
        {"tool": "/sys/workflow_delete", "with": {"workflow_id": "b"}},
        {"tool": "/sys/bandit_schedule", "with": {"tool_name": "mark", "times": 2, "prob": 1, "workflow_id": "a"}},
        {"tool": "subtool_do", "with": {"path": "/sys/workflow_do", "args": {"workflow_id": "a"}}},
        *({"tool": "workflow_do", "with": {"workflow_id": name}} for name in "ab"),
    ]
)
chances = st.fixed_dictionaries(
    {}, optional={"prob": st.sampled_from([0, 0.5, 1]), "times": st.integers(0, 20), "exec_mode": st.just("once")}
)


def blocks(steps):
    block = st.lists(steps, min_size=1, max_size=3)
    loop = st.fixed_dictionaries({"on": conditions, "max_iterations": st.integers(1, 1000), "steps": block})
    branch = st.fixed_dictionaries({"on": conditions, "steps": block, "else_steps": block})
    return st.one_of(
        [st.fixed_dictionaries({key: body}) for key, body in {"while": loop, "if": branch, "steps": block}.items()]
    )


steps = st.lists(st.builds(dict.__or__, st.recursive(calls, blocks, max_leaves=4), chances), min_size=1, max_size=3)
inner = st.fixed_dictionaries({"steps": steps})
workflows = st.fixed_dictionaries(
    {"env": st.just({"n": 0}), "steps": steps, "workflows": st.fixed_dictionaries({"a": inner, "b": inner})},
    optional={"meanwhile": steps},
)
typos = st.just((0, "")) | st.tuples(st.integers(0, 400), st.sampled_from(["x", ":", "- ", "\n", "${{", "9999", "["]))


@settings(derandomize=True, deadline=None, max_examples=120)
@given(workflows, typos)
def test_any_workflow_is_refused_with_a_line_or_ends_within_its_limits(data, typo):
    text, (place, slip) = dump_yaml(data), typo
    try:
        stage = Stage(text[:place] + slip + text[place:], max_steps=MAX_STEPS, self_scheduling=True)
    except UserError as error:
        assert slip and str(error).startswith("w.yaml, line ")
        return
    with suppress(WorkflowError):
        stage.run()
    assert len(stage.events) <= MAX_STEPS
    assert all(event.depth <= 8 for event in stage.events)
    assert stage.runner.interpreter.frames == []


PINNED = """
steps:
  - {tool: memory_read, with: {memory_id: 9998}, pin: write}
  - {tool: mark, aux_prompt: Stay., pin: stack}
  - {tool: memory_list_recent}
  - {tool: workflow_do, with: {workflow_id: a}, pin: write}
  - {tool: command, pin: write}
workflows:
  a: {pin: write, steps: [{tool: memory_list_random}]}
  b: {steps: [{tool: memory_list_random, pin: write}]}
"""
notes = st.sampled_from([9998, "memory:9994", "[memory:9997]", 1000, "scratchpad"])
ids = st.sampled_from(["main", "workflow:a", "b", "keywords", "review", 1000])
entry = {"times": st.integers(0, 2), "prob": st.sampled_from([0, 0.3, 1]), "workflow_id": ids}
entry |= {"exec_mode": st.sampled_from(["once", "persistent", "persistent"])}
names = st.sampled_from(["mark", "command", "memory_read", "memory_list_random", "memory_list_recent", "workflow_do"])
ARGUMENTS = {
    "bandit_schedule": entry | {"tool_name": names, "aux_prompt": st.sampled_from(["", "Stay.", "Go."])},
    "bandit_schedule_memory_read": entry | {"memory_id": notes},
    "bandit_schedule_workflow": entry | {"workflow_id_to_schedule": ids},
    "workflow_new": {"yaml": st.just("steps: [{tool: memory_delete, with: {memory_id: 9998}}]")},
    "workflow_delete": {"workflow_id": ids},
    "workflow_do": {"workflow_id": ids},
    "memory_delete": {"memory_id": notes},
    "memory_update_string": {"memory_id": notes, "text": st.just("x")},
    "memory_append_string": {"memory_id": notes, "text": st.just("x")},
    "memory_save_result": {"target": notes},
}
tool_calls = st.one_of([st.tuples(st.just(name), st.fixed_dictionaries(each)) for name, each in ARGUMENTS.items()])


def protected(stage):
    entries = [
        (name, step.model_dump(exclude={"prob", "times"} if step.pin == "stack" else None))
        for name, workflow in stage.runner.library.items()
        for _, step in walk(workflow)
        if step.pin != "none" or workflow.pin == "write"
    ]
    return entries, [(note.id, note.title, note.text) for note in stage.agent.store if note.read_only]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(tool_calls, min_size=5, max_size=25))
def test_no_tool_calls_change_a_pinned_entry_or_a_read_only_note(sequence):
    stage = Stage(PINNED, max_steps=MAX_STEPS, self_scheduling=True)
    before = protected(stage)
    stage.run()
    for name, arguments in sequence:
        with suppress(ToolError):
            stage.tool(name, **arguments)
    with suppress(WorkflowError):
        stage.run()
    assert protected(stage) == before
