"""A workflow's agent, where the model is the client's. The workflow waits at each step that needs that model.

It also waits at a step that would do more than the tool that the client has just called is marked as doing.
"""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from typing import Any, NamedTuple

from pydantic_core import to_json

from bearsword.agents.llm.agent import answer_yes_no, skip
from bearsword.agents.llm.boards import BoardTools
from bearsword.agents.llm.calls import fixed_arguments, shown
from bearsword.agents.llm.messages import tagged
from bearsword.agents.llm.settings import BOARDS
from bearsword.integrations.mcp.effects import Effect, effect_of
from bearsword.integrations.mcp.handover import Handover
from bearsword.memory.notes import note_id
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.tools import MemoryTools
from bearsword.support.errors import UserError
from bearsword.tools import Tool, Toolbox, ToolError
from bearsword.workflows.steps import SKIP, ForcedStep, StepResult
from bearsword.workflows.subtools import manual

GIVE_UP = "give_up"
MAX_REPORT = 60_000
"""Characters about what the workflow did between two of the client's steps."""

_SKIP, _YES_OR_NO = Tool.of(skip), Tool.of(answer_yes_no)


class _Call(NamedTuple):
    tool: str
    arguments: Mapping[str, Any]
    must_end_step: bool


class Stepper:
    def __init__(self, store: NoteStore, search: Searcher, memory: MemoryTools, tools: Iterable[Tool]) -> None:
        self.store, self.search, self.memory = store, search, memory
        self.boards: MutableMapping[str, str] = dict.fromkeys(BOARDS, "")
        self.toolbox = Toolbox([*tools, *BoardTools(self.boards).tools()])
        self.last_result: Any = None
        self.between_rounds: Callable[[], None] | None = None
        self.latest = ""
        """The step that is waiting, or how the workflow ended."""
        self._handover = Handover[_Call]()
        self._unsent: list[str] = []
        self._is_between_rounds = False
        self._allowed = Effect.DESTRUCTIVE
        """The effect of the client's latest call. Those of workflow_load and workflow_step have no limit."""

    # What the server calls.

    @property
    def is_waiting(self) -> bool:
        return self._handover.is_paused

    def start(self, run: Callable[[], str]) -> str:
        """`run` runs the workflow, and says how it ended."""

        def work() -> str:
            try:
                self.latest = run()
            except (UserError, sqlite3.Error) as error:
                self.latest = f"The workflow stopped. {error}"
                raise ToolError(self._reply(self.latest)) from None
            return self._reply(self.latest)

        return self._handover.start(work)

    def call(self, tool: str, arguments: Mapping[str, Any], *, must_end_step: bool = False) -> str:
        """The result, followed by all that the workflow then does, up to its next step for the client."""
        self._allowed = Effect.DESTRUCTIVE if must_end_step else effect_of(self.toolbox[tool])
        return self._handover.resume(_Call(tool, arguments, must_end_step))

    def stop(self) -> None:
        self._handover.stop()

    # What the interpreter calls.

    def perform(self, step: ForcedStep) -> StepResult:
        enders = {name: _SKIP if name == SKIP else self.toolbox[name] for name in step.tools}
        if not step.needs_no_model(enders) or max(map(effect_of, enders.values())) > self._allowed:
            return self._wait_for_client(step, enders)
        (tool,) = enders.values()
        try:
            self.last_result = value = tool.call(step.arguments)
        except ToolError as error:
            self.announce(f"A step failed: {tool.name}. {error}")
            return StepResult(None, str(error))
        self._unsent.append(f"This was done for you: {tool.name}\n{tagged('result', shown(value))}")
        return StepResult(tool.name, value)

    def ask(self, question: str) -> bool:
        step, earlier = ForcedStep((_YES_OR_NO.name,), prompt=f"Answer yes or no: {question}"), self.last_result
        result = self._wait_for_client(step, {_YES_OR_NO.name: _YES_OR_NO})
        self.last_result = earlier
        return bool(result.value)

    def once(self, name: str, arguments: Mapping[str, Any], operation: Callable[[], Any]) -> Any:
        return operation()

    def announce(self, text: str) -> None:
        self._unsent.append(tagged("notice", text))

    def _wait_for_client(self, step: ForcedStep, enders: Mapping[str, Tool]) -> StepResult:
        failure, is_told = "", False
        while True:
            self.latest = self._instruction(step, enders)
            reply = self._reply(failure, "" if is_told else self.latest)
            call = self._handover.pause(ToolError(reply) if failure else reply)
            if call.must_end_step and call.tool == GIVE_UP:
                return StepResult(None)
            waiting = self.latest
            try:
                result, failure = self._answer(call, step, enders), ""
            except (ToolError, sqlite3.Error) as error:
                result, failure = None, str(error)
            if result:
                return result
            if not failure and self._allowed is not Effect.READ_ONLY:
                self._take_steps_meanwhile()
            is_told = self.latest is waiting  # Unless another step came in between.

    def _answer(self, call: _Call, step: ForcedStep, enders: Mapping[str, Tool]) -> StepResult | None:
        """None where the call was an ordinary one, and the step is still open."""
        if call.must_end_step and call.tool not in enders:
            raise ToolError(f"This step ends with {' or '.join(enders)}, not {call.tool[:64]!r}.")
        tool = enders.get(call.tool) or self.toolbox[call.tool]
        arguments = tool.validate(
            {**call.arguments, **fixed_arguments(step, tool)} if call.must_end_step else call.arguments
        )
        ends_step = call.must_end_step or (tool.name in enders and _fits(step, tool, arguments))
        self.last_result = value = tool.function(**arguments)
        self._unsent.append(shown(value))
        if ends_step and self._allowed is Effect.READ_ONLY:
            self.announce("The step is still waiting. End it with workflow_step.")
            return None
        return StepResult(tool.name, value) if ends_step else None

    def _take_steps_meanwhile(self) -> None:
        if self.between_rounds and not self._is_between_rounds:
            self._is_between_rounds = True
            try:
                self.between_rounds()
            finally:
                self._is_between_rounds = False

    def _instruction(self, step: ForcedStep, enders: Mapping[str, Tool]) -> str:
        boards = [tagged(name, text) for name, text in self.boards.items() if text]
        fixed = f"These arguments are already set: {to_json(step.arguments).decode()}" if step.arguments else ""
        demand = "Use whatever helps, but end this step by calling workflow_step with one of these tools:"
        parts = [step.prompt, fixed, demand, *(manual(name, tool) for name, tool in enders.items())]
        return "\n".join([*boards, tagged("step", "\n".join(filter(None, parts)))])

    def _reply(self, *endings: str) -> str:
        report, self._unsent = "\n\n".join(self._unsent), []
        if len(report) > MAX_REPORT:
            cut = f"\n(Left out: {len(report) - MAX_REPORT:,} characters.)\n"
            report = report[: MAX_REPORT // 2] + cut + report[-MAX_REPORT // 2 :]
        return "\n\n".join(filter(None, [report, *endings]))


def _fits(step: ForcedStep, tool: Tool, arguments: Mapping[str, Any]) -> bool:
    """Whether a direct call has the fixed arguments. They are not forced on it: it may be about another note."""

    def plain(values: Mapping[str, Any]) -> dict[str, Any]:
        return {**values, "memory_id": note_id(values["memory_id"])} if "memory_id" in values else dict(values)

    try:
        return plain(tool.validate({**arguments, **fixed_arguments(step, tool)})) == plain(arguments)
    except ToolError:
        return False
