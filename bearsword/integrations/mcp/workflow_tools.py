"""The tools with which a client loads a workflow and goes through it, a step at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from secrets import randbits
from typing import Annotated, Any

from pydantic import Field

from bearsword.agents.llm.agent import HELP_NOTES
from bearsword.agents.llm.prompts import Prompts
from bearsword.integrations.mcp.stepper import Stepper
from bearsword.memory.notes import note_id
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.tools import MemoryTools
from bearsword.support.errors import UserError, suggest
from bearsword.tools import Tool, ToolError
from bearsword.workflows.expressions import ExpressionError, Value, as_text, checked
from bearsword.workflows.files import parse_workflow, read_workflow
from bearsword.workflows.language import LEARN, Step, Workflow, alternatives, walk, with_variables
from bearsword.workflows.runner import Runner
from bearsword.workflows.schedule_tools import MAX_YAML
from bearsword.workflows.step_tools import VariableName, VariableValue
from bearsword.workflows.subtools import Arguments, JsonObject

SHIPPED = ("workflow:keywords", "workflow:lesson", "workflow:plan")
SHOWN_OF_A_VARIABLE = 2000
OWN_RESULT = "tool_result"


class Desk:
    """The workflows that a client may load, and the one that it has loaded. A client can name no other file."""

    def __init__(
        self, store: NoteStore, search: Searcher, memory: MemoryTools, tools: Iterable[Tool], files: Mapping[str, Path]
    ) -> None:
        self._store, self._search, self._memory, self._tools = store, search, memory, list(tools)
        self.sources: dict[str, str | Path] = {**files, **{name: name for name in SHIPPED}}
        self.stepper: Stepper | None = None

    @property
    def waiting(self) -> Stepper | None:
        return self.stepper if self.stepper and self.stepper.is_waiting else None

    def load(self, workflow: Workflow, own_tools: Sequence[str]) -> str:
        """One that is refused leaves the last one as it was."""
        stepper = Stepper(self._store, self._search, self._memory, self._tools)
        steps = list(_steps([workflow, *workflow.workflows.values()]))
        _refuse_what_needs_our_agent(steps)
        stepper.toolbox.add(*(_clients_own(name, steps) for name in own_tools if name not in stepper.toolbox))
        runner = Runner(stepper, workflow, seed=randbits(32))
        self._install_help(_steps(runner.library[name] for name in _reached(runner)))
        self.clear()
        self.stepper = stepper
        return stepper.start(lambda: _ending(workflow, runner.run()))

    def clear(self) -> None:
        if self.stepper:
            self.stepper.stop()

    def _install_help(self, steps: Iterable[Step]) -> None:
        """An agent's help notes, but only those that a step reads: they would be found by every search."""
        named = set()
        for step in steps:
            with suppress(ToolError):
                named.add(note_id(str(step.arguments.get("memory_id"))))
        prompts = Prompts("en", {})
        for key, number in HELP_NOTES.items():
            if number in named and number not in self._store:
                self._store.install(number, prompts(f"{key}_title"), prompts(key))


