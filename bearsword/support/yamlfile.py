"""The one reader of the YAML that people write: configs and workflows.

Scalars follow YAML 1.2, not PyYAML's 1.1: `on`, `no` and `12:30` are text, and `1e-3` is a number.
"""

import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bearsword.support.errors import UserError, suggest

MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 64
MAX_VALUES = 50_000
MAX_MISTAKES_SHOWN = 10

Location = tuple[str | int, ...]

_INTEGER = re.compile(r"[-+]?\d+(_\d+)*", re.ASCII)
_FLOAT = re.compile(r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_LONGEST_NUMBER = 100
_UNTAGGED = {None, "!"}

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


@dataclass(frozen=True)
class Document:
    data: Any
    """Dicts with text keys, lists, text, numbers, booleans and None. An empty file gives None."""
    source: str
    lines: Mapping[Location, int]
    blanks: Sequence[Location] = ()
    """Where a value is None because nothing was written, rather than `null`."""

    def line(self, location: Sequence[str | int]) -> int:
        """The line of a key path, or of its nearest ancestor."""
        return self.lines.get(self._written(location), 1)

    def where(self, location: Sequence[str | int]) -> str:
        """The start of a message about a key path, such as `sweep.yaml, line 4, bandits[1].hold`."""
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self._written(location))
        line = f"line {self.line(location)}" if self.lines else ""  # Keys from Python have no lines.
        return ", ".join(filter(None, [self.source, line, path.removeprefix(".")]))

    def _written(self, location: Sequence[str | int]) -> Location:
        """The path as the file spells it, less the parts that it lacks, such as pydantic's names for union members."""
        path: Location = ()
        value = self.data
        for part in location:
            if isinstance(value, dict):
                matches = [part] if part in value else [key for key in value if key.casefold() == str(part).casefold()]
            else:
                matches = [part] if isinstance(value, list) and part in range(len(value)) else []
            if matches:
                path, value = (*path, matches[0]), value[matches[0]]
        return path


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """A UTF-8 file's text, with or without a byte-order mark, and with every line ending as a newline."""
    try:
        if path.stat().st_size > max_bytes:
            raise UserError(f"{path} is larger than the limit of {max_bytes:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def read_yaml(path: Path) -> Document:
    return load_settings(read_text(path), str(path))


def load_settings(text: str, source: str) -> Document:
    """As `load_yaml`, but a key left empty is a mistake: its value went missing, and the default would hide that."""
    document = load_yaml(text, source)
    refuse_blanks(document, document.blanks)
    return document


def refuse_blanks(document: Document, blanks: Sequence[Location]) -> None:
    if blanks:
        advice = "Give it one, or leave the key out. A # starts a comment, so quote text that begins with one."
        raise refusal(f"{document.where(location)}: the value is empty. {advice}" for location in blanks)


def load_yaml(text: str, source: str) -> Document:
    """Parse `text`. Messages call it `source`."""
    if len(text) > MAX_FILE_BYTES:
        raise UserError(f"{source} is longer than the limit of {MAX_FILE_BYTES:,} characters.")
    try:
        _check_events(text, source)
        root = yaml.compose(text, Loader=yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        raise UserError(_syntax_message(error, text, source)) from None
    except (yaml.YAMLError, UnicodeEncodeError):
        raise UserError(f"{source} holds control characters. Save it as plain UTF-8 text.") from None
    if root is None:
        return Document(None, source, {(): 1})
    builder = _Builder(source)
    return Document(builder.build(root, ()), source, builder.lines, builder.blanks)


def dump_yaml(data: Any) -> str:
    """Text that `load_yaml` reads back as `data`."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def explain(
    error: ValidationError, document: Document, keys: Iterable[str] = (), under: Sequence[str | int] = ()
) -> UserError:
    """Word pydantic's complaints about the part of `document` at `under`. `keys` are offered for a misspelt key."""
    valid = list(keys)
    mistakes = [f"{document.where([*under, *details['loc']])}: {_cause(details, valid)}" for details in error.errors()]
    return refusal(mistakes)


@contextmanager
def explaining(arguments: object, source: str, keys: Iterable[str]) -> Iterator[None]:
    """`explain`, for a block that checks arguments from Python or the command line."""
    try:
        yield
    except ValidationError as error:
        raise explain(error, Document(arguments, source, {}), keys) from None


def refusal(mistakes: Iterable[str]) -> UserError:
    """One error for several mistakes, a line each."""
    distinct = list(dict.fromkeys(mistakes))
    hidden = len(distinct) - MAX_MISTAKES_SHOWN
    return UserError("\n".join(distinct[:MAX_MISTAKES_SHOWN] + ([f"... and {hidden} more."] if hidden > 0 else [])))


def _cause(details: ErrorDetails, keys: list[str]) -> str:
    value, context = details["input"], details.get("ctx", {})
    match details["type"]:
        case "extra_forbidden" | "unexpected_keyword_argument":
            key = details["loc"][-1]
            return f"unknown key {_brief.repr(key)}. {suggest(key, keys) if keys else ''}".strip()
        case "missing" | "missing_argument":
            return f"the key {details['loc'][-1]!r} is missing."
        case "literal_error" | "enum" if names := re.findall(r"'([^']*)'", context["expected"]):
            return f"unknown value {_brief.repr(value)}. {suggest(value, names)}"
        case "value_error":
            return str(context["error"])
        case "model_type" | "dict_type":
            return f"expected keys with values, not {_brief.repr(value)}."
        case _:
            return f"{details['msg']}, not {_brief.repr(value)}."


def _check_events(text: str, source: str) -> None:
    """Refuse deep or long input as it streams, before the composer recurses into it."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, Loader=yaml.CBaseLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        where = f"{source}, line {event.start_mark.line + 1}"  # type: ignore[union-attr]
        if depth > MAX_DEPTH:
            raise UserError(f"{where}: nested deeper than the limit of {MAX_DEPTH} levels.")
        if count > 3 * MAX_VALUES:
            raise UserError(f"{where}: more than the limit of {MAX_VALUES:,} values.")
        if getattr(event, "tag", None) not in _UNTAGGED:
            raise UserError(f"{where}: YAML tags are not supported. Put text that starts with ! in quotes.")


def _syntax_message(error: yaml.MarkedYAMLError, text: str, source: str) -> str:
    rows = text.splitlines() or [""]
    number = min(error.problem_mark.line if error.problem_mark else 0, len(rows) - 1)
    row = rows[number]
    message = f"{source}, line {number + 1}: not valid YAML: {error.problem}"
    if error.context and error.context_mark:
        message += f" ({error.context} from line {error.context_mark.line + 1})"
    if "\t" in row[: len(row) - len(row.lstrip())]:
        return f"{message}. Indent with spaces, not tabs."
    if row.startswith("```"):
        return f"{message}. Remove the ``` lines around the YAML."
    if re.search("[\u00a0\u3000]", "".join(rows[max(number - 1, 0) : number + 1])):
        return f"{message}. Replace the no-break or full-width spaces near this line with plain ones."
    if "escape" in str(error.problem) or "hexdecimal" in str(error.problem):
        return f"{message}. Put a path or other text with backslashes in single quotes."
    if "another document" in str(error.problem):
        return f"{message}. Remove the --- line."
    if "${{" in row or row.count(": ") > 1:
        return f"{message}. Put text that holds braces or a colon in quotes."
    return f"{message}."


class _Builder:
    """Turns nodes into plain data. An alias is built anew at each use, so it counts against the limits each time."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.lines: dict[Location, int] = {}
        self.blanks: list[Location] = []
        self.values = 0
        self.characters = 0

    def build(self, node: yaml.Node, location: Location) -> Any:
        self.lines.setdefault(location, node.start_mark.line + 1)
        self._count(node, len(location))
        if isinstance(node, yaml.ScalarNode):
            if location and not node.style and not node.value:
                self.blanks.append(location)
            return node.value if node.style else plain_scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            for before, after in pairwise(node.value):
                if _is_cut_number(before, after) and re.match(r"0\d", after.value):  # [0,5] may well be two values.
                    raise self._error(after, _cut_number_message(before, after))
            return [self.build(item, (*location, index)) for index, item in enumerate(node.value)]
        mapping = {}
        for name, (key, value) in self._pairs(node, len(location)).items():
            self.lines[*location, name] = key.start_mark.line + 1
            mapping[name] = self.build(value, (*location, name))
        return mapping

    def _pairs(self, node: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """A mapping's keys and values, with those that `<<` merges in."""
        pairs: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for (_, before), (after, value) in pairwise(node.value):
            if _is_cut_number(before, after) and value.value == "":
                raise self._error(after, _cut_number_message(before, after))
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be text. Put text that holds braces or brackets in quotes.")
            if key.value in pairs:
                first = pairs[key.value][0].start_mark.line + 1
                raise self._error(key, f"duplicate key {_brief.repr(key.value)}, first given on line {first}.")
            self._count(key, depth)
            pairs[key.value] = (key, value)
        if "<<" in pairs:
            key, merged = pairs.pop("<<")
            for base in merged.value if isinstance(merged, yaml.SequenceNode) else [merged]:
                if not isinstance(base, yaml.MappingNode):
                    raise self._error(key, "<< merges only keys with values.")
                self._count(base, depth + 1)
                pairs = self._pairs(base, depth + 1) | pairs
        return pairs

    def _count(self, node: yaml.Node, depth: int) -> None:
        self.values += 1
        self.characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if depth > MAX_DEPTH:
            raise self._error(node, f"aliases nest deeper than the limit of {MAX_DEPTH} levels.")
        if self.values > MAX_VALUES or self.characters > MAX_FILE_BYTES:
            limits = f"{MAX_VALUES:,} values or {MAX_FILE_BYTES:,} characters"
            raise self._error(node, f"more than the limit of {limits}, with aliases expanded.")

    def _error(self, node: yaml.Node, cause: str) -> UserError:
        return UserError(f"{self.source}, line {node.start_mark.line + 1}: {cause}")


def _is_cut_number(before: yaml.Node, after: yaml.Node) -> bool:
    """Whether only a comma parts two numbers, as in 1,000 or 0,05 within brackets or braces."""
    return after.start_mark.index == before.end_mark.index + 1 and all(
        isinstance(node, yaml.ScalarNode) and not node.style and _FLOAT.fullmatch(node.value)
        for node in (before, after)
    )


def _cut_number_message(before: yaml.Node, after: yaml.Node) -> str:
    written = _brief.repr(f"{before.value},{after.value}")
    return f"the comma in {written} makes two values of it. Write numbers as 1000 or 0.05, and lists as [1, 2]."


def plain_scalar(text: str) -> Any:
    if len(text) <= _LONGEST_NUMBER and _FLOAT.fullmatch(text):
        return int(text) if _INTEGER.fullmatch(text) else float(text)
    return _WORDS.get(text.lower(), text)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Quote what PyYAML takes for text and this reader would not, and escape line breaks that YAML would fold."""
        needs_quotes = plain_scalar(text) != text or not text.isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", text, style='"' if needs_quotes else None)


_Dumper.add_representer(str, _Dumper.represent_text)
