"""Carry out the tool calls of one reply. Every call gets an answer, and every mistake a count."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from bearsword.agents.llm.counts import Counts
from bearsword.agents.llm.messages import Message, user, with_pictures
from bearsword.agents.llm.providers.malformed_calls import AS_WRITTEN, CUT_OFF
from bearsword.memory.notes import Note
from bearsword.memory.structured.snapshots import Illustrated
from bearsword.support.errors import suggest
from bearsword.tools import WIRE_NAME, Tool, ToolError
from bearsword.workflows.steps import ForcedStep, StepResult

MAX_CALLS = 8
MAX_RESULT = 50_000

Run = Callable[[Tool, dict[str, Any]], Any]


@dataclass
class Round:
    """One reply, and what came of its calls."""

    step: ForcedStep
    offered: Mapping[str, Tool]
    counts: Counts
    messages: list[Message] = field(default_factory=list)
    """The reply and the answers to its calls."""
    result: StepResult | None = None
    """Set once a call has ended the step."""
    understood: bool = False
    """Whether any call named a tool on offer and gave it valid arguments."""
    successes: int = 0
    exchanges: int = 0
    notes: list[Note] = field(default_factory=list)

    def answer(self, reply: Message, run: Run) -> None:
        calls = reply["tool_calls"]
        answers = [self._answer(call["function"], index, run) for index, call in enumerate(calls)]
        if AS_WRITTEN in reply and not reply[AS_WRITTEN]["tool_calls"]:
            for call, answer in zip(calls, answers, strict=True):
                self.tell(call["function"]["name"], call["function"]["arguments"], *answer)
            return
        sendable = [_sendable(call, index, calls) for index, call in enumerate(calls)]
        self.messages.append(to_send_back(reply if sendable == calls else reply | {"tool_calls": sendable}))
        for sent, (text, value) in zip(sendable, answers, strict=True):
            self.messages.append(showing(value, {"role": "tool", "tool_call_id": sent["id"], "content": text}))

    def tell(self, name: str, written: str, text: str, value: Any) -> None:
        """Keep a call that was made in text as a user's message: Gemini refuses a past call that it did not sign."""
        self.messages.append(showing(value, user(f"{name}({written})\n{text}")))

    def _answer(self, function: dict[str, Any], index: int, run: Run) -> tuple[str, Any]:
        """The result as text, taken before a later call can change it, and as it is."""
        try:
            if index >= MAX_CALLS:
                self.counts.extra_calls += 1
                raise ToolError(f"Not run: one reply may make {MAX_CALLS} calls at most.")
            value = self.call(function.get("name") or "", function.get("arguments"), run)
            return shown(value), value
        except ToolError as error:
            return f"Error: {error}", None

    def call(self, name: str, written: str | None, run: Run) -> Any:
        tool = self._find(name)
        try:
            arguments = tool.validate(_parse(written) | fixed_arguments(self.step, tool))
        except ToolError:
            self.counts.bad_arguments += 1
            raise
        self.understood = True
        value = run(tool, arguments)
        ends = self.result is None and name in self.step.tools
        if ends:
            self.result = StepResult(name, value)
        else:
            self.counts.add_voluntary(tool.charge)
        self.successes += 1
        self.exchanges += ends or tool.charge is not None
        if isinstance(value, Note):
            self.notes.append(value)
        return value

    def _find(self, name: str) -> Tool:
        tool = self.offered.get(name)
        if tool is None:
            self.counts.unknown_tools += 1
            raise ToolError(f"This step has no tool {name[:64]!r}. {suggest(name[:64], self.offered)}")
        # A second read is an ordinary voluntary one, where those are allowed. A second move never runs.
        if self.result and name in self.step.tools and (tool.hidden or tool.charge is None):
            self.counts.extra_calls += 1
            raise ToolError(f"Not run: {self.result.tool} has already ended this step.")
        return tool


def fixed_arguments(step: ForcedStep, tool: Tool) -> dict[str, Any]:
    if tool.name not in step.tools:
        return {}
    return {name: value for name, value in step.arguments.items() if name in tool.parameters["properties"]}


def shown(value: Any) -> str:
    """A tool's result as the model reads it."""
    text = "Done." if value is None else str(value).encode(errors="replace").decode() or "(empty)"
    return text if len(text) <= MAX_RESULT else f"{text[:MAX_RESULT]}\n(Cut off at {MAX_RESULT:,} characters.)"


def showing(value: Any, message: Message) -> Message:
    """The message that tells of a tool's result, with any pictures that the result has."""
    return with_pictures(message, value.pictures) if isinstance(value, Illustrated) else message


def to_send_back(reply: Message) -> Message:
    return {key: value for key, value in reply.items() if key != AS_WRITTEN} if AS_WRITTEN in reply else reply


def _parse(written: str | None) -> dict[str, Any]:
    if written == CUT_OFF:
        raise ToolError("Not run: your reply was cut off within this call. Make it again, and write less.")
    try:
        arguments = from_json(written or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise ToolError(f"The arguments are not valid JSON ({error}). Send one JSON object.") from None
    if not isinstance(arguments, dict):
        raise ToolError('The arguments must be one JSON object, such as {"name": "value"}.')
    return arguments


def _sendable(call: dict[str, Any], index: int, calls: list[dict[str, Any]]) -> dict[str, Any]:
    """The call itself, or a repaired copy where a provider would refuse to take it back."""
    function = dict(call["function"])
    if not WIRE_NAME.fullmatch(function.get("name") or ""):
        function["name"] = "unknown_tool"
    try:
        _parse(function.get("arguments") or "missing")
    except ToolError:
        function["arguments"] = "{}"
    distinct = call.get("id") and all(call["id"] != earlier.get("id") for earlier in calls[:index])
    return call | {"function": function, "id": call["id"] if distinct else f"{call.get('id') or 'call'}_{index}"}