class WorkflowTools:
    """Each public method is a tool, and its docstring is what the client's model reads."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def workflow_list(self) -> str:
        """List the workflows that can be loaded, with their variables."""
        return "\n".join(_summary(name, source) for name, source in self._desk.sources.items())

    def workflow_load(
        self,
        name: Annotated[str, "As workflow_list gives it"] = "",
        yaml: Annotated[str, Field(max_length=MAX_YAML), "Or a workflow's own text"] = "",
        variables: Annotated[JsonObject, "Starting values, as a JSON object"] = {},  # noqa: B006 (pydantic copies it)
        own_tools: Annotated[list[str], Field(max_length=50), "Tools of yours that its steps name"] = [],  # noqa: B006
    ) -> str:
        """Start a workflow, in place of any that is running, and get its first step."""
        if bool(name) == bool(yaml):
            raise ToolError("Give either `name` or `yaml`.")
        workflow = parse_workflow(yaml, "yaml") if yaml else read_workflow(self._source(name))
        return self._desk.load(with_variables(workflow, _values(variables)), own_tools)

    def workflow_next(self) -> str:
        """Show the step that is waiting for you, or how the workflow ended. This changes nothing."""
        if self._desk.stepper is None:
            raise ToolError("No workflow is loaded. Call workflow_load.")
        return self._desk.stepper.latest

    def workflow_step(
        self,
        tool: Annotated[str, "One that the step names, or give_up if it cannot be done"],
        args: Arguments = {},  # noqa: B006
    ) -> str:
        """End the waiting step by running one of its tools. Returns the result and the next step."""
        return self._waiting().call(tool.strip(), args, must_end_step=True)

    def getvar(self, name: str) -> str:
        """Read a variable of the running workflow."""
        return self._waiting().call("getvar", {"name": name})

    def setvar(self, name: VariableName, value: VariableValue) -> str:
        """Set a variable of the running workflow."""
        return self._waiting().call("setvar", {"name": name, "value": value})

    def _waiting(self) -> Stepper:
        if stepper := self._desk.waiting:
            return stepper
        raise ToolError("No workflow is running. Call workflow_load.")

    def _source(self, name: str) -> str | Path:
        sources, wanted = self._desk.sources, name.strip().casefold()
        if source := sources.get(wanted) or sources.get(f"workflow:{wanted}"):
            return source
        raise ToolError(f"There is no workflow {name[:80]!r}. {suggest(name[:80], sources)}")


def catalogue(files: Iterable[Path]) -> dict[str, Path]:
    """Each file under its name, less the ending. A file is read now for its mistakes, and again when it is loaded."""
    sources: dict[str, Path] = {}
    for path in files:
        read_workflow(path)
        if sources.setdefault(path.stem.casefold(), path) != path:
            raise UserError(f"Two workflow files are called {path.stem!r}. Rename one.")
    return sources


def _summary(name: str, source: str | Path) -> str:
    try:
        workflow = read_workflow(source)
    except UserError as error:
        return f"{name}: cannot be loaded. {error}"
    variables = f"Variables: {', '.join(workflow.env)}." if workflow.env else ""
    return " ".join(filter(None, [f"{name}:", workflow.description or workflow.name, variables]))


def _values(given: Mapping[str, Any]) -> dict[str, Value]:
    for name, value in given.items():
        if not isinstance(value, Value):
            raise ToolError(f"The variable {name[:40]!r} holds text, a number, true or false.")
    try:
        return {name: checked(value) for name, value in given.items()}
    except ExpressionError as error:
        raise ToolError(f"A variable cannot be set: {error}") from None


def _steps(workflows: Iterable[Workflow]) -> Iterator[Step]:
    return (step for workflow in workflows for _, step in walk(workflow))


def _reached(runner: Runner) -> set[str]:
    written = [runner.library.main, *runner.library.own.values()]
    return {"main", *runner.library.own, *(step.callee for step in _steps(written) if step.callee in runner.library)}


def _refuse_what_needs_our_agent(steps: Iterable[Step]) -> None:
    for step in steps:
        if step.vote:
            raise ToolError(f"{step.state.where}: a client cannot `vote`, since it would see its own earlier answers.")
        if step.prob == LEARN:
            raise ToolError(f"{step.state.where}: one run is too few for `prob: learn`. Give a number.")


def _clients_own(name: str, steps: Iterable[Step]) -> Tool:
    """The client runs it, and reports what it returned."""
    fixed = [key for step in steps if name in alternatives(step.tool) for key in step.arguments]
    properties: dict[str, Any] = {key: {} for key in fixed} | {OWN_RESULT: {"type": "string"}}
    return Tool.from_schema(
        name,
        f"Your own tool. Call it yourself first, then give what it returned as {OWN_RESULT}.",
        {"type": "object", "properties": properties, "required": [OWN_RESULT]},
        lambda **arguments: as_text(arguments[OWN_RESULT]),
    )


def _ending(workflow: Workflow, variables: Mapping[str, Value]) -> str:
    values = (f"{name} = {as_text(variables[name])[:SHOWN_OF_A_VARIABLE]}" for name in workflow.env)
    return "\n".join(["The workflow has ended.", *values])
