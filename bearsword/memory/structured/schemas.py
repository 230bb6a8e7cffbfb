"""A user's JSON schema for one kind of record."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from pydantic_core import to_json

from bearsword.support.errors import UserError
from bearsword.tools import ToolError

MAX_SCHEMA = 20_000
MAX_FAULTS = 5
MAX_FAULT = 200

_KIND = re.compile(r"[a-z][a-z0-9_]{0,39}")
_DEFINITIONS = ("$defs", "definitions")


class RecordSchema:
    def __init__(self, kind: str, schema: Mapping[str, Any]) -> None:
        """The kind's name becomes part of a tool's."""
        if not (isinstance(kind, str) and _KIND.fullmatch(kind)):
            raise UserError(f"A kind of record is named by 1 to 40 small letters, digits or '_', but got {kind!r}.")
        self.kind, self._schema = kind, dict(schema) if isinstance(schema, Mapping) else {}
        if self._schema.get("type") != "object" and "$ref" not in self._schema:
            raise UserError(f"The schema of {kind!r} must describe an object. Give it `type: object`.")
        if len(to_json(schema)) > MAX_SCHEMA:
            raise UserError(f"The schema of {kind!r} is longer than the limit of {MAX_SCHEMA:,} bytes.")
        from bearsword.memory.structured.validators import validator_of  # Slow to import, and seldom needed.

        self._validator = validator_of(kind, self._schema)

    def check(self, value: Any) -> None:
        """Raise a `ToolError` that says where `value` breaks the schema."""
        try:
            errors = list(islice(self._validator.iter_errors(value), MAX_FAULTS))
        except RecursionError:
            raise ToolError(f"Not saved: it is nested too deeply, or the schema of {self.kind} is a circle.") from None
        if errors:
            faults = sorted(f"record{error.json_path[1:]}: {_shortened(error.message)}" for error in errors)
            raise ToolError(f"Not saved, as it does not follow the schema of {self.kind}. {'; '.join(faults)}.")

    def as_argument(self, parameters: Mapping[str, Any], name: str) -> dict[str, Any]:
        """A tool's `parameters`, with this as its argument `name`. Providers look for definitions at the top."""

        def moved(part: Any) -> Any:
            if isinstance(part, list):
                return list(map(moved, part))
            if not isinstance(part, dict):
                return part
            inner = {key: moved(one) for key, one in part.items()}
            return _typed(inner) | ({"$ref": target(part["$ref"])} if isinstance(part.get("$ref"), str) else {})

        def target(reference: str) -> str:
            folder, _, rest = reference.removeprefix("#/").partition("/")
            return f"#/$defs/{rest}" if folder in _DEFINITIONS else f"#/properties/{name}{reference[1:]}"

        own = {key: part for key, part in moved(self._schema).items() if key not in ("$schema", "$id", "id")}
        definitions = {key: part for folder in _DEFINITIONS for key, part in own.pop(folder, {}).items()}
        whole = {**parameters, "properties": {**parameters["properties"], name: own}}
        return whole | ({"$defs": definitions} if definitions else {})


def _typed(part: dict[str, Any]) -> dict[str, Any]:
    """A choice of words gets its type. Without one, LiteLLM tells Gemini that it is an object, and drops the words."""
    choices = part.get("enum", [part.get("const")])
    is_words = isinstance(choices, list) and all(isinstance(choice, str) for choice in choices)
    return {"type": "string", "enum": choices} | part if is_words else part


def _shortened(message: str) -> str:
    """A message opens with the value, which may be long, and ends with the rule."""
    return message if len(message) <= MAX_FAULT else f"{message[:40]}...{message[40 - MAX_FAULT :]}"
