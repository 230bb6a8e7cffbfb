"""The objects in a JSON file, each with its line: one a line, spread over lines, or inside one list."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TextIO, TypeVar

from pydantic import BaseModel, ValidationError

from bearsword.support.errors import UserError
from bearsword.support.jsonfile import advice_on
from bearsword.support.yamlfile import Document, explain

Model = TypeVar("Model", bound=BaseModel)

CHUNK = 1 << 20
MAX_ENTRY = 100_000_000

_MARGIN = 16  # Longer than any word or escape of JSON, so a mistake before it is not due to where a chunk ends.
_UNDECODED = re.compile("[\udc80-\udcff]")
# Files that were joined keep their byte-order marks.
_GAP = re.compile(r"(?:[\s,\ufeff\x1a]+|(?:#|//|```).*)*")
# An export gives a tool call a null text.
_EMPTY_IF_NULL = {"text", "content"}


@dataclass(frozen=True)
class JsonEntry:
    data: dict[str, Any]
    """Keys are in lower case, numbers are text as written, and most keys whose value is null or NaN are gone."""
    where: str

    def read_as(self, model: type[Model], data: dict[str, Any] | None = None) -> Model:
        """Check the entry, or `data` that was made from it."""
        data = self.data if data is None else data
        try:
            return model.model_validate(data)
        except ValidationError as error:
            raise explain(error, Document(data, self.where, {})) from None


def entries(content: bytes, source: str) -> Iterator[JsonEntry]:
    for entry in streamed_entries(as_text(io.BufferedReader(io.BytesIO(content))), source):
        if isinstance(entry, UserError):
            raise entry
        yield entry


def as_text(file: io.BufferedReader) -> TextIO:
    """UTF-8 or UTF-16. A byte that is neither is kept, so that `require_text` can name its line."""
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), "surrogateescape")


def require_text(text: str, source: str, line: int) -> str:
    """`text` starts on this line of a file from `as_text`."""
    if not text.isascii() and (wrong := _UNDECODED.search(text)):
        line += text.count("\n", 0, wrong.start())
        raise UserError(f"{source}, line {line}: not UTF-8 text. Save the file as UTF-8.")
    return text


def streamed_entries(file: TextIO, source: str) -> Iterator[JsonEntry | UserError]:
    """Only one entry is held at a time. Outside a list, a broken one is an error in its place, and the rest follow."""
    window = _Window(file, source)
    if is_list := window.next_letter() == "[":
        window.move_to(window.at + 1)
    while letter := window.next_letter():
        where = f"{source}, line {window.line}"
        if is_list and letter == "]":
            window.move_to(window.at + 1)
            if window.next_letter():
                raise UserError(f"{where}: more follows the list's ]. Write one list, or one object on each line.")
            return
        entry = window.entry(where)
        if is_list and isinstance(entry, UserError):
            raise entry
        yield entry
        if isinstance(entry, UserError):
            window.skip_to_next_object()
    if is_list:
        raise UserError(f"{source}, line {window.last_line}: the list has no ]. Is the file cut short?")


def decoded(text: str) -> Any:
    """The JSON inside a text, in the form of an entry's data. A text that holds no list or object stays as it is."""
    if text[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(text)
    return text


class _Window:
    """The part of a file that is being read."""

    def __init__(self, file: TextIO, source: str) -> None:
        self._file, self._source, self._text, self._column = file, source, "", 0
        self.at, self.line, self.last_line = 0, 1, 1

    def next_letter(self) -> str:
        """Go past any gap. Empty at the end of the file."""
        self.last_line = self.line
        while (gap := _GAP.match(self._text, self.at)) and gap.end() + _MARGIN > len(self._text) and self._extend():
            pass
        self.move_to(gap.end() if gap else self.at)
        return self._text[self.at : self.at + 1]

    def move_to(self, place: int) -> None:
        self.line += self._text.count("\n", self.at, place)
        self.at = place

    def entry(self, where: str) -> JsonEntry | UserError:
        while True:
            try:
                data, end = _DECODER.raw_decode(self._text, self.at)
                break
            except json.JSONDecodeError as error:
                may_go_on = error.pos + _MARGIN > len(self._text) or error.msg.startswith("Unterminated")
                if not (may_go_on and self._extend()):
                    return UserError(f"{where}: not valid JSON: {self._cause(error)}")
            except RecursionError:
                return UserError(f"{where}: nested too deeply.")
            except UserError as error:
                return UserError(f"{where}: {error}")
        if not isinstance(data, dict):
            found = self._text[self.at : end][:40]
            return UserError(f"{where}: expected a JSON object, which starts with {{, not {found!r}.")
        self.move_to(end)
        return JsonEntry(data, where)

    def skip_to_next_object(self) -> None:
        while (place := self._text.find("\n{", self.at)) < 0:
            self.move_to(max(self.at, len(self._text) - 1))
            if not self._extend():
                return self.move_to(len(self._text))
        self.move_to(place + 1)

    def _cause(self, error: json.JSONDecodeError) -> str:
        # An object that was cut short is noticed only on a later line, so the message leads with where it starts.
        line = self.line + self._text.count("\n", self.at, error.pos)
        column = error.colno + self._column * (error.lineno == 1)
        advice = advice_on(error) if error.pos > self.at else " Each entry is a JSON object, which starts with {."
        return f"{error.msg.removesuffix(' at')} at line {line}, column {column}.{advice}"

    def _extend(self) -> bool:
        """Let go of what has been read, and take at least as much again as is left. False at the end of the file."""
        left = len(self._text) - self.at
        if left > MAX_ENTRY:
            limit = f"one object is longer than the limit of {MAX_ENTRY:,} characters"
            raise UserError(f"{self._source}, line {self.line}: {limit}. Write one object on each line.")
        try:
            more = self._file.read(min(max(CHUNK, left), MAX_ENTRY + 1 - left))
        except UnicodeError:
            raise UserError(f"{self._source}, line {self.line}: not UTF-8 text. Save the file as UTF-8.") from None
        if more:
            require_text(more, self._source, self.line + self._text.count("\n", self.at))
            line_start = self._text.rfind("\n", 0, self.at) + 1
            self._column = self.at - line_start + self._column * (not line_start)
            self._text, self.at = self._text[self.at :] + more, 0
        return bool(more)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        name = key.strip().lower()
        if value is None and name in _EMPTY_IF_NULL:
            value = ""
        if value is not None and data.setdefault(name, value) != value:
            raise UserError(f"the key {key!r} is given twice, with different values.")
    return data


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
