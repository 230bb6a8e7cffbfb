"""The lines of a tape: a header, then one JSON event each.

Successive requests share most of their messages and tools. So in a `call` line, a number in `messages` is an index
into the previous call's messages followed by its reply, and a name in `tools` stands for its last full definition.
"""

import base64
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from bearsword.agents.llm.messages import Message
from bearsword.memory.embedders import Vectors
from bearsword.support.errors import UserError
from bearsword.support.files import FileKind

FORMAT = 2
TAPES = "tapes"
MAX_LINE_BYTES = 1_000_000_000
TAPE = FileKind.opening("a tape", r'\{"type":"tape",')

REQUEST, TURNED_AWAY = "request", "turned_away"
ASIDES = (REQUEST, TURNED_AWAY)
"""Events that say what was spent, not what the run did. A replay passes over them."""

Event = dict[str, Any]


class Codec:
    """Shortens or restores `call` events. It must see every one, in order."""

    def __init__(self) -> None:
        self._previous: list[Message] = []
        self._tools: dict[str, dict[str, Any]] = {}

    def encode(self, event: Event) -> bytes:
        if event["type"] == "call":
            places = dict(zip(map(id, self._previous), count()))
            messages = list(map(places.get, map(id, event["messages"]), event["messages"]))
            offered: list[Event] = event["tools"]
            tools = [tool["name"] if tool is self._tools.get(tool["name"]) else tool for tool in offered]
            self._remember(event, tools)
            event = event | {"messages": messages, "tools": tools}
        return to_json(event) + b"\n"

    def decode(self, line: bytes) -> Event:
        event: Event = from_json(line)
        if event["type"] == "call":
            event["messages"] = [self._previous[part] if isinstance(part, int) else part for part in event["messages"]]
            written = event["tools"]
            event["tools"] = [self._tools[tool] if isinstance(tool, str) else tool for tool in written]
            self._remember(event, written)
        return event

    def _remember(self, event: Event, written_tools: list[Any]) -> None:
        self._previous = [*event["messages"], event["answer"]["message"]]
        self._tools |= {tool["name"]: tool for tool in written_tools if not isinstance(tool, str)}


def packed(vectors: Vectors) -> Event:
    return {"vectors": base64.b64encode(vectors.astype("<f4").tobytes()).decode()}


def vectors_in(answer: Event, texts: int) -> Vectors:
    return np.frombuffer(base64.b64decode(answer["vectors"]), dtype="<f4").reshape(texts, -1)


def header_line(header: Event) -> bytes:
    return to_json({"type": "tape", "format": FORMAT, **header}) + b"\n"


def read_header(path: Path) -> Event:
    """What a tape was started with."""
    try:
        with path.open("rb") as file:
            header = from_json(file.readline(MAX_LINE_BYTES))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError:
        header = None
    if not isinstance(header, dict) or header.pop("type", None) != "tape":
        raise UserError(f"{path} is not a tape: its first line is no tape header.")
    if (version := header.pop("format", None)) not in range(1, FORMAT + 1):
        raise UserError(f"{path} is a tape of format {version!r}. This version reads formats up to {FORMAT}.")
    return header


def is_tape(path: Path) -> bool:
    """False too for one that a kill cut off within its header."""
    try:
        read_header(path)
    except UserError:
        return False
    return True


def tapes_of(folder: Path) -> list[Path]:
    """A results folder's tapes."""
    return list(filter(is_tape, sorted((folder / TAPES).glob("*.jsonl"))))


def tapes_in(path: Path) -> list[Path]:
    """What a user means by a path: a tape, a results folder, or a folder of tapes."""
    found = tapes_of(path) or list(filter(is_tape, sorted(path.glob("*.jsonl")))) if path.is_dir() else [path]
    if not found:
        raise UserError(f"{path} holds no tapes.")
    return found


def read_lines(path: Path) -> Generator[tuple[Event, bytes]]:
    """Each event after the header, with its line and any blank ones before that. The line always ends in a newline.

    A last line that a kill or a full disk cut short is left out. One that lacks only its newline is kept.
    """
    read_header(path)
    codec, blank = Codec(), b""
    with path.open("rb") as file:
        file.readline()
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), start=2):
            if line.isspace():
                blank += line
                continue
            is_open = not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES
            try:
                event = codec.decode(line)
            except (ValueError, LookupError, TypeError):
                if is_open:
                    return
                raise UserError(f"{path}, line {number}: the tape is damaged. Cut it off before this line.") from None
            yield event, blank + line + b"\n" * is_open
            if is_open:  # A run that is still writing may add the rest of it.
                return
            blank = b""


def read_events(path: Path) -> Generator[Event]:
    """A tape's events in order, with each call's messages and tools written out."""
    return (event for event, _ in read_lines(path) if event["type"] not in ASIDES)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the tape where one of its events lacks a field or has the wrong type."""
    try:
        yield
    except UserError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise UserError(f"{path} is damaged, or from a later version: {cause}.") from None
