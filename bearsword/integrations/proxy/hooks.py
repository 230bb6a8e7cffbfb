"""The callback: where in the proxy's handling of a request each step of a turn goes.

Notes are added just before each attempt at a provider. By then rate limits and guardrails have passed the request and
masked it, and the proxy has taken the copy of the prompt that it logs.
"""

import asyncio
from collections.abc import AsyncGenerator, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import litellm
from litellm.integrations.custom_guardrail import CustomGuardrail
from litellm.integrations.custom_logger import CustomLogger
from litellm.proxy import proxy_server

from bearsword.agents.llm import messages as chat
from bearsword.integrations.background import log, logged
from bearsword.integrations.memory import ScheduledMemory, Turn
from bearsword.integrations.prompt import CHAT, Prompt
from bearsword.integrations.proxy.callers import Caller, caller_of
from bearsword.integrations.proxy.replies import StreamedReply, reply_text
from bearsword.integrations.proxy.routes import Routes
from bearsword.integrations.proxy.settings import Options, Settings, checked
from bearsword.support.errors import UserError

T = TypeVar("T")

TURN_HEADER, OFF_HEADER = "x-bearsword-turn", "x-bearsword-memory"
PROMPT_FIELDS = {"acompletion": "messages", "anthropic_messages": "messages", "aresponses": "input"}
_NO_CACHE = {"no-cache": True, "no-store": True}
_REPLY_WAIT = 0.1  # So that the client's next request finds the reply known, unless the memory is slow.


@dataclass
class _Request:
    endpoint: str
    caller: Caller
    headers: Mapping[str, str]
    is_guarded: bool
    """Whether a guardrail may yet refuse it, beside the model's call. Its message is not saved until then."""
    arguments: dict[str, Any] = field(default_factory=dict)
    recalling: asyncio.Task[Turn | None] | None = None
    turn: Turn | None = None


