"""A request's pictures, as providers take them and charge for them."""

from collections.abc import Iterable
from typing import Any

from bearsword.agents.llm.messages import PICTURES, Message

TOKENS_A_PICTURE = 1600
"""More than a picture of 1,024 pixels a side is expected to take."""
TOKENS_OF_4O_MINI = 26_000
"""This model counts 2,833 tokens, and 5,667 for each of up to four tiles."""
UNSEEN = "(This model is not shown pictures.)"


def with_images(messages: Iterable[Message]) -> list[Message]:
    """In the OpenAI format. Only a user's message may hold an image, so a tool result's moves to the next one."""
    sent: list[Message] = []
    parts: list[dict[str, Any]] = []
    for message in messages:
        for picture in message.get(PICTURES, ()):
            parts += [_text(picture["label"]), {"type": "image_url", "image_url": {"url": picture["url"]}}]
        sent.append(_bare(message))
        if parts and message["role"] == "user":
            sent[-1]["content"], parts = [*parts, _text(message["content"])], []
    return sent


def without_images(messages: Iterable[Message]) -> list[Message]:
    """The model is told, so that it does not make up what a picture shows."""
    return [_bare(one) | {"content": f"{one['content']}\n{UNSEEN}"} if PICTURES in one else one for one in messages]


def tokens_a_picture(model: str) -> int:
    return TOKENS_OF_4O_MINI if "gpt-4o-mini" in model else TOKENS_A_PICTURE


def _bare(message: Message) -> Message:
    return {key: value for key, value in message.items() if key != PICTURES}


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
