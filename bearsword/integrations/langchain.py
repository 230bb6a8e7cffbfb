"""A middleware for LangChain's `create_agent`."""

from bearsword.support.errors import UserError, require_extra

require_extra("langchain", "langchain")

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from itertools import takewhile
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.config import get_config

from bearsword.integrations.memory import Name, ScheduledMemory, Turn
from bearsword.integrations.prompt import ASSISTANT, NOTICE, SUMMARY, SYSTEM, TOOL, USER, Format, Said, split_notes
from bearsword.integrations.serving import Features

Request = ModelRequest[Any]
Response = ModelResponse[Any]

TURN_ID = "turn_id"
_ROLES = {"human": USER, "ai": ASSISTANT, "AIMessageChunk": ASSISTANT, "system": SYSTEM}


class MemoryState(AgentState[Any]):
    memory_inputs: NotRequired[Annotated[list[str | None], PrivateStateAttr]]
    """The ids of the last message that the run before was given, and of the last that this one was."""


class MemoryMiddleware(AgentMiddleware[Any, Any, Any]):
    """Notes go into the model's request, never into the agent's state. A reply's `response_metadata` has `turn_id`."""

    state_schema = MemoryState

    def __init__(
        self,
        memory: ScheduledMemory,
        *,
        user: Name | Callable[[Request], Name] | None = None,
        features: Callable[[Request], Features] | None = None,
    ) -> None:
        self.memory, self._user, self._features = memory, _user_of if user is None else user, features

    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        """A message that a guardrail stopped stays in the thread, where it would pass for part of the next input."""
        last = state["messages"][-1].id if state["messages"] else None
        return {"memory_inputs": [state.get("memory_inputs", [None])[-1], last]}

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        if _is_subagent():
            return handler(request)
        turn = self.memory.turn(request.messages, **self._about(request))
        if reply := _marked(response := handler(_with_notes(request, turn)), turn):
            self.memory.replied(turn.id, reply)
        return response

    async def awrap_model_call(self, request: Request, handler: Callable[[Request], Awaitable[Response]]) -> Response:
        if _is_subagent():
            return await handler(request)
        turn = await self.memory.aturn(request.messages, **self._about(request))
        if reply := _marked(response := await handler(_with_notes(request, turn)), turn):
            await self.memory.areplied(turn.id, reply)
        return response

    def _about(self, request: Request) -> dict[str, Any]:
        state: Mapping[str, Any] = request.state or {}
        earlier, messages = state.get("memory_inputs", [None])[0], request.messages
        given = {one.id for one in takewhile(lambda one: one.id != earlier, reversed(messages))}
        return {
            "user": self._user(request) if callable(self._user) else self._user,
            "conversation": _configured("thread_id"),
            "features": self._features and self._features(request),
            "format": Format(partial(_said, given), HumanMessage),
        }


def _user_of(request: Request) -> Any:
    context = request.runtime.context
    user = context.get("user_id") if isinstance(context, Mapping) else getattr(context, "user_id", None)
    if user is None and (user := _configured("user_id")) is None:
        raise UserError(
            "MemoryMiddleware cannot tell whose notes to use. Put user_id in the run's context or in its"
            " config['configurable'], or give the middleware user=."
        )
    return user


def _configured(key: str) -> Any:
    return get_config().get("configurable", {}).get(key)


def _is_subagent() -> bool:
    """An agent that runs inside a tool inherits the user's id, but its prompt is a model's words."""
    return any(node.startswith("tools:") for node in (_configured("checkpoint_ns") or "").split("|"))


def _said(given: set[str | None], message: BaseMessage) -> Said:
    role = _ROLES.get(message.type, TOOL)
    if role == USER and (source := message.additional_kwargs.get("lc_source")):
        role = SUMMARY if source == "summarization" else NOTICE
    return Said(role, str(message.text), message.name, message.id in given)


def _marked(response: Response, turn: Turn) -> str:
    """Return the turn's reply, or nothing while the model is calling tools."""
    replies = [message for message in response.result if isinstance(message, AIMessage)]
    for reply in replies:
        reply.response_metadata[TURN_ID] = turn.id
    return "\n".join(reply.text for reply in replies if not reply.tool_calls)


def _with_notes(request: Request, turn: Turn) -> Request:
    request, model = request.override(messages=turn.messages), request.model
    if turn.notes and any(kind.__module__.startswith("langchain_anthropic.") for kind in type(model).__mro__):
        handlers: Any = getattr(model.callbacks, "handlers", model.callbacks) or []
        return request.override(model=model.model_copy(update={"callbacks": [*handlers, _Breakpoint(turn.messages)]}))
    return request


class _Breakpoint(BaseCallbackHandler):
    """Anthropic caches a prompt only up to a breakpoint, and the notes under the usual one are gone on the next turn.

    So one more goes just before them. A callback can see whether caching is on, whatever the order of the middleware.
    """

    run_inline = True

    def __init__(self, messages: list[BaseMessage]) -> None:
        self._messages = messages

    def on_chat_model_start(self, *_: Any, **keys: Any) -> None:
        control = keys.get("invocation_params", {}).get("cache_control")
        blocks = (block for message in self._messages for block in message.content if isinstance(block, dict))
        if not control or any("cache_control" in block for block in blocks):  # Four is the limit.
            return
        for message in (message for message in self._messages if isinstance(message, HumanMessage)):
            own, notes = split_notes(message.content)
            if own and notes:  # Then the message is our copy.
                *rest, last = [own] if isinstance(own, str) else own
                marked = {
                    **({"type": "text", "text": last} if isinstance(last, str) else last),
                    "cache_control": control,
                }
                message.content = [*rest, marked, {"type": "text", "text": notes}]
