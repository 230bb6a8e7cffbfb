"""A middleware for LangChain's `create_agent`."""

from bearsword.support.errors import UserError, require_extra

require_extra("langchain", "langchain")

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.config import get_config

from bearsword.integrations.memory import Features, Format, Name, ScheduledMemory, Turn
from bearsword.integrations.prompt import ASSISTANT, SUMMARY, SYSTEM, TOOL, USER, Said

Request = ModelRequest[Any]
Response = ModelResponse[Any]

TURN_ID = "turn_id"
_ROLES = {"human": USER, "ai": ASSISTANT, "AIMessageChunk": ASSISTANT, "system": SYSTEM}


class MemoryMiddleware(AgentMiddleware[Any, Any, Any]):
    """Notes go into the model's request, never into the agent's state. A reply's `response_metadata` has `turn_id`."""

    def __init__(
        self,
        memory: ScheduledMemory,
        *,
        user: Name | Callable[[Request], Name] | None = None,
        features: Callable[[Request], Features] | None = None,
    ) -> None:
        self.memory, self._user, self._features = memory, _user_of if user is None else user, features

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        turn = self.memory.turn(request.messages, **self._about(request))
        return _marked(handler(request.override(messages=turn.messages)), turn)

    async def awrap_model_call(self, request: Request, handler: Callable[[Request], Awaitable[Response]]) -> Response:
        turn = await self.memory.aturn(request.messages, **self._about(request))
        return _marked(await handler(request.override(messages=turn.messages)), turn)

    def _about(self, request: Request) -> dict[str, Any]:
        return {
            "user": self._user(request) if callable(self._user) else self._user,
            "conversation": _configured("thread_id"),
            "features": self._features and self._features(request),
            "format": Format(_said, HumanMessage),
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


def _said(message: BaseMessage) -> Said:
    is_summary = message.additional_kwargs.get("lc_source") == "summarization"
    return Said(SUMMARY if is_summary else _ROLES.get(message.type, TOOL), str(message.text))


def _marked(response: Response, turn: Turn) -> Response:
    for message in response.result:
        if isinstance(message, AIMessage):
            message.response_metadata[TURN_ID] = turn.id
    return response
