"""Runs workflows: draws each step's chance, follows the control flow, and asks the agent for forced steps."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, NoReturn

from bearsword.memory.notes import LINK
from bearsword.support.errors import UserError
from bearsword.tools import Tool, ToolError
from bearsword.workflows.chances import Chances
from bearsword.workflows.expressions import MAX_NUMBER, MAX_TEXT, Evaluator, ExpressionError, Functions, Value, as_text
from bearsword.workflows.language import MAIN, MOVE, Branch, Loop, Step, alternatives, workflow_id
from bearsword.workflows.library import WorkflowLibrary
from bearsword.workflows.steps import SKIP, ForcedStep, Performer, StepResult
from bearsword.workflows.subtools import SubTools
from bearsword.workflows.variables import BOARDS, RESULT, SCRATCHPAD, Variables, is_scratchpad

MAX_CALL_DEPTH = 8
MAX_STEPS = 10_000


class WorkflowError(UserError):
    """A run that cannot go on: a limit was passed, or an expression failed."""


class _GoneError(Exception):
    """A step's tool, note or workflow no longer exists."""


class _UnknownError(Exception):
    """An expression's value cannot be had without calling one of the task's functions."""


@cache
def _warn_once(message: str) -> None:
    """Apart from `watch`, whose events go on tapes. Once, since a sweep meets the same loop on every turn."""
    logging.getLogger(__name__).warning(message)


class Event(NamedTuple):
    """A tool step that has ended."""

    depth: int
    step: str
    tool: str | None
    """The tool that ended it, or `SKIP`. None where it failed."""
    detail: str


@dataclass
class Frame:
    """A workflow that is running, and the steps that are under way in it, outermost first."""

    name: str
    title: str
    steps: list[Step]
    meanwhile: list[Step]
    trail: list[Step] = field(default_factory=list)


