"""JSON as models write it. A repair may change punctuation, but never adds, drops or completes a value."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

_TOKEN = re.compile(
    r"""(?P<string>"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|“[^”]*+”)
    |(?P<comment>//[^\n]*|/\*.*?\*/)
    |(?P<opening>[{\[(])|(?P<closing>[}\])])|(?P<stray>["'“])
    |(?P<word>[^\s,:{}\[\]()"'“]+)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\["'\\/bfnrt]""")
_LITERALS = {"True": "true", "False": "false", "None": "null"}
UNREADABLE = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)


def end_of_brackets(text: str, start: int) -> int | None:
    """Where the bracket at `start` is closed. None for text that was cut off.

    >>> end_of_brackets('{"a": "}"} and more', 0), end_of_brackets('{"a": "}', 0)
    (10, None)
    """
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token["stray"]:
            return None
        depth += bool(token["opening"]) - bool(token["closing"])
        if not depth:
            return token.end()
    return None


def parse(text: str) -> Any:
    """The object or list that is the whole of `text`, or None.

    >>> parse("{what: 'go', far: True,}"), parse('{"what": "go", "far": tr')
    ({'what': 'go', 'far': True}, None)
    """
    if not text.startswith(("{", "[")) or end_of_brackets(text, 0) != len(text):
        return None
    readers: list[Callable[[str], Any]] = [partial(json.loads, strict=False), _repaired, literal]
    for read in readers:
        with suppress(*UNREADABLE):
            return plain(read(text))
    return None


def literal(source: str | ast.expr) -> Any:
    with warnings.catch_warnings(action="ignore"):  # Python remarks on an escape such as \d.
        return ast.literal_eval(source)


def plain(value: Any) -> Any:
    """The value as JSON would give it. Raises for one that JSON or UTF-8 cannot hold."""
    return json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())


def _repaired(text: str) -> Any:
    """The library always gives an answer, so it is held to the words that the model wrote."""
    from json_repair import repair_json

    value = repair_json(text, return_objects=True, skip_json_loads=True)
    tokens = list(_TOKEN.finditer(text))
    strings = {token: _ESCAPE.sub(_unescaped, token[0][1:-1]) for token in tokens if token["string"]}
    written = [strings.get(token, token[0]) for token in tokens if token["string"] or token["word"]]
    found = list(_leaves(value))
    if len(found) == len(written):
        faithful = all(map(_is_written_as, found, written))
    else:  # A quotation mark within a string, left unescaped, splits that string into several tokens.
        verbatim = all(leaf in written or f'"{leaf}"' in text for leaf in found if isinstance(leaf, str))
        faithful = verbatim and _letters(map(_spelled, found)) == _letters(written)
    if not faithful:
        raise ValueError("The repair would change a value.")
    return value


def _unescaped(escape: re.Match[str]) -> str:
    return "'" if escape[0] == "\\'" else str(json.loads(f'"{escape[0]}"'))


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for inner in (part for pair in value.items() for part in pair) if isinstance(value, dict) else value:
            yield from _leaves(inner)
    else:
        yield value


def _spelled(leaf: Any) -> str:
    return leaf if isinstance(leaf, str) else json.dumps(leaf)


def _is_written_as(leaf: Any, written: str) -> bool:
    if isinstance(leaf, str):
        return leaf == written
    return bool(json.loads(_LITERALS.get(written, written)) == leaf)


def _letters(texts: Iterable[str]) -> str:
    return re.sub(r"""[\s,:"{}\[\]()]""", "", "".join(texts))
