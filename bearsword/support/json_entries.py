"""The objects in a JSON file, each with its line: one a line, spread over lines, or inside one list."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from bearsword.support.errors import UserError
from bearsword.support.jsonfile import advice_on
from bearsword.support.yamlfile import Document, explain

Model = TypeVar("Model", bound=BaseModel)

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
    text = _decoded(content, source)
    at = _skip(text, 0)
    is_list = text.startswith("[", at)
    at = _skip(text, at + is_list)
    line, counted_to = 1, 0
    while at < len(text):
        line, counted_to = line + text.count("\n", counted_to, at), at
        where = f"{source}, line {line}"
        if is_list and text[at] == "]":
            if _skip(text, at + 1) < len(text):
                raise UserError(f"{where}: more follows the list's ]. Write one list, or one object on each line.")
            return
        data, end = _parsed(text, at, where)
        if not isinstance(data, dict):
            raise UserError(f"{where}: expected a JSON object, which starts with {{, not {text[at:end][:40]!r}.")
        yield JsonEntry(data, where)
        at = _skip(text, end)
    if is_list:
        raise UserError(
            f"{source}, line {len(text.rstrip().split(chr(10)))}: the list has no ]. Is the file cut short?"
        )


def _decoded(content: bytes, source: str) -> str:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{source}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _skip(text: str, at: int) -> int:
    return gap.end() if (gap := _GAP.match(text, at)) else at


def _parsed(text: str, at: int, where: str) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, at)
    except json.JSONDecodeError as error:
        # An object that was cut short is noticed only on a later line, so the message leads with where it starts.
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
        advice = advice_on(error) if error.pos > at else " Each entry is a JSON object, which starts with {."
        raise UserError(f"{where}: not valid JSON: {cause}.{advice}") from None
    except RecursionError:
        raise UserError(f"{where}: nested too deeply.") from None
    except UserError as error:
        raise UserError(f"{where}: {error}") from None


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
