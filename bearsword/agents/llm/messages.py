"""What is sent to a model and what comes back, in the OpenAI chat format."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from pydantic_core import to_json

Message = dict[str, Any]

PICTURES = "pictures"
"""A key of our own, so that `content` is always text. It lists pictures, each a `label` and a data `url`."""


class Request(NamedTuple):
    messages: Sequence[Message]
    tools: Sequence[dict[str, Any]] = ()
    """Each tool's name, description and parameters."""
    insist: bool = False
    """Ask the provider to allow nothing but a call of one of `tools`. Not every provider obeys."""
    schema: dict[str, Any] | None = None
    """Ask for a reply in JSON of this shape."""


class Reply(NamedTuple):
    message: Message | None
    """The assistant's message as it must be sent back. None where the request was too long for the model."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0
    """In US dollars. None where the model has no known price."""
    cut_off: bool = False
    """It ended at `max_tokens`."""
    estimated: bool = False
    """The server reported no usage."""
    no_tools: bool = False
    """The server refuses to offer this model tools."""

    def as_answer(self) -> dict[str, Any]:
        """As it goes on a tape, without the flags that are not set."""
        return {key: value for key, value in self._asdict().items() if value is not False}


class RequestError(Exception):
    """One HTTP request got no reply."""

    def __init__(self, said: str = "", *, may_be_billed: bool) -> None:
        super().__init__(said)
        self.may_be_billed = may_be_billed


class NoToolsError(Exception):
    """The model cannot be offered tools, so its step must be asked for as JSON."""


class ModelError(RuntimeError):
    """A model call failed for good, and its run with it."""


class Model(Protocol):
    def __call__(self, request: Request, number: int) -> Reply:
        """Answer a run's `number`-th request."""

    def most(self, request: Request) -> Reply:
        """The most that the request is expected to use."""


def user(text: str) -> Message:
    return {"role": "user", "content": text}


def with_pictures(message: Message, pictures: Iterable[dict[str, str]]) -> Message:
    shown = list(pictures)
    return message | {PICTURES: shown} if shown else message


def pictures_in(messages: Iterable[Message]) -> list[dict[str, str]]:
    return [picture for message in messages for picture in message.get(PICTURES, ())]


def tagged(tag: str, text: str) -> str:
    return f"<{tag}>\n{text}\n</{tag}>"


def tool_call(call_id: str, name: str, arguments: object) -> dict[str, Any]:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": to_json(arguments).decode()}}


def text_of(message: Message) -> str:
    """A message's words, with its tool calls written out."""
    if not message.get("tool_calls"):
        return message.get("content") or ""
    calls = (call["function"] for call in message["tool_calls"])
    return "\n".join(filter(None, [message.get("content"), *(f"{c['name']}({c['arguments']})" for c in calls)]))


def transcript(messages: Iterable[Message]) -> str:
    """Messages as plain text, for a request without tools: some providers refuse past tool calls in one."""
    return "\n\n".join([f"[{message['role']}]\n{text_of(message)}" for message in messages])


def rough_tokens(value: object) -> int:
    """An estimate that errs high: English takes about 4 bytes a token, and other scripts about 3."""
    return len(to_json(value)) // 3 + 1
