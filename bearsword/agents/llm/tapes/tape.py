"""An append-only log of a run. What it already holds is replayed first, so running the same code again resumes."""

import difflib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from bearsword.agents.llm.messages import Reply, transcript
from bearsword.agents.llm.tape_format import ASIDES, Codec, Event, header_line, read_header, read_lines
from bearsword.support.errors import UserError
from bearsword.support.files import FileKind, require_ours
from bearsword.tools import ToolError

BUFFER_BYTES = 1 << 16
MAX_DIFF_LINES = 60

_BEGUN = FileKind("a tape", lambda path: True)
"""For a file that `_is_unborn` has recognised."""


class TapeMismatchError(UserError):
    """The run no longer does what its tape says that it did."""


class TapeEndError(UserError):
    """A replay needs more than its tape holds."""


class Tape:
    def __init__(self, path: str | Path, header: Event | None = None, *, replay_only: bool = False) -> None:
        """`header` begins a new tape, and must equal that of an existing one."""
        self.path = Path(path)
        self.replay_only = replay_only
        self._codec = Codec()
        self._buffer = bytearray()
        self._line = 1
        self._calls = 0
        first_line = header_line(header or {})
        if not replay_only and (self.path.is_symlink() or self._is_unborn(first_line)):
            require_ours(self.path, _BEGUN)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_bytes(first_line)
        self.header = read_header(self.path)
        if header is not None and self.header != from_json(to_json(header)):
            raise self._mismatch("was made with other settings", self.header, header)
        with self.path.open("rb") as file:
            self._size = len(file.readline())
        self._size_on_disk = self.path.stat().st_size
        self._recorded = read_lines(self.path)
        self.upcoming: Event | None = None
        """The next recorded event, until they run out."""
        self.skip()

    @property
    def replaying(self) -> bool:
        return self.upcoming is not None

    def log(self, kind: str, **fields: object) -> None:
        """Record that something happened or, in a replay, check that it happened before."""
        event = {"type": kind, **fields}
        if self.replaying:
            self._replay(event)
        elif not self.replay_only:
            self._append(event)

    def once(self, kind: str, asked: Event, answer: Callable[[], Event], *, precious: bool = True) -> Event:
        """The recorded answer, or else a new one. A precious answer is on the disk before it is returned."""
        event = {"type": kind, **asked}
        self._calls += kind == "call"
        if self.replaying:
            return dict(self._replay(event)["answer"])
        if self.replay_only:
            raise TapeEndError(f"{self.path} ends before its run does.")
        if precious:
            self.flush()  # Where the disk is full, find out before paying.
        given = answer()
        self._append(event | {"answer": given})
        if precious:
            self.flush(sync=True)
        return given

    def skip(self) -> None:
        """Pass over the upcoming event."""
        while True:
            self.upcoming, line = next(self._recorded, (None, b""))
            self._size += len(line)
            self._line += line.count(b"\n")
            if self.upcoming is None or self.upcoming["type"] not in ASIDES:
                return

    def aside(self, kind: str, **fields: object) -> None:
        """Write one of the `ASIDES` at once, so that a kill cannot lose it."""
        self._append({"type": kind, **fields})
        self.flush()

    def flush(self, *, sync: bool = False) -> None:
        if not self._buffer:
            return
        # Opened for each write, so that a sweep of a thousand runs does not hold a thousand files open.
        with self.path.open("r+b", buffering=0) as file:
            if file.seek(0, os.SEEK_END) != self._size_on_disk:
                raise UserError(f"Another process is writing to {self.path}. Let it finish, or use another tape.")
            if self._size > self._size_on_disk:  # Its last event is whole, but for the newline.
                file.write(b"\n")
            file.truncate(file.seek(self._size))
            try:
                while self._buffer:
                    del self._buffer[: file.write(self._buffer)]
            finally:
                self._size = self._size_on_disk = file.tell()
            if sync:
                os.fsync(file.fileno())

    def close(self) -> None:
        self._recorded.close()
        self.flush()

    def _is_unborn(self, first_line: bytes) -> bool:
        """Whether the file is missing, or was cut off within its header."""
        if not self.path.is_file():
            return True
        return self.path.stat().st_size < len(first_line) and first_line.startswith(self.path.read_bytes())

    def _append(self, event: Event) -> None:
        self._buffer += self._codec.encode(event)
        if len(self._buffer) > BUFFER_BYTES:
            self.flush()

    def _replay(self, event: Event) -> Event:
        recorded = self.upcoming or {}
        asked = {key: value for key, value in recorded.items() if key != "answer"}
        if asked != event and asked != from_json(to_json(event)):
            what = f"the prompt of call {self._calls}" if event["type"] == "call" else f"a {event['type']!r} event"
            raise self._mismatch(f"differs at line {self._line}, {what}", asked, event)
        self.skip()
        return recorded

    def _mismatch(self, how: str, recorded: Event, now: Event) -> TapeMismatchError:
        diff = list(difflib.unified_diff(_lines(recorded), _lines(now), "on the tape", "now", lineterm=""))
        shown = diff[:MAX_DIFF_LINES] + ["..."] * (len(diff) > MAX_DIFF_LINES)
        advice = (
            [] if self.replay_only else ["This run no longer follows its tape. Move the tape away to start afresh."]
        )
        return TapeMismatchError("\n".join([f"{self.path} {how}:", *shown, *advice]))


def answer_of(operation: Callable[[], Any]) -> Event:
    """What came of it, as a tape keeps it. `result_of` returns or raises the same again."""
    try:
        return {"result": operation()}
    except ToolError as error:
        return {"error": str(error).encode(errors="replace").decode()}


def result_of(answer: Event) -> Any:
    if "error" in answer:
        raise ToolError(answer["error"])
    return answer["result"]


def reply_in(event: Event) -> Reply | None:
    """What an event used, if it was a call."""
    if event["type"] in ("call", "embedding", "tool") and "cost" in (answer := event["answer"]):
        return Reply(None, answer["prompt_tokens"], answer["completion_tokens"], answer["cost"])
    return None


def _lines(event: Event) -> list[str]:
    rest = {key: value for key, value in event.items() if key != "messages"}
    return [*transcript(event.get("messages", ())).splitlines(), *to_json(rest, indent=1).decode().splitlines()]
