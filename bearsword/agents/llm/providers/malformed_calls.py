"""Repair the malformed calls in a model's reply before it is taped.

So a replay never depends on these rules, and a call on an earlier tape is still answered as it was then. What cannot
be repaired without a guess is left as it is, and the model is told that it is wrong.
"""

import re
from typing import Any

from pydantic_core import from_json, to_json

from bearsword.agents.llm.messages import Message, Request, tool_call
from bearsword.agents.llm.providers.loose_json import end_of_brackets, parse
from bearsword.agents.llm.providers.written_calls import (
    ARGUMENT_KEYS,
    NAME_KEYS,
    WRAPPING,
    Schemas,
    calls_in,
    offered_name,
    pieces_of,
)

AS_WRITTEN = "as_written"
"""The key under which a repaired message keeps what the model wrote. It is never sent back."""
CUT_OFF = "(cut off)"
"""Stands for the arguments of a call that `max_tokens` ended."""

_REASONING = re.compile(r".*?(?:</(?:think|thinking|reasoning|thought)>|\[/THINK\])\s*", re.DOTALL)
_OPENS_REASONING = re.compile(r"\s*(?:<(?:think|thinking|reasoning|thought)>|\[THINK\])")
_OPENS_AN_ANSWER = re.compile(r'\s*(?:```\w*|<tool_call>)?[\s\[]*\{\s*["\']')
_WRAPPED = re.compile(rf"(?:{WRAPPING})*+(.*[}}\]\"])(?:{WRAPPING}|;)*+", re.DOTALL)


def repaired(message: Message, request: Request, *, cut_off: bool) -> Message:
    """The message as the model meant it. One that needs no repair is given back itself."""
    content, calls = message.get("content"), message.get("tool_calls")
    text = _without_reasoning(content) if isinstance(content, str) else ""
    changes: Message = {"content": text or None} if isinstance(content, str) and text != content else {}
    schemas = {tool["name"]: tool.get("parameters") or {} for tool in request.tools}
    if calls:
        changes["tool_calls"] = [_repaired_call(call, schemas, request.schema) for call in calls]
        if cut_off:  # Some servers close a cut-off call's brackets themselves, so whole JSON proves nothing.
            changes["tool_calls"][-1] = calls[-1] | {"function": calls[-1]["function"] | {"arguments": CUT_OFF}}
    elif request.schema and text:
        changes["content"] = _json_answer(text, request.schema, cut_off)
    elif not cut_off and (written := _written_calls(text, schemas)):  # A cut-off text may be untagged reasoning.
        changes = {"content": None, "tool_calls": written}
    if all(message.get(key) == value for key, value in changes.items()):
        return message
    return message | changes | {AS_WRITTEN: {"content": content, "tool_calls": calls}}


def _without_reasoning(text: str) -> str:
    """Many chat templates open the reasoning themselves, so the reply holds only the closing tag."""
    closed = None if _OPENS_AN_ANSWER.match(text) else _REASONING.match(text)
    if closed:
        return text[closed.end() :]
    return "" if _OPENS_REASONING.match(text) else text


def _repaired_call(call: dict[str, Any], schemas: Schemas, asked: dict[str, Any] | None) -> dict[str, Any]:
    function = call["function"]
    name, written = function.get("name") or "", function.get("arguments")
    changes = {} if name in schemas or not name else {"name": offered_name(name, schemas)}
    schema = schemas.get(changes.get("name", name), asked)
    meant = None if schema is None else _arguments(written, schema)
    if meant is not None and meant != _strictly(written or "{}"):
        changes["arguments"] = to_json(meant).decode()
    return call | {"function": function | changes}


