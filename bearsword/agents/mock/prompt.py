"""A request as the mock reads it."""

import re
from functools import cached_property, lru_cache
from typing import Any

from bearsword.agents.llm.messages import Request
from bearsword.agents.player import Traits

_STEP = re.compile(r'<step ends_with="([^"]*)"(?: after_memory_steps="(\d+)")?>\n')
_HEADING = re.compile(r"^\[memory:(\d+)\] (.*)$", re.MULTILINE)
_READ_OR_CHANGED = re.compile(r"(Appended to |Updated )?\[memory:(\d+)\]")


class Prompt:
    def __init__(self, request: Request, traits: Traits) -> None:
        self.request = request
        self.traits = traits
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
        """The notes that were read, and not changed since."""
        held: set[int] = set()
        for changed, number in filter(None, map(_read_or_changed, self.texts[1:-1])):
            (held.discard if changed else held.add)(number)
        return held


@lru_cache(maxsize=1024)
def _read_or_changed(text: str) -> tuple[bool, int] | None:
    """The note that a result is about, and whether it was changed rather than read."""
    found = _READ_OR_CHANGED.match(text.partition("<result>\n")[2] or text)
    return (bool(found[1]), int(found[2])) if found else None
