"""What both examples share: the run of workflow:plan, and what the mock must be taught to take a model's place."""

import re
from pathlib import Path

from bearsword.agents.mock.fillers import Skill
from bearsword.workflows.files import read_workflow
from bearsword.workflows.runner import Runner


def plan_and_act(agent, domain_file, goal):
    domain = (Path(__file__).parent / domain_file).read_text("utf-8")
    variables = {"goal": goal, "domain": domain, "carry_out": True}
    return Runner(agent, read_workflow("workflow:plan"), variables=variables).run()


def skill(write_problem, call_for):
    """`write_problem` turns the prompt into PDDL, and `call_for` turns an action's words into a tool call."""

    def act(prompt, rng):
        action = re.search(r"with your tools: \((.*)\)", prompt.instruction)
        has_acted = action and prompt.request.messages[-2]["role"] == "tool" and action[0] in prompt.texts[-4]
        return call_for(*action[1].split()) if action and not has_acted else None

    def finish(prompt, rng):
        return None if prompt.error else {}

    def solve(prompt, rng):
        return {"problem": write_problem(prompt.instruction)}

    return Skill({"pddl_solve": solve, "subwork_done": finish}, [act])
