"""A message in any provider's shape, as who said it and what they said."""

import re
from collections.abc import Iterator
from typing import Any

from bearsword.tasks.conversation.data.logs.names import (
    INPUT,
    MESSAGES,
    OUTPUT,
    TIME,
    LogNames,
    key_in,
    keys,
    opened,
    value_in,
)
from bearsword.tasks.conversation.data.records import ASSISTANT, USER

Message = dict[str, Any]
"""It has a `speaker` and a `text` wherever it had them under any name, and `logged`, which is its time."""

_TEXT_PARTS = ("text", "input_text", "output_text", "audio_transcription", "multimodal_text")
_TOOL_PARTS = re.compile("tool|function")
_TOOL_KEYS = ("tool_calls", "function_call")
_FLAGS = keys("is_user is_created_by_user"), keys("is_bot is_assistant")
_INNER = keys("message kwargs data")
_ASKED, _ANSWERED = INPUT + keys("message text contents"), OUTPUT + keys("message text result")


def message_of(record: dict[str, Any], names: LogNames) -> Message:
    if "content" not in record and "text" not in record and isinstance(inner := value_in(record, _INNER), dict):
        # OpenAI's choices and LangChain's messages wrap theirs.
        record = {key: value for key, value in record.items() if value is not inner} | inner
    message, key = dict(record), key_in(record, names.texts)
    if speaker := _speaker(record, names):
        message["speaker"] = speaker
    if key:
        content = _content(record, key)
        message["text"] = text = _words(content)
        if text == "" and isinstance(content, list) and any(map(_is_of_a_tool, content)):
            message["of_tool"] = True
    if any(record.get(key) for key in _TOOL_KEYS) or _is_of_a_tool(record):
        message["of_tool"] = not message.setdefault("text", "") or "speaker" not in message
    message["logged"] = value_in(record, (*keys(names.time), *TIME) if names.time else TIME)
    return message


def messages_in(value: Any, speaker: str, names: LogNames, depth: int = 4) -> Iterator[Message]:
    """Those of a call's input or output, which `speaker` says where they name nobody."""
    value = opened(value)
    if isinstance(value, str):
        yield {"speaker": speaker, "text": value}
    elif isinstance(value, list) and depth:
        if all(isinstance(part, dict) and part.get("type") in _TEXT_PARTS for part in value):
            value = [_words(value)]
        for part in value:
            yield from messages_in(part, speaker, names, depth - 1)
    elif isinstance(value, dict) and depth:
        if choices := value.get("choices"):
            yield from messages_in(choices[:1] if isinstance(choices, list) else None, speaker, names, depth - 1)
        elif isinstance(listed := opened(value_in(value, MESSAGES)), list):
            yield from messages_in(listed, speaker, names, depth - 1)
        elif "speaker" in (message := message_of(value, names)) and ("text" in message or "of_tool" in message):
            yield message
        elif inner := value_in(value, _ASKED if speaker == USER else _ANSWERED) or value.get("content"):
            yield from messages_in(inner, speaker, names, depth - 1)


def _speaker(record: dict[str, Any], names: LogNames) -> Any:
    speaker = value_in(record, names.roles)
    if isinstance(speaker, dict):
        speaker = speaker.get("role") or speaker.get("type") or speaker.get("name")
    if isinstance(speaker, str) and names.assistant and speaker.casefold() == names.assistant.casefold():
        return ASSISTANT
    if "role" not in record and "speaker" not in record:
        for wanted, (if_so, if_not) in zip(_FLAGS, ((USER, ASSISTANT), (ASSISTANT, USER)), strict=True):
            if key := key_in(record, wanted):
                return if_so if str(record[key]).lower() in ("true", "1", "t", "yes") else if_not
    return speaker


def _content(record: dict[str, Any], key: str) -> Any:
    """Claude's export has both, and its `text` mixes in thoughts and tools' results."""
    content = record["content"] if isinstance(record.get("content"), list) and record["content"] else record[key]
    if isinstance(content, str) and content.startswith('[{"') and isinstance(parts := opened(content), list):
        return parts if all(isinstance(part, dict) and "type" in part for part in parts) else content
    return content or record.get("content") or content


def _words(content: Any) -> Any:
    """Pictures, tool calls and thoughts are not words. What is in no known shape is left for the checks."""
    if isinstance(content, dict):
        kind = str(content.get("content_type", content.get("type", "text"))).strip().lower()
        if kind not in _TEXT_PARTS or content.get("thought"):
            return ""
        inner = content.get("parts", content.get("text", content.get("content", content.get("value"))))
        return content if inner is None else _words(inner)
    if isinstance(content, list):
        return "\n".join(text for text in map(_words, content) if text and isinstance(text, str))
    return content


def _is_of_a_tool(part: Any) -> bool:
    return isinstance(part, dict) and isinstance(kind := part.get("type"), str) and bool(_TOOL_PARTS.search(kind))
