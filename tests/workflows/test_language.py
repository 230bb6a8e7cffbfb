"""What each form does when it runs."""

import pytest

from bearsword.workflows.interpreter import WorkflowError
from tests.workflows.stage import KEYWORDS, Stage, mark, needs_keywords


def setvar(name, value):
    return f'{{tool: setvar, with: {{name: {name}, value: "{value}"}}}}'


def call(name):
    return f"{{tool: workflow_do, with: {{workflow_id: {name}}}}}"


@needs_keywords
def test_the_keyword_file_when_the_model_finishes():
    stage = Stage(
        KEYWORDS.read_text(encoding="utf-8"),
        ("memory_read", {"memory_id": 1000}),
        ("answer_yes_no", {"yes": True}),
        ("memory_append_string", {"memory_id": "[memory:1000]", "text": "keyword: bear"}),
        ("subwork_done", {}),
    )
    stage.agent.store.new("Bears", "They bite.")
    stage.run()
    assert stage.agent.store.get(1000).keywords == ["bear"]
    assert stage.agent.boards["scratchpad"] == "Keywords are up to date."
    assert len(stage.script.requests) == 4
    assert "目を引くものを読んでください。" in stage.script.seen(0)
    assert "Stop when there is nothing left to tag" in stage.script.seen(3)


@needs_keywords
def test_the_keyword_file_when_the_model_never_finishes():
    one_pass = [("memory_read", {"memory_id": 9998}), ("answer_yes_no", {"yes": False}), ("skip", {})]
    stage = Stage(KEYWORDS.read_text(encoding="utf-8"), *one_pass * 5).run()
    saved = stage.agent.store.get(1000)
    assert (saved.title, saved.text) == ("Still to tag", stage.agent.store.get(9994).text)
    assert len(stage.script.requests) == 15


def test_a_step_with_all_its_arguments_calls_no_model():
    stage = Stage("steps: [{tool: memory_new, with: {title: 2024, text: b}, aux_prompt: unused}]").run()
    assert (stage.agent.store.get(1000).title, stage.script.requests) == ("2024", [])


def test_fixed_arguments_override_the_model():
    stage = Stage("steps: [{tool: memory_new, with: {title: Mine}}]", ("memory_new", {"title": "Its", "text": "t"}))
    assert str(stage.run().agent.store.get(1000)) == "[memory:1000] Mine\nt"


def test_each_try_fires_with_its_chance_and_the_seed_decides_which():
    def marks(seed):
        return Stage(f"steps: [{mark('a', 'times: 3, prob: 0.3')}, {mark('b')}]", seed=seed).run(300).marks

    assert marks(1) == marks(1) != marks(2)
    assert 230 < marks(1).count("a") < 310


def test_once_waits_until_it_has_fired():
    assert Stage(f"steps: [{mark('a', 'prob: 0.2, exec_mode: once')}]", seed=3).run(60).marks == ["a"]


def test_loops_and_branches():
    text = f"""
    env: {{n: 0}}
    steps:
      - while:
          on: ${{{{n}}}} < 3
          steps:
            - {setvar("n", "${{n + 1}}")}
            - if: {{on: n % 2, steps: [{mark("odd ${{n}}")}], else_steps: [{mark("even")}]}}
            - {mark("last", "if: n == 3")}
      - while: {{on: true, max_iterations: 2, steps: [{mark("again")}]}}
    """
    assert Stage(text).run().marks == ["odd 1", "even", "odd 3", "last", "again", "again"]


def test_notes_are_expanded_once_and_before_the_model_sees_them():
    stage = Stage("""steps: [{tool: mark, aux_prompt: 'A ${{memory.1000}} B ${{"memory:1000"}}'}]""")
    stage.agent.store.new("Trap", "${{1 + 1}}")
    assert "A ${{1 + 1}} B ${{1 + 1}}" in stage.run().script.seen()


def test_a_step_whose_note_or_tool_is_gone_is_skipped():
    steps = ["{tool: memory_read, with: {memory_id: 5}}", mark("${{memory.5}}"), "{tool: command}", mark("end")]
    stage = Stage(f"steps: [{', '.join(steps)}]")
    stage.agent.toolbox.remove("command")
    assert stage.run().marks == ["end"]
    assert [event.tool for event in stage.events] == ["skip", "skip", "skip", "mark"]


def test_the_move_runs_once_in_a_run():
    assert Stage("steps: [{tool: command, times: 3}]").run(2).marks == ["moved", "moved"]


