"""Puts a workflow in charge of an agent."""

import math
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean
from typing import Any

from bearsword.memory.lessons import LessonTools
from bearsword.planning.solver import require_solver
from bearsword.planning.tools import PddlTools
from bearsword.support.errors import UserError
from bearsword.support.yamlfile import refusal
from bearsword.tools import Tool
from bearsword.workflows.chances import Chances
from bearsword.workflows.checks import mistakes
from bearsword.workflows.expressions import Functions, Value
from bearsword.workflows.files import dump_workflow
from bearsword.workflows.interpreter import MAX_STEPS, Event, Interpreter
from bearsword.workflows.language import LEARN, MAIN, Step, Workflow, alternatives, walk
from bearsword.workflows.library import WorkflowLibrary
from bearsword.workflows.schedule_tools import ScheduleTools
from bearsword.workflows.step_tools import add_step_tools
from bearsword.workflows.steps import Performer
from bearsword.workflows.subtools import SubTools, tools_of
from bearsword.workflows.variables import Variables


class Runner:
    """Adds the workflow tools to `agent`, and refuses a workflow that names anything which the agent lacks.

    Args:
        self_scheduling: whether the model may reach the tools under /sys unasked. A step can always force one.
        subtools: more tools, by folder, such as `{"/web": [search]}`.
        variables: what expressions can use besides the workflow's own `env`.
        functions: what they can call.
        max_steps: steps tried, loop passes and calls in one `run`.
        watch: told of each tool step as it ends.
    """

    def __init__(
        self,
        agent: Performer,
        workflow: Workflow,
        *,
        seed: int = 0,
        self_scheduling: bool = False,
        subtools: Mapping[str, Iterable[Tool | Callable[..., Any]]] | None = None,
        variables: Mapping[str, Value] | None = None,
        functions: Functions | None = None,
        max_steps: int = MAX_STEPS,
        watch: Callable[[Event], None] = lambda event: None,
    ) -> None:
        self._agent = agent
        self.library = WorkflowLibrary(workflow)
        self.variables = Variables(agent, variables or {})
        self._chances = Chances(workflow.learner, seed)
        paths = SubTools(agent.toolbox)
        self.interpreter = Interpreter(
            agent, self.library, paths, self._chances, self.variables, functions or {}, max_steps, watch
        )
        add_step_tools(agent, self.variables, offered=self_scheduling)
        self._add_where_named(LessonTools(agent.store, agent.search).tools())
        if self._add_where_named(tools_of(PddlTools(agent.once), hidden=True)):
            require_solver()  # Before a model is paid to write PDDL.
        paths.mount("/sys", tools_of(ScheduleTools(self.interpreter, self.statistics)), open_to_model=self_scheduling)
        for folder, tools in (subtools or {}).items():
            paths.mount(folder, tools)
        if found := mistakes(self._written(), self.interpreter):
            raise refusal(found)
        if "learner" in workflow.model_fields_set:
            try:
                self._chances.check()
            except UserError as error:
                raise UserError(f"{workflow.where['learner']}: {error}") from None

    def run(self) -> dict[str, Value]:
        """Run the workflow once, and return its variables as it left them."""
        return self.interpreter.run()

    def reward(self, reward: float) -> None:
        """Tell the learners of `prob: learn` what the task paid for the steps since the last reward."""
        if not math.isfinite(reward):
            raise UserError(f"A reward is a finite number, not {reward!r}.")
        self._chances.reward(reward)

    def learned(self) -> list[tuple[Step, float]]:
        """Each `prob: learn` step, with the mean probability that it had over the last fifth of its rewards."""
        steps = (step for workflow in self._written().values() for _, step in walk(workflow))
        return [(step, self._chances.probability(step)) for step in steps if step.prob == LEARN]

    def as_yaml(self) -> str:
        """The workflow as it now stands, with the model's edits, and with numbers where it said `learn`."""
        return dump_workflow(self.library.main, self.library.own, self._settled)

    def statistics(self) -> dict[str, float]:
        accesses = self._agent.store.accesses()
        rewards = self._chances.recent_rewards
        return {
            "spread of the last notes read": self._agent.search.spread(self._agent.memory.last_read),
            "spread of all notes": self._agent.search.spread(),
            "mean accesses of the less-read half of the notes": fmean(accesses[: (len(accesses) + 1) // 2] or [0]),
        } | ({f"mean of the last {len(rewards)} rewards": fmean(rewards)} if rewards else {})

    def _add_where_named(self, tools: list[Tool]) -> list[Tool]:
        """Even a hidden tool shows in the errors that a model reads. The agent's own of that name comes first."""
        steps = (step for workflow in self.library.values() for _, step in walk(workflow))
        named = {name.casefold() for step in steps for name in alternatives(step.tool)} - self._agent.toolbox.keys()
        added = [tool for tool in tools if tool.name in named]
        self._agent.toolbox.add(*added)
        return added

    def _written(self) -> dict[str, Workflow]:
        return {MAIN: self.library.main, **self.library.own}

    def _settled(self, step: Step) -> dict[str, Any]:
        if (step.state.spent and not step.state.where) or step.callee in self.library.deleted:
            return {"times": 0}
        return {"prob": self._chances.probability(step)} if step.prob == LEARN else {}