@dataclass
class Interpreter:
    performer: Performer
    library: WorkflowLibrary
    subtools: SubTools
    chances: Chances
    variables: Variables
    functions: Functions
    max_steps: int
    watch: Callable[[Event], None]

    def __post_init__(self) -> None:
        self.functions = {**self.functions, "note": self._note, "listen_ai": self._listen}
        self.frames: list[Frame] = []
        self.moved = False
        self.notes_expanded = 0
        """Notes that this run has read through expressions, which the agent does not count."""
        self._evaluator = Evaluator(self.variables, self.functions)
        self._steps = 0

    def run(self) -> dict[str, Value]:
        """Run the main workflow once, and return its variables as it left them."""
        self._steps, self.notes_expanded, self.moved = 0, 0, False
        earlier_hook, self.performer.between_rounds = self.performer.between_rounds, self._meanwhile
        try:
            return self._enter(MAIN)
        finally:
            self.performer.between_rounds = earlier_hook

    def call(self, name: str) -> str:
        """Run another workflow inside the current one, and say where that leaves the model."""
        caller = self.frames[-1].title if self.frames else "the task"
        title = self.library.title(name)
        self._count_step()
        if len(self.frames) > MAX_CALL_DEPTH:
            chain = " > ".join(frame.name for frame in self.frames)
            raise self._error(f"workflows call each other deeper than the limit of {MAX_CALL_DEPTH} ({chain}).")
        self.performer.announce(f"Starting {title}.")
        self._enter(name)
        return f"{title} has ended. You are back in {caller}."

    def _enter(self, name: str) -> dict[str, Value]:
        workflow = self.library[name]
        self.frames.append(Frame(name, self.library.title(name), workflow.steps, workflow.meanwhile))
        try:
            with self.variables.scope(workflow.shared, called=name != MAIN):
                for variable, value in workflow.env.items():
                    if variable not in workflow.shared or variable not in self.variables:
                        self.variables[variable] = self._evaluator.expand(value)
                self._run_steps(workflow.steps)
                if workflow.reward:
                    self.chances.reward(self._evaluator.number(workflow.reward))
                return dict(self.variables)
        except (ExpressionError, ToolError, _GoneError) as error:
            raise self._error(f"in `env` or `reward` of {self.frames[-1].title}: {error}") from None
        finally:
            self.frames.pop()

    def _run_steps(self, steps: list[Step]) -> None:
        trail = self.frames[-1].trail
        for step in steps:
            trail.append(step)
            try:
                self._try(step)
            except ExpressionError as error:
                raise self._error(str(error)) from None
            except _GoneError as gone:
                self._report(step, StepResult(SKIP, gone))
            finally:
                trail.pop()

    def _try(self, step: Step) -> None:
        self._count_step()
        if step.state.spent:
            return
        for attempt in range(step.times):
            if attempt:
                self._count_step()
            if self.chances.fires(step) and (not isinstance(step.condition, str) or self._holds(step.condition)):
                step.state.spent = step.exec_mode == "once"
                self._do(step)

    def _do(self, step: Step) -> None:
        if isinstance(branch := step.condition, Branch):
            self._run_steps(branch.steps if self._holds(branch.on) else branch.else_steps)
        elif step.loop:
            self._repeat(step, step.loop)
        elif step.steps:
            self._run_steps(step.steps)
        else:
            self._report(step, self._force(step))

    def _repeat(self, step: Step, loop: Loop) -> None:
        for _ in range(loop.max_iterations):
            self._count_step()
            if not self._holds(loop.on):
                return
            self._run_steps(loop.steps)
        if self._may_hold(loop.on):
            name = f"the loop {step.name[:60]!r}" if step.name else "the loop"
            place = step.state.where or repr(self.frames[-1].title)
            _warn_once(f"{place}: {name} was ended by max_iterations ({loop.max_iterations:,}), not by its condition.")

    def _may_hold(self, condition: str) -> bool:
        """Found with no effect: a function could ask the model or read a note, and so change the run."""

        def unknown(*_: Value) -> NoReturn:
            raise _UnknownError

        with suppress(_UnknownError, ExpressionError):
            return bool(Evaluator(self.variables, dict.fromkeys(self.functions, unknown)).evaluate(condition))
        return True

    def _force(self, step: Step) -> StepResult:
        names = alternatives(step.tool)
        tools = [tool for tool in map(self.subtools.find, names) if tool and not (tool.name == MOVE and self.moved)]
        if not tools:
            raise _GoneError(f"{step.tool} is not available.")
        arguments = self._evaluator.expand(spelled_as(tools, step.arguments))
        self._require_targets(arguments)
        model_chooses = len(names) > 1 or not set(tools[0].required) <= set(arguments)
        if not model_chooses and _is_control_flow(tools[0].name, arguments):
            return self._run_unseen(tools[0], arguments)
        prompt = self._evaluator.text(step.aux_prompt) or (step.name if model_chooses else "")
        choices = tuple(dict.fromkeys(tool.name for tool in tools)) + ((SKIP,) if SKIP in names else ())
        poll = step.vote.poll(tuple(spelled_as(tools, dict.fromkeys(step.vote.by)))) if step.vote else None
        result = self.performer.perform(ForcedStep(choices, arguments, prompt, step.rounds, poll))
        if step.vote and step.vote.agreement:
            self.variables[step.vote.agreement] = result.agreement
        self.moved |= result.tool == MOVE or choices == (MOVE,)
        self.variables[RESULT] = _as_value(result.value) if result.tool not in (None, SKIP) else ""
        return result

    def _run_unseen(self, tool: Tool, arguments: Mapping[str, Any]) -> StepResult:
        """Control flow takes no room in the model's context."""
        try:
            checked = tool.validate(arguments)
            if tool.name == "setvar":
                return StepResult(tool.name, tool.function(**checked))
            back = self.call(self.library.find_callable(checked["workflow_id"]))
        except ToolError as error:
            return StepResult(None, str(error))
        self.performer.announce(back)
        return StepResult(tool.name, back)

    def _require_targets(self, arguments: Mapping[str, Any]) -> None:
        note, workflow = arguments.get("memory_id"), arguments.get("workflow_id")
        if note is not None and not is_scratchpad(note) and note not in self.performer.store:
            raise _GoneError(f"There is no note {note}.")
        if workflow is not None and workflow_id(workflow) not in self.library:
            raise _GoneError(f"There is no workflow {workflow}.")

    def _meanwhile(self) -> None:
        steps = next((frame.meanwhile for frame in reversed(self.frames) if frame.meanwhile), None)
        if steps:
            # The model may be about to save the result that it has just seen.
            interrupted = self.performer.last_result
            self._run_steps(steps)
            self.performer.last_result = interrupted

    def _holds(self, condition: str) -> bool:
        return bool(self._evaluator.evaluate(condition))

    def _note(self, written: Value) -> str:
        """A note's text, by its id or by text that links to it, such as the result of `memory_new`."""
        if is_scratchpad(written):
            return as_text(self.variables[SCRATCHPAD])
        link = LINK.search(str(written))
        with suppress(ToolError):
            text = self.performer.store.read(link[1] if link else str(written)).text
            self.notes_expanded += 1
            return text
        raise _GoneError(f"There is no note {str(written)[:40]}.")

    def _listen(self, question: Value) -> bool:
        self._count_step()
        return self.performer.ask(as_text(question))

    def _count_step(self) -> None:
        self._steps += 1
        if self._steps > self.max_steps:
            raise self._error(f"the run passed the limit of {self.max_steps:,} steps. Shorten its loops or calls.")

    def _report(self, step: Step, result: StepResult) -> None:
        self.watch(Event(len(self.frames) - 1, step.label, result.tool, as_text(result.value)))

    def _error(self, cause: str) -> WorkflowError:
        places = [step.state.where or frame.title for frame in self.frames for step in frame.trail]
        return WorkflowError(f"{places[-1]}: {cause}" if places else cause)


def spelled_as(tools: list[Tool], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments, with their names in the letter case that the tools use."""
    names = {name.casefold(): name for tool in tools for name in tool.parameters["properties"]}
    return {names.get(name.casefold(), name): value for name, value in arguments.items()}


def _is_control_flow(tool: str, arguments: Mapping[str, Any]) -> bool:
    return tool == "workflow_do" or (tool == "setvar" and arguments["name"] not in BOARDS)


def _as_value(result: Any) -> Value:
    is_number = isinstance(result, int | float) and abs(result) <= MAX_NUMBER
    return result if is_number else as_text(result)[:MAX_TEXT]