@pytest.mark.parametrize(
    ("shared", "after"), [("[]", "c|p|new|1"), ("[plan, n]", "c|new|new|2"), ("core", "new|p|new|1")]
)
def test_a_called_workflow_changes_only_what_it_declares_global(shared, after):
    text = f"""
    env: {{n: 1, core: c, plan: p}}
    steps: [{call("inner")}, {mark("${{core}}|${{plan}}|${{scratchpad}}|${{n}}")}, {mark("${{subwork_done}}!")}]
    workflows:
      inner:
        global: {shared}
        steps:
          - {{tool: update_core, with: {{new_core: new}}}}
          - {setvar("plan", "new")}
          - {setvar("scratchpad", "new")}
          - {setvar("n", "${{n + 1}}")}
          - tool: subwork_done
    """
    assert Stage(text).run().marks == [after, "False!"]


def test_a_global_of_the_main_workflow_lasts_from_run_to_run():
    text = f"env: {{a: 0, b: 0}}\nglobal: a\nsteps: [{setvar('a', '${{a + 1}}')}, {setvar('b', '${{b + 1}}')}]"
    variables = Stage(text).run(3).variables
    assert (variables["a"], variables["b"]) == (3, 1)


def test_the_model_reaches_variables_and_its_text_takes_their_type():
    calls = [("getvar", {"name": "go"}), ("setvar", {"name": "go", "value": "false"})]
    stage = Stage("env: {go: true}\nsteps: [{tool: setvar}]", *calls, self_scheduling=True).run()
    assert stage.script.requests[1].messages[-2]["content"] == "True"
    assert stage.variables["go"] is False


def test_the_scratchpad_is_also_a_note():
    append = "{tool: memory_append_string, with: {memory_id: scratchpad, text: b}}"
    stage = Stage(f"steps: [{append}, {mark('${{memory.scratchpad}}')}]")
    stage.tool("update_scratchpad", new_scratchpad="a")
    assert stage.run().marks == ["a\nb"]
    assert stage.tool("memory_read", memory_id="memory:scratchpad") == "a\nb"


@pytest.mark.parametrize(
    ("arguments", "note", "text"),
    [
        ("{target: new, title: T}", 1002, "first"),
        ("{target: new, format: REPR}", 1002, "[memory:1000] A\nfirst"),
        ("{target: 'memory:1001', format: memory}", 1001, "first"),
    ],
)
def test_saving_the_previous_result(arguments, note, text):
    stage = Stage(
        f"steps: [{{tool: memory_read, with: {{memory_id: 1000}}}}, {{tool: memory_save_result, with: {arguments}}}]"
    )
    stage.agent.store.new("A", "first")
    stage.agent.store.new("B", "second")
    assert stage.run().agent.store.get(note).text == text


def test_saving_to_the_scratchpad_keeps_to_its_size():
    save = "{tool: memory_save_result, with: {target: scratchpad}}"
    stage = Stage(f"steps: [{mark('short')}, {save}, {mark('x' * 3000)}, {save}]").run()
    assert stage.agent.boards["scratchpad"] == "short"
    assert stage.events[-1].tool is None


def test_meanwhile_fires_inside_a_long_step_and_leaves_its_result_alone():
    calls = [("mark", {"text": "a"}), ("memory_save_result", {}), ("subwork_done", {})]
    text = f"meanwhile: [{mark('between')}]\nsteps: [{{tool: subwork_done, aux_prompt: Work.}}]"
    stage = Stage(text, *calls, self_scheduling=True).run()
    assert stage.marks == ["a", "between", "between"]
    assert stage.agent.store.get(1000).text == "a"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"steps: [{call('a')}]\nworkflows:\n  a: {{steps: [{call('a')}]}}", r"line 3: .*limit of 8 \(main > a > a"),
        (
            "steps:\n- while: {on: true, max_iterations: 1000, steps: [{times: 20, prob: 0, tool: command}]}",
            "line 2: .*limit of 10,000 steps",
        ),
        (
            f"env: {{s: ab}}\nsteps:\n- while: {{on: true, steps: [{setvar('s', '${{s}}' * 4)}]}}",
            "line 3: text grew past the limit",
        ),
        (f"env: {{s: ab}}\nsteps:\n- {mark('a', 'if: s > 1')}", "line 3: cannot evaluate 's > 1'"),
        ("reward: scratchpad\nsteps: []", "`reward` .* should give a number"),
    ],
)
def test_a_run_that_cannot_go_on_says_where_and_why(text, message):
    with pytest.raises(WorkflowError, match=message):
        Stage(text).run()
