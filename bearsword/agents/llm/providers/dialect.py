"""A request as one server will take it. What its refusals teach is remembered, and the tape never sees it."""

import re
from hashlib import sha256
from json import dumps, loads
from typing import Any

from bearsword.agents.llm.messages import Message, Request, pictures_in, rough_tokens, with_pictures
from bearsword.agents.llm.providers.images import tokens_a_picture, with_images, without_images
from bearsword.agents.llm.providers.prices import listing
from bearsword.agents.llm.providers.refusals import RefusalError, Remedy
from bearsword.agents.llm.providers.routes import Route
from bearsword.agents.llm.settings import ModelSettings

FEWEST_TOKENS = 512

_WINDOW = re.compile(
    r"(?:context (?:length|size|window)|model length|n_ctx|must be <=)[^\d,]{0,12}(\d{3,})", re.IGNORECASE
)
_BLAMES_THE_REPLY = re.compile(r"max_\w*tokens|(in|for) the (completion|output)|(output|completion) tokens")
_THINKING = ("thinking_blocks", "reasoning_content", "provider_specific_fields")


class Dialect:
    def __init__(self, settings: ModelSettings, route: Route) -> None:
        self.max_tokens = settings.max_tokens
        self._settings = settings
        self._is_ollama = route.family == "ollama"
        self._refused_wishes: set[str] = set()
        self._alternates = bool(re.search("stral|mixtral", settings.model, re.IGNORECASE))
        # Claude binds its thinking to all that came before it, and our context changes with every step. The server
        # can be asked to drop what no longer fits. Where it will not, we leave the thinking out.
        claude = listing(route) if route.family == "anthropic" else {}
        self._server_drops_thinking = bool(claude.get("thinking_always_on"))
        self._may_drop_thinking = "thinking" in settings.options or bool(claude.get("supports_adaptive_thinking"))
        self._omits_thinking = False
        # A model that LiteLLM does not list is tried, and so is Ollama's, whose entries do not say.
        listed = {} if self._is_ollama else listing(route)
        takes_images = not listed or bool(listed.get("supports_vision"))
        self._sends_images = takes_images if settings.images is None else settings.images

    def prompt_tokens(self, request: Request) -> int:
        """An estimate that errs high."""
        pictures = len(pictures_in(request.messages)) * self._sends_images
        words = request._replace(messages=without_images(request.messages))
        return rough_tokens(words) + pictures * tokens_a_picture(self._settings.model)

    def arguments(self, request: Request) -> dict[str, Any]:
        """For `litellm.completion`, and a copy, as LiteLLM edits what it is given."""
        arguments: dict[str, Any] = {**self._settings.options, **self._wish(request)}
        messages = list(request.messages)
        if self._omits_thinking:
            messages = [{key: value for key, value in one.items() if key not in _THINKING} for one in messages]
        elif self._server_drops_thinking:
            binding = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
            arguments["thinking"] = binding | (arguments.get("thinking") or {"type": "adaptive"})
        if request.tools:
            arguments["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
        if self._is_ollama:  # It would cut a long prompt short without a word.
            arguments["extra_body"] = {"truncate": False, **arguments.get("extra_body", {})}
        messages = _alternating(messages) if self._alternates else messages
        arguments["messages"] = with_images(messages) if self._sends_images else without_images(messages)
        return dict(loads(dumps(arguments)), max_tokens=self.max_tokens, temperature=self._settings.temperature)

    def adapt(self, refusal: RefusalError, request: Request) -> bool:
        """Whether the request will now be sent in another way. Each way is tried once, so this comes to an end."""
        before = self.arguments(request)
        match refusal.remedy:
            case Remedy.SHORTEN:
                self._lower_max_tokens(str(refusal), request)
            case Remedy.ALTERNATE_ROLES:
                self._alternates = True
            case Remedy.DROP_THINKING if self._may_drop_thinking and not self._server_drops_thinking:
                self._server_drops_thinking = True
            case Remedy.DROP_THINKING:
                self._omits_thinking = True
            case Remedy.DROP_IMAGES if self._settings.images is None:
                self._sends_images = False
            case Remedy.DROP_WISH:
                self._refused_wishes |= self._wish(request).keys()
        return self.arguments(request) != before

    def _lower_max_tokens(self, words: str, request: Request) -> None:
        """Some servers count `max_tokens` against the window. A reply keeps a quarter of it, while history can go."""
        window = int(found[1]) if (found := _WINDOW.search(words)) else None
        is_shortest = len(request.messages) <= 2
        unexplained = is_shortest and not re.search(r"\b\d{4,}\b", words)
        if _BLAMES_THE_REPLY.search(words) or unexplained or (window and self.max_tokens >= window):
            share = window // 4 if window else self.max_tokens // 2
            if is_shortest and share >= self.max_tokens:
                share = self.max_tokens // 2
            self.max_tokens = min(self.max_tokens, max(share, FEWEST_TOKENS))

    def _wish(self, request: Request) -> dict[str, Any]:
        """An argument that some servers refuse. The prompt says the same in words, so a call can do without it."""
        wish: dict[str, Any] = {}
        if request.schema:
            wish["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.schema},
            }
        elif request.insist and len(request.tools) == 1:
            wish["tool_choice"] = {"type": "function", "function": {"name": request.tools[0]["name"]}}
        elif request.insist:
            wish["tool_choice"] = "required"
        return {} if wish.keys() & self._refused_wishes else wish


def _alternating(messages: list[Message]) -> list[Message]:
    """As Mistral's models demand: the user speaks only after the assistant, and a call's id is nine characters."""
    sent: list[Message] = []
    for message in map(_with_short_ids, messages):
        previous = sent[-1]["role"] if sent else None
        if message["role"] == previous == "user":
            pair = sent.pop(), message
            message = with_pictures(
                message | {"content": "\n\n".join(one["content"] for one in pair)}, pictures_in(pair)
            )
        elif message["role"] == "user" and previous == "tool":
            sent.append({"role": "assistant", "content": "OK."})
        sent.append(message)
    return sent


def _with_short_ids(message: Message) -> Message:
    def short(call_id: str) -> str:
        return call_id if len(call_id) == 9 and call_id.isalnum() else sha256(call_id.encode()).hexdigest()[:9]

    if calls := message.get("tool_calls"):
        return message | {"tool_calls": [call | {"id": short(call["id"])} for call in calls]}
    return message | {"tool_call_id": short(message["tool_call_id"])} if "tool_call_id" in message else message
