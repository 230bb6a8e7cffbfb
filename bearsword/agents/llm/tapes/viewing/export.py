"""A tape's calls as chat examples for fine-tuning, in OpenAI's format."""

from collections.abc import Iterable, Iterator

from pydantic_core import to_json

from bearsword.agents.llm.messages import Message
from bearsword.agents.llm.providers.images import with_images
from bearsword.agents.llm.tapes.viewing.frames import TurnFrame


def examples(frames: Iterable[TurnFrame], *, mistakes: bool = False) -> Iterator[str]:
    """One line of JSON for each call. Replies that broke the step's rules are left out, unless `mistakes`."""
    for frame in frames:
        for call in frame.calls:
            if call.reply and (mistakes or call.is_sound):
                asked = with_images(call.messages)
                messages = [*(_plain(message, weight=0) for message in asked), _plain(call.reply, weight=1)]
                tools = {"tools": [{"type": "function", "function": tool} for tool in call.tools]} if call.tools else {}
                yield to_json({"messages": messages, **tools}).decode() + "\n"


def _plain(message: Message, weight: int) -> Message:
    """Without a provider's own fields. Earlier replies weigh nothing, since each has an example of its own."""
    if message["role"] != "assistant":
        return message
    calls = [
        {
            "id": call["id"],
            "type": "function",
            "function": {key: call["function"][key] for key in ("name", "arguments")},
        }
        for call in message.get("tool_calls") or ()
    ]
    return {"role": "assistant", "content": message["content"], "weight": weight} | (
        {"tool_calls": calls} if calls else {}
    )
