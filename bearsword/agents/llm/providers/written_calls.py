"""Tool calls that a model wrote in its text, where a server's own parser would have found them."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from bearsword.agents.llm.providers.loose_json import UNREADABLE, end_of_brackets, literal, parse, plain

Schemas = Mapping[str, dict[str, Any]]
"""The parameters of each tool on offer."""
Written = tuple[str, Any]
"""A tool's name and its arguments."""

NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "params", "tool_input", "action_input", "properties")
# Fences, tags such as <tool_call> and <|eot_id|>, and Mistral's marker.
WRAPPING = r"```\w*|`|</?[\w|]+>|\[TOOL_CALLS\]|\s"

_START = re.compile(
    rf"""<function=(?P<xml>[\w.-]+)>(?P<parameters>(?>\s*<parameter=.*?</parameter>)*+)\s*</function>
    |(?:<function=|\[TOOL_CALLS\]\s*)(?P<tagged>[\w.-]+)(?:>|\[ARGS\])?\s*(?=\{{)
    |^(?:{WRAPPING}|\[){{0,8}}?(?P<called>[\w.-]+)(?=\()
    |(?=\{{)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_PARAMETER = re.compile(r"<parameter=([\w-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
# A call that the sentence runs on after is only being talked about.
_STANDS_LAST = re.compile(r"[ \t\r.;\]}]*(?:$|`+[ \t\r.]*$|<|\[TOOL_CALLS\]|,?\s*\{)", re.MULTILINE)


def calls_in(text: str, schemas: Schemas) -> list[Written]:
    """
    >>> calls_in('<tool_call>{"name": "go", "arguments": {"to": "x"}}</tool_call>', {"go": {}})
    [('go', {'to': 'x'})]
    """
    calls: list[Written] = []
    for name, value in pieces_of(text):
        for written, arguments in [(name, value)] if name else _named(value):
            if (call := (offered_name(written, schemas), arguments))[0] in schemas and call not in calls:
                calls.append(call)
    return calls


def pieces_of(text: str) -> Iterator[Written]:
    """Each outermost object, with any name written before it. Nothing is taken from within one that is cut off."""
    place = 0
    while start := _START.search(text, place):
        place = start.end()
        if start["xml"]:
            yield start["xml"], dict(_PARAMETER.findall(start["parameters"]))
            continue
        if (end := end_of_brackets(text, place)) is None:
            return
        value = _python_arguments(text[place + 1 : end - 1]) if start["called"] else parse(text[place:end])
        if isinstance(value, dict) and _STANDS_LAST.match(text, end):
            yield start["tagged"] or start["called"] or "", value
        place = end


def offered_name(written: str, schemas: Schemas) -> str:
    """
    >>> offered_name("functions.Go<|channel|>commentary", {"go": {}})
    'go'
    """
    bare = written.partition("<|")[0].strip().rpartition(".")[2].casefold()
    meant = [name for name in schemas if name.casefold() == bare]
    return meant[0] if len(meant) == 1 else written


def _named(value: dict[str, Any]) -> Iterator[Written]:
    """The shapes in which models name a tool within an object."""
    inner = value.get("tool_calls") or [value.get(key) for key in ("function", "function_call", "tool_call")]
    if nested := [one for one in inner if isinstance(one, dict)] if isinstance(inner, list) else []:
        for one in nested:
            yield from _named(one)
    elif named := next((key for key in NAME_KEYS if isinstance(value.get(key), str)), None):
        rest = {key: given for key, given in value.items() if key != named}
        yield value[named], next((rest[key] for key in ARGUMENT_KEYS if key in rest), rest)
    elif len(value) == 1:
        yield from ((name, arguments) for name, arguments in value.items() if isinstance(arguments, dict))


def _python_arguments(source: str) -> Any:
    """What stands between the brackets of `go(to="x")` or `go({"to": "x"})`."""
    if source.lstrip().startswith("{"):
        return parse(source.strip())
    with suppress(*UNREADABLE):
        call = ast.parse(f"tool({source})", mode="eval").body
        if isinstance(call, ast.Call) and not call.args and all(word.arg for word in call.keywords):
            return plain({word.arg: literal(word.value) for word in call.keywords})
    return None
