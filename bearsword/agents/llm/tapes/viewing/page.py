"""A tape as one web page that needs no network."""

from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from jinja2 import Environment

from bearsword.agents.llm.messages import Message, text_of
from bearsword.agents.llm.tapes.viewing.frames import Telling, TurnFrame
from bearsword.agents.llm.tapes.viewing.text import heading_of, story_of


def page(title: str, frames: Iterable[TurnFrame], first: int, telling: Telling | None) -> str:
    """Frames before `first` only bring the notes up to date."""
    messages: dict[tuple[str, str], int] = {}

    def number(message: Message) -> int:
        return messages.setdefault((message["role"], text_of(message)), len(messages))

    shown: list[dict[str, Any]] = []
    changes: list[dict[str, Any]] = []
    for frame in frames:
        changes += frame.note_changes
        if frame.number >= first:
            calls = [[number(m) for m in (*call.messages, call.reply) if m] for call in frame.calls]
            told = {"heading": heading_of(frame), "picture": frame.picture, "story": list(story_of(frame))}
            shown.append(told | {"calls": calls, "changes": changes})
            changes = []
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    template = (files("bearsword.agents.llm.tapes.viewing") / "page.html").read_text(encoding="utf-8")
    tape = {
        "messages": list(messages),
        "frames": shown,
        **({"colours": telling.colours, "key": telling.key} if telling else {}),
    }
    return environment.from_string(template).render(title=title, tape=tape)
