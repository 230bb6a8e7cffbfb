"""Tools: typed Python functions that a model can call."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from bearsword.support.awaiting import synchronous
from bearsword.support.errors import UserError

WIRE_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class ToolError(Exception):
    """A call that cannot be carried out. The model reads the message and may try again."""


class Charge(StrEnum):
    """Which memory operation a tool's call counts as."""

    READ = "read"
    WRITE = "write"


@dataclass(frozen=True, eq=False)
class Tool:
    """A function that a model can call. Make one with `Tool.of`."""

    name: str
    description: str
    function: Callable[..., Any]
    parameters: dict[str, Any]
    """The JSON schema of the arguments."""
    validator: type[BaseModel]
    hidden: bool = False
    """Offered to the model only in a step that forces it."""
    charge: Charge | None = None
    """Set where a call is a memory operation."""

    @classmethod
    def of(
        cls,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        description: str | None = None,
        hidden: bool = False,
        charge: Charge | None = None,
    ) -> "Tool":
        """Make a tool from a function's name, docstring and annotations.

        `Annotated[int, "what it means"]` describes an argument to the model.
        """
        name = _checked_name(name or function.__name__)
        validator, parameters = _describe(getattr(function, "__func__", function), inspect.ismethod(function))
        description = description or inspect.getdoc(function) or name
        return cls(name, description, synchronous(function), parameters, validator, hidden, charge)

    @classmethod
    def from_schema(
        cls, name: str, description: str, schema: Mapping[str, Any], function: Callable[..., Any]
    ) -> "Tool":
        """Make a tool that another program runs and checks. We check only that the required arguments are there."""
        required = list(schema.get("required", ()))
        properties: dict[str, Any] = {key: {} for key in required} | dict(schema.get("properties", {}))
        fields: dict[str, Any] = {_FIELD + key: (Any, Field(alias=key)) for key in required}
        validator = create_model("Arguments", __config__=ConfigDict(extra="allow"), **fields)
        parameters = {**schema, "type": "object", "properties": properties}
        return cls(_checked_name(name), description, function, parameters, validator)

    @property
    def required(self) -> list[str]:
        return list(self.parameters.get("required", ()))

    def validate(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments in their declared types, or a `ToolError` that says how to fix them."""
        try:
            checked = self.validator.model_validate(arguments)
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            takes = ", ".join(self.parameters["properties"]) or "no arguments"
            raise ToolError(f"Bad arguments for {self.name} ({faults}). It takes: {takes}.") from None
        declared = {field.removeprefix(_FIELD): value for field, value in vars(checked).items()}
        return declared | (checked.model_extra or {})

    def call(self, arguments: Mapping[str, Any]) -> Any:
        return self.function(**self.validate(arguments))


class Toolbox(dict[str, Tool]):
    """Tools by name. An agent reads it before every model call, so changes take effect at once."""

    def __init__(self, tools: Iterable[Tool | Callable[..., Any]] = ()) -> None:
        self.add(*tools)

    def add(self, *tools: Tool | Callable[..., Any]) -> None:
        """Add tools or plain functions. Each replaces any tool of the same name."""
        for given in tools:
            tool = given if isinstance(given, Tool) else Tool.of(given)
            self[tool.name] = tool

    def remove(self, name: str) -> None:
        self.pop(name, None)

    def offered(self, forced: Iterable[str] = ()) -> list[Tool]:
        """What the model may call in a step that forces these tools."""
        shown = set(forced)
        return [tool for tool in self.values() if not tool.hidden or tool.name in shown]


def _checked_name(name: str) -> str:
    if not WIRE_NAME.fullmatch(name):
        raise UserError(f"A tool's name is 1 to 64 letters, digits, '_' or '-', but got {name!r}.")
    return name


# Fields get a prefix so that an argument may be called `schema`, `copy` or `json`, as BaseModel's methods are.
_FIELD = "argument_"


class _Untitled(GenerateJsonSchema):
    """Titles only repeat the names, and are paid for in every call."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@lru_cache(maxsize=256)
def _describe(function: Callable[..., Any], bound: bool) -> tuple[type[BaseModel], dict[str, Any]]:
    fields: dict[str, Any] = {}
    for parameter in list(inspect.signature(function, eval_str=True).parameters.values())[bound:]:
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise UserError(f"A tool takes named arguments only, but {function.__name__} has {parameter}.")
        if parameter.annotation is parameter.empty:
            raise UserError(f"Give the argument {parameter.name!r} of the tool {function.__name__} a type.")
        notes = get_args(parameter.annotation)[1:] if get_origin(parameter.annotation) is Annotated else ()
        meaning = " ".join(note for note in notes if isinstance(note, str))
        described: dict[str, Any] = {"description": meaning} if meaning else {}
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[_FIELD + parameter.name] = (parameter.annotation, Field(default, alias=parameter.name, **described))
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    validator = create_model("Arguments", __config__=config, **fields)
    schema = validator.model_json_schema(schema_generator=_Untitled)
    del schema["title"]
    return validator, schema