def _written_calls(text: str, schemas: Schemas) -> list[dict[str, Any]]:
    if not text or not schemas:
        return []
    found = [(name, _arguments(arguments, schemas[name])) for name, arguments in calls_in(text, schemas)]
    if not found and isinstance(bare := _decoded(text), dict) and bare:
        fitting = [(name, _arguments(bare, schema)) for name, schema in schemas.items() if _fits(bare, schema)]
        found = fitting if len(fitting) == 1 else []
    return [tool_call(f"written_{index}", *call) for index, call in enumerate(found) if call[1] is not None]


def _json_answer(text: str, schema: dict[str, Any], cut_off: bool) -> str | None:
    """The one object in the text that has the schema's keys. Among several, none is chosen."""
    values = [_decoded(text), *(() if cut_off else (value for _, value in pieces_of(text)))]
    meant = filter(lambda one: _fits(one, schema), (_arguments(value, schema) for value in values if value is not None))
    answers = {to_json(one).decode(): one for one in meant}
    if len(answers) != 1:
        return None if cut_off else text
    ((spelled, answer),) = answers.items()
    return text if _strictly(text) == answer else spelled


def _arguments(written: Any, schema: dict[str, Any]) -> dict[str, Any] | None:
    given = {} if written is None or written in ("", "null", "None", "[]", []) else _decoded(written)
    if isinstance(given, list) and len(given) == 1:
        given = given[0]
    if not isinstance(given, dict):
        return None
    envelope = [key for key in given if key in ARGUMENT_KEYS and key not in schema.get("properties", {})]
    if len(envelope) == 1 and given.keys() <= {*envelope, *NAME_KEYS, "type", "id"}:
        return _arguments(given[envelope[0]], schema)
    return dict(_value(given, schema, schema.get("$defs", {})))


def _value(value: Any, schema: dict[str, Any], named: Schemas) -> Any:
    """A list or an object is often sent as a string of JSON, and an argument that is left out as null."""
    if isinstance(schema, dict) and schema.get("type") == "string" and isinstance(value, str):
        return value
    shapes = _shapes(schema, named)
    if isinstance(value, str) and "string" not in shapes and shapes.keys() & {"array", "object"}:
        value = value if (decoded := parse(value.strip())) is None else decoded
    if isinstance(value, list):
        return [_value(item, shapes.get("array", {}).get("items", {}), named) for item in value]
    if not isinstance(value, dict) or "properties" not in (shape := shapes.get("object", {})):
        return value
    properties, required = shape["properties"], shape.get("required", ())
    return {
        key: _value(inner, properties.get(key, {}), named)
        for key, inner in value.items()
        if inner is not None or key in required or "null" in _shapes(properties.get(key, {}), named)
    }


def _shapes(schema: Any, named: Schemas) -> dict[str, dict[str, Any]]:
    """A schema's alternatives by their type. Where two share a type, neither is assumed."""
    shapes: dict[str, dict[str, Any]] = {}
    for one in schema.get("anyOf", [schema]) if isinstance(schema, dict) else ():
        shape = named.get(one.get("$ref", "").rpartition("/")[2], one)
        kind = str(shape.get("type"))
        shapes[kind] = {} if kind in shapes else shape
    return shapes


def _fits(arguments: dict[str, Any] | None, schema: dict[str, Any]) -> bool:
    known = schema.get("properties", {}).keys()
    return arguments is not None and set(schema.get("required", ())) <= arguments.keys() <= known


def _decoded(written: Any) -> Any:
    """What a text stands for, through any fence or second encoding. None if that takes a guess."""
    while isinstance(written, str):
        if (value := _strictly(written)) is None and (wrapped := _WRAPPED.fullmatch(written)):
            value = _strictly(wrapped[1]) or parse(_without_echo(wrapped[1]))
        written = value
    return written


def _without_echo(text: str) -> str:
    """Some models close an object twice, and some servers send it twice."""
    first = text[: end_of_brackets(text, 0)]
    return text if text.replace(first, "").strip("} \n") else first


def _strictly(written: Any) -> Any:
    try:
        return from_json(written, allow_inf_nan=False)
    except (ValueError, TypeError):
        return None
