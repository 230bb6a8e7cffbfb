"""The tools under /sys, with which a model edits its own schedule and writes and calls workflows."""

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import Field

from bearsword.memory.notes import note_id
from bearsword.support.errors import UserError
from bearsword.support.yamlfile import refusal
from bearsword.tools import ToolError
from bearsword.workflows import language
from bearsword.workflows.checks import mistakes
from bearsword.workflows.expressions import escape
from bearsword.workflows.files import parse_workflow, require_callable
from bearsword.workflows.interpreter import Interpreter, WorkflowError
from bearsword.workflows.language import MAX_TIMES, ExecMode, Step, Workflow, alternatives, walk
from bearsword.workflows.outline import entry_line, outline

MAX_PROMPT = 1_000
MAX_YAML = 20_000

_FENCE = re.compile(r"\A```\w*|^```\s*\Z", re.MULTILINE)

Times = Annotated[int, Field(ge=0, le=MAX_TIMES), "Tries in each pass. 0 removes the entry"]
Prob = Annotated[float, Field(ge=0, le=1), "The chance that each try fires. 0 removes the entry"]
Mode = Annotated[ExecMode, "once removes the entry when it has fired"]
Prompt = Annotated[str, Field(max_length=MAX_PROMPT), "What to tell you when it fires"]
Owner = Annotated[str, "The workflow that holds the entry"]
Id = Annotated[str, "Such as workflow:1000"]


class ScheduleTools:
    """Each public method is a tool, and its docstring is what the model reads."""

    def __init__(self, interpreter: Interpreter, statistics: Callable[[], Mapping[str, float]]) -> None:
        self._interpreter = interpreter
        self._library = interpreter.library
        self._statistics = statistics

    def bandit_schedule(
        self,
        tool_name: Annotated[str, "A tool, or several as A OR B"],
        times: Times,
        prob: Prob,
        exec_mode: Mode = "persistent",
        aux_prompt: Prompt = "",
        workflow_id: Owner = "workflow:main",
    ) -> str:
        """Make yourself use a tool now and then, or change or remove such an entry. The newest entry runs first."""
        return self._schedule(tool_name, {}, times, prob, exec_mode, aux_prompt, workflow_id)

    def bandit_schedule_memory_read(
        self,
        memory_id: Annotated[str, "Such as memory:1002"],
        times: Times,
        prob: Prob,
        exec_mode: Mode = "persistent",
        workflow_id: Owner = "workflow:main",
    ) -> str:
        """Have one note shown to you now and then."""
        note = self._interpreter.performer.store.get(memory_id).id if times and prob else note_id(memory_id)
        return self._schedule("memory_read", {"memory_id": note}, times, prob, exec_mode, "", workflow_id)

    def bandit_schedule_workflow(
        self,
        workflow_id_to_schedule: Id,
        times: Times,
        prob: Prob,
        exec_mode: Mode = "persistent",
        workflow_id: Owner = "workflow:main",
    ) -> str:
        """Have a workflow run now and then."""
        read = self._library.find_callable if times and prob else language.workflow_id
        arguments = {"workflow_id": read(workflow_id_to_schedule)}
        return self._schedule("/sys/workflow_do", arguments, times, prob, exec_mode, "", workflow_id)

    def bandit_schedule_subtool_show(
        self, path: str, times: Times, prob: Prob, exec_mode: Mode = "persistent", workflow_id: Owner = "workflow:main"
    ) -> str:
        """Have the manual of a sub-tool, or of a folder of them, shown to you now and then."""
        if times and prob:
            self._interpreter.subtools.subtool_show(path)
        return self._schedule("subtool_show", {"path": escape(path)}, times, prob, exec_mode, "", workflow_id)

    def bandit_list(self, workflow_id: Id = "workflow:main") -> str:
        """List a workflow's entries in the order in which they run.

        With pin=stack only times and prob can change. With pin=write nothing can.
        """
        name = self._library.find(workflow_id)
        return f"{self._library.title(name)}\n{outline(self._library[name].steps, self._line)}"

    def bandit_statistics(self) -> str:
        """Show how varied your notes and your recent reads are, how much the notes are read, and the recent reward."""
        return "\n".join(f"{name}: {value:.3g}" for name, value in self._statistics().items())

    def workflow_new(self, yaml: Annotated[str, Field(max_length=MAX_YAML)]) -> str:
        """Save a new workflow, written in YAML, and get its id.

        name: Tidy up
        env: {passes: 0}
        steps:
          - {tool: memory_read, with: {memory_id: 9997}, prob: 0.5}
          - while:
              on: not ${{subwork_done}}
              max_iterations: 3
              steps:
                - {tool: memory_update_string, if: listen_ai "Is a note out of date?", aux_prompt: Correct it.}
                - tool: subwork_done OR skip
        """
        try:
            workflow = parse_workflow(_FENCE.sub("", yaml), "yaml")
            require_callable(workflow)
            for step in (step for _, step in walk(workflow) if step.vote and step.vote.models):
                raise UserError(f"{step.state.where}: only the user can name `models`. Remove that key.")
            if found := mistakes({self._library.next_id(): workflow}, self._interpreter):
                raise refusal(found)
        except UserError as error:
            raise ToolError(f"Nothing was saved. Fix this and call workflow_new again:\n{error}") from None
        return f"Saved {self._library.title(self._library.add(workflow))}"

    def workflow_list(self) -> str:
        """List the workflows."""
        return "\n".join(
            f"{self._library.title(name)} (pin={workflow.pin}) {workflow.description}".strip()
            for name, workflow in self._library.items()
        )

    def workflow_show_current(self) -> str:
        """Show the workflows that are running, outermost first, and where you are in each."""
        shown = (
            f"{frame.title}\n{outline(frame.steps, self._line, frame.trail)}" for frame in self._interpreter.frames
        )
        return "\n".join(shown) or "No workflow is running."

    def workflow_delete(self, workflow_id: Id) -> str:
        """Delete a workflow. Entries that call it are skipped from then on."""
        return f"Deleted {self._library.delete(workflow_id)}"

    def workflow_do(self, workflow_id: Id) -> str:
        """Run a workflow now, then come back."""
        try:
            return self._interpreter.call(self._library.find_callable(workflow_id))
        except WorkflowError as error:
            raise ToolError(f"The workflow stopped. {error}") from None

    def _schedule(
        self, tool: str, arguments: dict[str, Any], times: int, prob: float, mode: str, prompt: str, owner: str
    ) -> str:
        if not all(alternatives(tool)):
            raise ToolError("Name the tool to schedule, such as memory_new.")
        keys = {"with": arguments, "times": times, "prob": prob, "exec_mode": mode, "aux_prompt": escape(prompt)}
        entry = Step.model_validate({"tool": " OR ".join(alternatives(tool)), **keys})
        if times and prob:
            for mistake in mistakes({"": Workflow(steps=[entry])}, self._interpreter):
                raise ToolError(mistake)
        return self._library.schedule(owner, entry)

    def _line(self, step: Step) -> str:
        return entry_line(step, self._interpreter.chances.probability(step))