class ProxyMemory(CustomLogger):
    """Gives a `ScheduledMemory` to the clients of a LiteLLM proxy. A fault of the memory fails no request.

    The options are `users`, `models`, `rewards` and `wait`, which docs/proxy.md explains.
    """

    def __init__(self, memory: ScheduledMemory, **options: Any) -> None:
        super().__init__()
        if not isinstance(memory, ScheduledMemory):
            raise UserError(f"ProxyMemory takes a ScheduledMemory, but got a {type(memory).__name__}.")
        self.memory, self._options = memory, checked(Options, options, "ProxyMemory")
        self._routes, self._tasks = Routes(memory, self._options), set[asyncio.Task[Any]]()
        # By the proxy's own object for a request. A client can set the call's id and the metadata.
        self._requests = WeakKeyDictionary[object, _Request]()
        if not hasattr(CustomLogger, "async_setup_proxy"):  # As in LiteLLM 1.108.
            proxy_server.app.include_router(self._routes.router())

    async def async_setup_proxy(self) -> Any:
        return self._routes.router()

    async def async_close_proxy(self) -> None:
        await asyncio.gather(*self._tasks)
        await self.memory.aclose()

    async def async_pre_call_hook(self, user_api_key_dict: Any, cache: Any, data: Any, call_type: Any) -> None:
        with logged("The proxy's request could not be read, so it has no memory."):
            models, users = self._options.models, self._options.users
            if call_type not in PROMPT_FIELDS or (models is not None and data.get("model") not in models):
                return
            headers = {name.lower(): value for name, value in data["proxy_server_request"]["headers"].items()}
            caller = caller_of(user_api_key_dict, headers, proxy_server.general_settings, users)
            if caller and caller.user and headers.get(OFF_HEADER, "").lower() != "off":
                _bypass_cache(data, user_api_key_dict)
                self._requests[data["litellm_logging_obj"]] = _Request(call_type, caller, headers, _has_guardrails())

    async def async_pre_call_deployment_hook(self, kwargs: Any, call_type: Any) -> Any:
        """This runs for each retry and fallback, and again where LiteLLM translates one endpoint into another."""
        with logged("The notes could not be added to the proxy's request."):
            if (request := self._request_of(kwargs)) is None or call_type != request.endpoint:
                return None
            name = PROMPT_FIELDS[request.endpoint]
            messages = [chat.user(given)] if isinstance(given := kwargs[name], str) else given
            if request.recalling is None:
                request.recalling = self._start(self._recall(request, messages, kwargs))
            if (turn := await asyncio.shield(request.recalling)) and turn.notes:
                return {**kwargs, name: Prompt(messages, CHAT).with_notes(turn.notes_text)}
        return None

    def log_pre_api_call(self, model: Any, messages: Any, kwargs: Any) -> None:
        """For the log of a call that fails."""
        _remove_notes(kwargs)

    async def async_logging_hook(self, kwargs: Any, result: Any, call_type: str) -> tuple[Any, Any]:
        """For that of one that succeeds."""
        _remove_notes(kwargs)
        return kwargs, result

    async def async_post_call_response_headers_hook(
        self, data: Any, user_api_key_dict: Any, response: Any, *_: Any, **__: Any
    ) -> dict[str, str] | None:
        """For a stream, this is the first sign that the guardrails have passed it. A failure has no response."""
        with logged("The proxy's reply has no turn id."):
            if response is not None and (request := self._request_of(data)):
                await self._admit(request)
                if self._options.rewards and request.turn and request.turn.id:
                    return {TURN_HEADER: self._routes.signed(request.caller, request.turn.id)}
        return None

    async def async_post_call_success_hook(self, data: Any, user_api_key_dict: Any, response: Any) -> None:
        with logged("The proxy's reply could not be read."):
            if request := self._request_of(data):
                await self._admit(request)
                await self._replied(request, reply_text(response))

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: Any, request_data: Any
    ) -> AsyncGenerator[Any, None]:
        request, reply = self._request_of(request_data), StreamedReply()
        async for chunk in response:
            if request:
                try:
                    reply.add(chunk)
                except Exception:
                    log.exception("The proxy's stream could not be read.")
                    request = None
            yield chunk
        if request:
            await self._replied(request, reply.text)

    def _request_of(self, data: Mapping[str, Any]) -> _Request | None:
        with suppress(TypeError):  # It has none, or not one of the proxy's.
            return self._requests.get(data.get("litellm_logging_obj"))
        return None

    async def _recall(self, request: _Request, messages: list[Any], kwargs: Mapping[str, Any]) -> Turn | None:
        # OpenAI keeps the history of such a request, so the next will not repeat its first message.
        is_stored = request.endpoint == "aresponses" and kwargs.get("store") is not False
        conversation = request.caller.conversation(request.headers, [] if is_stored else messages)
        request.arguments = {"messages": list(messages), "user": request.caller.user, "conversation": conversation}
        serving = self.memory.aturn(**request.arguments, save=not request.is_guarded)
        request.turn = await self._in_time(serving, "The memory gave the proxy no notes.")
        return request.turn

    async def _admit(self, request: _Request) -> None:
        if request.is_guarded and request.arguments:
            request.is_guarded = False
            await self._in_time(self.memory.aturn(**request.arguments), "The proxy's message is not saved yet.")

    async def _replied(self, request: _Request, text: str) -> None:
        if text and request.turn and not request.is_guarded:
            await asyncio.wait([self._start(self.memory.areplied(request.turn.id, text))], timeout=_REPLY_WAIT)

    async def _in_time(self, work: Coroutine[Any, Any, T], fault: str) -> T | None:
        done, _ = await asyncio.wait([self._start(work)], timeout=self._options.wait)
        if not done:
            log.error(fault + " It took too long.")
        return done.pop().result() if done else None

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T | None]:
        """The work goes on if the request stops waiting or its client leaves, so that no message is dropped."""

        async def run() -> T | None:
            with logged("The memory failed, so the proxy goes on without it."):
                return await work
            return None

        self._tasks.add(task := asyncio.create_task(run()))
        task.add_done_callback(self._tasks.discard)
        return task


def configured() -> ProxyMemory:
    settings = checked(Settings, litellm.callback_settings.get("bearsword") or {}, "callback_settings.bearsword")
    return ProxyMemory(settings.memory(), **settings.model_dump(include=set(Options.model_fields)))


def _bypass_cache(data: Any, key: Any) -> None:
    """Or another user might get a reply that saw these notes. A stream is cached under its prompt without them."""
    data["cache"] = {**(data.get("cache") or {}), **_NO_CACHE}
    if key.allowed_cache_controls:  # A later hook refuses any others.
        key.allowed_cache_controls = list({*key.allowed_cache_controls, *_NO_CACHE})


def _remove_notes(call: Any) -> None:
    """For Anthropic's endpoint alone, LiteLLM logs the prompt that it sent, rather than the one that it was given."""
    with logged("The notes could not be kept out of the proxy's logs."):
        for record in (call, call.get("standard_logging_object")):
            if call.get("call_type") == "anthropic_messages" and record and isinstance(record.get("messages"), list):
                record["messages"] = Prompt(record["messages"], CHAT).with_notes("")


def _has_guardrails() -> bool:
    """Any callback may act as one, by a method or, if it is a `CustomLoggerV2`, by a subscription."""
    plain = CustomLogger.async_moderation_hook
    return any(
        isinstance(one, CustomGuardrail)
        or getattr(type(one), "async_moderation_hook", plain) is not plain
        or "during_call" in getattr(one, "subscriptions", ())
        for one in litellm.callbacks
    )
