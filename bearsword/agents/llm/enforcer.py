"""Bring a model to end a step with one of its tools, whatever its provider does with `tool_choice`.

The model first works freely. When its rounds are spent, or two replies in a row make no sense, it is offered the
step's tools alone, and then asked for the arguments as plain JSON. After that the step has failed.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from bearsword.agents.llm.calls import Round, Run, shown, to_send_back
from bearsword.agents.llm.context import Exchange
from bearsword.agents.llm.conversation import ChatHistory
from bearsword.agents.llm.counts import Counts
from bearsword.agents.llm.messages import Message, text_of, user
from bearsword.agents.llm.prompts import Prompts
from bearsword.tools import Tool, ToolError
from bearsword.workflows.steps import ForcedStep, StepResult

PATIENCE = 2
MAX_ECHO = 2000

_JSON_OBJECT = re.compile(r"\{.*\}", re.DOTALL)


@dataclass
class Enforcer:
    """One forced step, from its first request to its result."""

    step: ForcedStep
    enders: Mapping[str, Tool]
    conversation: ChatHistory
    prompts: Prompts
    counts: Counts
    run: Run
    scene: Callable[[], Sequence[str]]
    """Shown before the step but not kept in the context, unlike `keep_on_ending`."""
    keep_on_ending: str = ""
    label: str = ""

    def __post_init__(self) -> None:
        self._names = f" {self.prompts('or')} ".join(self.enders)
        self._attempts: list[Message] = []
        self._notices: list[str] = []
        self._complaint = ""

    def see_through(
        self, rounds: int, offer: Callable[[], Mapping[str, Tool]], pause: Callable[[], None]
    ) -> StepResult:
        """`offer` gives the tools of a free round, and `pause` is called after each that did some work.

        With no rounds, the model is asked for JSON at once.
        """
        senseless = 0
        for _ in range(rounds):
            played = self._play(offer(), "step")
            if played.result:
                return played.result
            senseless = 0 if played.understood else senseless + 1
            if senseless == PATIENCE:
                break
            if played.successes:
                pause()
        insisted = self._play(self.enders, "insist").result if rounds else None
        if result := insisted or self._ask_for_json():
            return result
        self.counts.failed_steps += 1
        if kept := [*self._notices, *filter(None, [self.keep_on_ending])]:
            self.conversation.keep(Exchange([user("\n".join(kept))]))
        return StepResult(None)

    def _play(self, offered: Mapping[str, Tool], demand: str) -> Round:
        instruction = self._instruction(self.prompts(demand, tools=self._names))
        tools = list(map(self.prompts.definition, offered.values()))
        reply = self._send(instruction, tools, insist=demand == "insist")
        played = Round(self.step, offered, self.counts)
        self._complaint = ""
        if reply.get("tool_calls"):
            played.answer(reply, self.run)
        elif prose := (reply.get("content") or "").strip():
            self.counts.prose_replies += 1
            self._complaint = self.prompts("prose")
            reply = to_send_back(reply)
            played.messages.append(reply if len(prose) <= MAX_ECHO else reply | {"content": prose[:MAX_ECHO]})
        else:
            self.counts.empty_replies += 1
            self._complaint = self.prompts("empty")
        if played.successes:
            self._keep(instruction, played)
        elif played.messages:
            self._attempts = [user(instruction), *played.messages]
        return played

    def _ask_for_json(self) -> StepResult | None:
        self.counts.json_fallbacks += 1
        self._complaint = ""
        tool = self._choose()
        if tool is None:
            return None
        instruction = self._instruction(self.prompts("json", tool=tool.name), tool.name)
        written = "{}"
        if tool.parameters["properties"]:
            schema = to_json(tool.parameters).decode()
            found = _JSON_OBJECT.search(text_of(self._send(f"{schema}\n{instruction}", schema=tool.parameters)))
            written = found[0] if found else "missing"
        played = Round(self.step, self.enders, self.counts)
        with suppress(ToolError):
            value = played.call(tool.name, written, self.run)
            played.tell(tool.name, written, shown(value), value)
            self._keep(self._instruction(self.prompts("insist", tools=tool.name)), played)
        return played.result

    def _choose(self) -> Tool | None:
        if len(self.enders) == 1:
            return next(iter(self.enders.values()))
        choice = {"type": "string", "enum": list(self.enders)}
        schema = {"type": "object", "properties": {"tool": choice}, "required": ["tool"], "additionalProperties": False}
        reply = self._send(self._instruction(self.prompts("choose", tools=self._names)), schema=schema)
        named = (self.enders.get(word) for word in re.findall(r"[\w-]+", text_of(reply)))
        return next(filter(None, named), None)

    def _instruction(self, demand: str, only: str = "") -> str:
        step = self.step
        fixed = step.arguments and self.prompts("fixed", arguments=to_json(step.arguments, fallback=str).decode())
        opening = f'<step ends_with="{only or " ".join(self.enders)}"{self.label}>'
        return "\n".join(filter(None, [opening, step.prompt, fixed or "", demand, "</step>"]))

    def _send(self, instruction: str, tools: Sequence[dict[str, Any]] = (), **how: Any) -> Message:
        self._notices += self.conversation.take_announcements()
        parts = [*self._notices, *self.scene(), self._complaint, instruction]
        return self.conversation.send(parts, tools, attempts=self._attempts, **how)

    def _keep(self, instruction: str, played: Round) -> None:
        kept = [*self._notices, self.keep_on_ending if played.result else "", instruction]
        self._notices, self._attempts = [], []
        messages = [user("\n".join(filter(None, kept))), *played.messages]
        self.conversation.keep(Exchange(messages, max(1, played.exchanges), played.notes))
