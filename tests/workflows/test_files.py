"""Workflow files as people write and save them."""

import pytest

from bearsword.support.errors import UserError
from bearsword.workflows.files import read_workflow
from tests.workflows.stage import Stage

MISTAKES = {
    "line 2.*unknown key 'aux_promt'. Did you mean 'aux_prompt'": "steps:\n- {tool: mark, aux_promt: a}",
    "line 3: there is no tool 'memory_raed'. Did you mean 'memory_read'": "steps:\n- tool: mark\n- tool: memory_raed",
    "line 2: .*Did you mean '/sys/bandit_list'": "steps:\n- tool: /sys/bandit_lst",
    "line 2: memory_read has no argument 'id'": "steps:\n- {tool: memory_read, with: {id: 1}}",
    "line 2: count of memory_list_random: .*'many'": "steps:\n- {tool: memory_list_random, with: {count: many}}",
    "line 3, steps.0..prob: a probability is .* not '10%'": "steps:\n- tool: mark\n  prob: 10%",
    "line 3.*unknown value 'onse'. Did you mean 'once'": "steps:\n- tool: mark\n  exec_mode: onse",
    "line 3: the variable 'don' .* Did you mean 'done'": "env: {done: 1}\nsteps:\n- {tool: mark, if: don}",
    "line 1: the variable 'nope'": "env: {a: '${{nope}}'}\nsteps: []",
    "line 2: there is no function 'open'": "steps:\n- {tool: mark, if: open('f')}",
    "line 4.*uses Attribute": "steps:\n- while:\n    steps: []\n    on: plan.upper()",
    "line 2.*no closing": "steps:\n- {tool: mark, aux_prompt: '${{plan'}",
    "line 2.*the key 'on' is missing": "steps:\n- if: {steps: [{tool: mark}]}",
    "line 2.*exactly one of": "steps:\n- name: Nothing",
    "line 2.*less than or equal to 1000": "steps:\n- while: {on: true, max_iterations: 20_000, steps: []}",
    "line 2: there is no workflow 'keyword'. Did": "steps:\n- {tool: workflow_do, with: {workflow_id: keyword}}",
    "line 2: workflow:main cannot be called": "steps:\n- {tool: workflow_do, with: {workflow_id: main}}",
    "line 3: command runs once a turn": "steps: []\nworkflows:\n  a: {steps: [{tool: command}]}",
    "line 2.*duplicate key 'TOOL'": "steps:\n- {tool: mark, TOOL: mark}",
    "line 1.*imports no code": "learner: {kind: 'os:system'}\nsteps: []",
    "line 1: .*Did you mean 'thompson'": "learner: {kind: tompson}\nsteps: []",
    "line 1, version": "version: 2\nsteps: []",
    "line 1: a workflow has the key `steps`": "",
    "nest deeper than the limit of 10": "steps: " + "[{steps: " * 11 + "[{tool: mark}]" + "}]" * 11,
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_are_reported_with_their_lines(message):
    with pytest.raises(UserError, match=f"^w.yaml.*(?:{message})"):
        Stage(MISTAKES[message])


def test_all_unknown_names_are_reported_at_once():
    with pytest.raises(UserError, match=r"line 2: .*\n.*line 3: "):
        Stage("steps:\n- tool: one\n- tool: two")


CLEAN = """name: 熊
steps:
  - {tool: /sys/workflow_list, exec_mode: once}
  - while:
      on: not subwork_done
      steps:
        - {tool: mark, with: {text: no}, prob: 0.5}
        - tool: subwork_done OR skip
"""
UNTIDY = """\ufeffName: 熊 \t

STEPS:
  - {Tool: /SYS/Workflow_List, Exec_Mode: ONCE, with: }
  - While:
      ON: NOT subwork_done

      Steps:
        - {TOOL: Mark, WITH: {Text: no}, Prob: '5e-1'}
        - tool: Subwork_Done or SKIP
""".replace("\n", "\r\n")


def test_an_untidy_file_runs_as_the_clean_one(tmp_path):
    def prompts(text):
        (tmp_path / "手順.yaml").write_bytes(text.encode())
        assert read_workflow(tmp_path / "手順.yaml").name == "熊"
        stage = Stage(text.lstrip("\ufeff")).run(5)
        return stage.marks, stage.script.requests

    assert prompts(UNTIDY) == prompts(CLEAN)
    assert "no" in prompts(CLEAN)[0]


def test_an_unknown_shipped_workflow():
    with pytest.raises(UserError, match="Did you mean 'workflow:keywords'"):
        read_workflow("workflow:keyword")
