import tempfile

import pytest

from bearsword.agents.llm.agent import Agent
from bearsword.planning import solver, tools, worker
from bearsword.tools import ToolError
from bearsword.workflows.files import read_workflow
from bearsword.workflows.runner import Runner
from examples.planning import blocks, maze
from tests.agents.llm.loopback import Call, Loopback
from tests.planning.test_solver import BEST, BLOCKS, SUSSMAN
from tests.workflows.stage import Stage


@pytest.fixture(autouse=True)
def solves(monkeypatch, tmp_path):
    """The real solver and validator, less the second that their own process takes to start."""
    asked = []

    def solve(domain, problem, seconds):
        asked.append(problem)
        answer = worker.answer(domain, problem, seconds, tempfile.mkdtemp(dir=tmp_path))
        if "error" in answer:
            raise ToolError(answer["error"])
        return solver.PddlPlan(**answer)

    monkeypatch.setattr(tools, "solve", solve)
    return asked


def test_blocks_world_is_planned_and_built():
    ending, under = blocks.play()
    assert ending["solution"].startswith("A validated plan of 10 actions. No plan is better.")
    assert ending["succeeded"] and under == blocks.WANTED | {"e": "table"}


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 3))])
def test_the_maze_is_won_in_28_actions(seed):
    ending, game = maze.play(seed=seed)
    assert (ending["succeeded"], game.won, game.actions) == (True, True, 28)


def test_an_error_goes_back_to_the_model_and_a_replay_needs_no_solver(tmp_path, solves):
    with Loopback() as server:
        for problem in SUSSMAN.replace("(on a b)", "(on a z)"), SUSSMAN:
            server.script.append(Call("pddl_solve", {"problem": problem, "seconds": 600}))
        for _ in range(2):
            with Agent(task="Plan.", tape=tmp_path / "tape.jsonl", **server.settings()) as agent:
                given = {"goal": "Build a tower.", "domain": BLOCKS}
                ending = Runner(agent, read_workflow("workflow:plan"), variables=given).run()
            assert [line.partition(" ")[2] for line in ending["solution"].splitlines()[1:]] == BEST
    first, second = (seen.request.messages for seen in server.seen)
    assert "Build a tower." in first[-1]["content"] and "(:action unstack" in first[-1]["content"]
    assert "there is no object z" in second[-2]["content"] and len(solves) == 2
    assert '"seconds":20.0' in (tmp_path / "tape.jsonl").read_text("utf-8")


CALLER = """
env: {goal: Build a tower., carry_out: true}
steps:
  - {tool: /sys/workflow_do, with: {workflow_id: plan}}
"""
SOLVE = ("pddl_solve", {"domain": BLOCKS, "problem": SUSSMAN.replace("(on a b) (on b c)", "(holding b)")})


def test_a_failed_action_leads_to_a_new_plan(solves):
    stage = Stage(CALLER, SOLVE, ("subwork_not_done", {}), SOLVE, ("subwork_done", {}))
    assert stage.run().variables["succeeded"] is True and len(solves) == 2
    assert "(pick-up b)" in stage.script.seen(1)


@pytest.mark.slow
def test_it_gives_up_after_three_plans(solves):
    stage = Stage(CALLER, *[SOLVE, ("subwork_not_done", {})] * 4)
    assert stage.run().variables["succeeded"] is False and len(solves) == 3


def test_with_no_valid_pddl_nothing_is_carried_out():
    stage = Stage(CALLER).run()
    assert (stage.variables["succeeded"], stage.variables["solution"]) == (False, "")
    assert not any("Carry out this" in stage.script.seen(index) for index in range(len(stage.script.requests)))


def test_other_workflows_know_nothing_of_planning():
    stage = Stage("steps: []", self_scheduling=True)
    assert "plan" not in stage.runner.library and not any("pddl" in name for name in stage.agent.toolbox)
