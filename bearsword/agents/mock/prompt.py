"""A request as the mock reads it."""

import re
from functools import cached_property, lru_cache
from typing import Any

from bearsword.agents.llm.messages import Message, Request

_STEP = re.compile(r'<step ends_with="([^"]*)"(?: after_memory_steps="(\d+)")?>\n')
_HEADING = re.compile(r"^\[memory:(\d+)\] (.*)$", re.MULTILINE)
# A result is a message of its own, is told in <result>, or follows a call that was made as plain JSON.
_RESULT = re.compile(r"(^|<result>\n|\}\)\n)(Saved |Appended to |Updated )?\[memory:(\d+)\]")


class ParsedPrompt:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.texts: list[str] = [message.get("content") or "" for message in request.messages]
        """Every message's text, the system prompt first. The arguments of past calls are not among them."""
        self.last = self.texts[-1]
        step = _STEP.match(self.last, self.last.rfind("<step ")) if self.last.endswith("</step>") else None
        self.ends_with: list[str] = step[1].split() if step else []
        """The tools that can end the current step."""
        self.memory_steps = int(step[2] or 0) if step else 0
        """How many forced memory steps came just before it."""
        self.instruction = self.last[step.end() :].removesuffix("</step>").strip() if step else ""

    @cached_property
    def whole_texts(self) -> list[str]:
        """The same with each past call, which holds whatever the model wrote in it."""
        return list(map(_whole_text, self.request.messages))

    @cached_property
    def tools(self) -> dict[str, dict[str, Any]]:
        """The JSON schema of each tool on offer."""
        return {tool["name"]: tool["parameters"] for tool in self.request.tools}

    @property
    def error(self) -> str:
        """What went wrong with the call just made, if anything."""
        before = self.request.messages[-2]
        return str(before["content"]) if before["role"] == "tool" and self.texts[-2].startswith("Error: ") else ""

    def section(self, tag: str) -> str:
        """The last `<tag>` of the last message."""
        _, found, rest = self.last.rpartition(f"<{tag}>\n")
        return rest.partition(f"\n</{tag}>")[0] if found else ""

    def listed_notes(self) -> dict[int, str]:
        """The titles that the step lists, by id."""
        return {int(number): title for number, title in _HEADING.findall(self.section("notes"))}

    def notes_in_context(self) -> set[int]:
        """The notes that were read or written in this conversation, and not changed since."""
        held: set[int] = set()
        for text in self.texts[1:]:
            for shown, number in _results(text):
                (held.add if shown else held.discard)(number)
        return held


def _whole_text(message: Message) -> str:
    text = message.get("content") or ""
    for call in message.get("tool_calls") or ():
        text += f"\n{call.get('function', {}).get('arguments', '')}"
    return text


@lru_cache(maxsize=1024)
def _results(text: str) -> list[tuple[bool, int]]:
    """For each result about a note, whether the note's whole text is now shown, and its id."""
    return [
        (not verb or (verb == "Saved " and before != "<result>\n"), int(number))
        for before, verb, number in _RESULT.findall(text)
    ]
