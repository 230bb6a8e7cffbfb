"""The verdicts of the OpenAI Agents SDK's input guardrails, which it runs beside the filter and has no hook for."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from typing import Any

from agents import Agent, InputGuardrail, InputGuardrailResult, Trace, get_current_trace

from bearsword.integrations.prompt import CHAT, USER, Prompt, Said, from_chat
from bearsword.integrations.turns import Opening

_FOLLOWED_RUNS = 10_000


@dataclass
class Checks:
    """The input guardrails of one message."""

    running: int = 0
    failed: set[int] = field(default_factory=set)
    """The id of each whose latest run did not pass it."""
    when_passed: list[Callable[[], Awaitable[object]]] = field(default_factory=list)


@lru_cache(_FOLLOWED_RUNS)
def checks_of(trace: Trace | None, message: int) -> Checks:
    """Each run has a trace, even where tracing is off."""
    return Checks()


def latest_message(given: str | Iterable[Any]) -> int:
    return hash(tuple(_new_messages(given)[-1:]))


def _new_messages(given: str | Iterable[Any]) -> list[str]:
    said = [Said(USER, given)] if isinstance(given, str) else Prompt(given, CHAT).said
    return [one.text for one in Opening(said, "").unanswered] if any(one.role == USER for one in said) else []


def read_message(message: Any) -> Said:
    """A session keeps a message that a guardrail refused, where it would pass for part of the next input."""
    said = from_chat(message)
    return said._replace(admitted=False) if said.role == USER and hash(said.text) in _refused else said


_refused: dict[int, None] = {}
_run_guardrail = InputGuardrail.run


@wraps(_run_guardrail)
async def _run_and_note(
    self: InputGuardrail[Any], agent: Agent[Any], input: str | list[Any], context: Any
) -> InputGuardrailResult:
    checks, passed = checks_of(get_current_trace(), latest_message(input)), False
    checks.failed.discard(id(self))
    checks.running += 1
    try:
        result = await _run_guardrail(self, agent, input, context)
        passed = not result.output.tripwire_triggered
    finally:
        checks.running -= 1
        if not passed:
            checks.failed.add(id(self))
            checks.when_passed.clear()
            _refused.update(dict.fromkeys(map(hash, _new_messages(input))))
            while len(_refused) > _FOLLOWED_RUNS:
                del _refused[next(iter(_refused))]
    while checks.when_passed and not checks.running:
        save = checks.when_passed.pop()
        if not checks.failed:
            await save()
    return result


# This only listens: it changes no verdict.
InputGuardrail.run = _run_and_note  # type: ignore[method-assign]
