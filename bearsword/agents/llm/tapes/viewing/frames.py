"""A tape as a series of frames: one for each turn, or for each step where the task has no turns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bearsword.agents.llm.messages import Message
from bearsword.agents.llm.tape_format import Event, read_events, read_header


class Telling(NamedTuple):
    """How a task's `turn` event is shown. A field that the event leaves out is as it last was."""

    words: Callable[[Event], str]
    picture: Callable[[Event], list[str]] = lambda turn: []
    """Rows of glyphs."""
    colours: Mapping[str, tuple[str, str]] = {}
    """Each glyph's background and its own colour."""
    key: str = ""


@dataclass
class TapedCall:
    messages: list[Message]
    tools: list[Event]
    reply: Message | None
    cut_off: bool
    results: list[str] = field(default_factory=list)
    """The answers to its tool calls, where the step went on after it."""
    ended_step: bool = False

    @property
    def is_sound(self) -> bool:
        """Whether the reply did what was asked of it."""
        if self.reply is None or not self.tools:
            return self.ended_step
        worked = self.results and not any(result.startswith("Error: ") for result in self.results)
        return bool(self.reply.get("tool_calls")) and (self.ended_step or bool(worked))


@dataclass
class TurnFrame:
    number: int
    unit: str
    """The type of the event that ends it: `turn` or `step`."""
    finished: bool = False
    events: list[TapedCall | Event] = field(default_factory=list)
    note_changes: list[Event] = field(default_factory=list)
    turn: Event | None = None
    words: str = ""
    picture: list[str] = field(default_factory=list)

    @property
    def calls(self) -> list[TapedCall]:
        return [event for event in self.events if isinstance(event, TapedCall)]


def frames_of(path: Path, telling: Telling | None = None) -> Iterator[TurnFrame]:
    last_event = "turn" if "labels" in read_header(path) else "step"
    frame = TurnFrame(1, last_event)
    turn: Event = {}
    unanswered: TapedCall | None = None
    for event in read_events(path):
        match event["type"]:
            case "store":
                notes = event["answer"]["notes"]
                written = [{"id": n, "title": title, "kept": 0, "added": text} for n, title, text, *_ in notes]
                frame.note_changes.append({"written": written, "deleted": []})
            case "notes":
                frame.note_changes.append(event)
            case "call":
                if unanswered:
                    unanswered.results = _results(unanswered, event["messages"])
                reply, cut_off = event["answer"]["message"], event["answer"].get("cut_off", False)
                unanswered = TapedCall(event["messages"], event["tools"], reply, cut_off)
                frame.events.append(unanswered)
            case "step":
                if unanswered and event["tool"] and _could_end_with(unanswered, event["tool"]):
                    unanswered.ended_step, unanswered = True, None
                frame.events.append(event)
            case "ballot":
                if unanswered:
                    unanswered.ended_step, unanswered = bool(event["tool"]), None
                frame.events.append(event)
            case "turn":
                if unanswered and "answered" in event:  # Its action was asked for in plain words.
                    unanswered.ended_step, unanswered = event["answered"], None
                frame.turn = turn = turn | event
                if telling:
                    frame.words, frame.picture = telling.words(turn), telling.picture(turn)
            case "embedding" | "open" | "read" | "write":
                pass
            case _:
                frame.events.append(event)
        if event["type"] == last_event:
            frame.finished = True
            yield frame
            frame = TurnFrame(frame.number + 1, last_event)
    if frame.events:
        yield frame


def _could_end_with(call: TapedCall, tool: str) -> bool:
    made = (call.reply or {}).get("tool_calls") or ()
    return any(one["function"]["name"] == tool for one in made) if call.tools else call.reply is not None


def _results(call: TapedCall, next_request: list[Message]) -> list[str]:
    count = len((call.reply or {}).get("tool_calls") or ())
    answers = next_request[-1 - count : -1]
    return [answer["content"] for answer in answers] if all(answer["role"] == "tool" for answer in answers) else []
