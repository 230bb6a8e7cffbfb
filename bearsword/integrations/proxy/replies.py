"""The text of a reply from any of the three endpoints, whole or streamed. One that calls a tool has none."""

import json
from typing import Any

from bearsword.integrations.prompt import CHAT, chunk_text, field

# The client runs these, and then calls again. A provider's own tools, such as its web search, are part of one reply.
_CALLS = {
    "tool_use",
    "function_call",
    "custom_tool_call",
    "computer_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
    "mcp_approval_request",
}


def reply_text(response: Any) -> str:
    if choices := field(response, "choices"):
        message = field(choices[0], "message")
        return "" if _has_calls(message) else CHAT.read(message).text
    output = field(response, "output")
    if any(field(part, "type") in _CALLS for part in output or field(response, "content") or ()):
        return ""
    messages = [response] if output is None else [item for item in output if field(item, "type") == "message"]
    return "\n".join(CHAT.read(message).text for message in messages)


class StreamedReply:
    def __init__(self) -> None:
        self._texts, self._unread, self._is_void = list[str](), b"", False

    def add(self, chunk: Any) -> None:
        """Anthropic's events come as the bytes of server-sent events, which may be cut anywhere."""
        if not isinstance(chunk, bytes | str):
            self._add_event(chunk)
            return
        *lines, self._unread = (self._unread + (chunk.encode() if isinstance(chunk, str) else chunk)).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and (data := line.removeprefix(b"data:").strip()).startswith(b"{"):
                self._add_event(json.loads(data))

    @property
    def text(self) -> str:
        return "" if self._is_void else "".join(self._texts)

    def _add_event(self, event: Any) -> None:
        self._texts.append(chunk_text(event))
        choices, part = field(event, "choices"), field(event, "item") or field(event, "content_block")
        if choices and not field(choices[0], "index") and _has_calls(field(choices[0], "delta")):
            self._is_void = True
        if field(part, "type") in _CALLS or field(event, "type") in ("error", "response.failed"):
            self._is_void = True


def _has_calls(message: Any) -> bool:
    return bool(field(message, "tool_calls") or field(message, "function_call"))
