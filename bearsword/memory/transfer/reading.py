"""Read and check a whole file to be imported, before any store is touched."""

from collections import defaultdict
from pathlib import Path

from bearsword.memory.namespaces import DEFAULT_NAMESPACE, checked_name
from bearsword.memory.structured.tables import Row
from bearsword.memory.transfer import graph
from bearsword.memory.transfer.lines import END, FORMAT, HEADER, LINES, Content
from bearsword.support.errors import UserError, suggest
from bearsword.support.json_entries import JsonEntry, entries
from bearsword.tools import ToolError

MAX_BYTES = 2_000_000_000

_TYPES = (*LINES, "entity", "relation")


def read_memories(path: Path) -> dict[str, Content]:
    """An export, or a file of the reference MCP memory server, by namespace. A line that names none is in `default`."""
    contents: defaultdict[str, Content] = defaultdict(Content)
    relations: defaultdict[str, list[Row]] = defaultdict(list)
    for entry in entries(_bytes_of(path), str(path)):
        kind = _type_of(entry)
        if kind in (HEADER, END):
            continue
        try:
            name = checked_name(entry.data.get("namespace", DEFAULT_NAMESPACE))
        except UserError as error:
            raise UserError(f"{entry.where}: {error}") from None
        content, fields = contents[name], {k: v for k, v in entry.data.items() if k not in ("type", "namespace")}
        try:
            if kind == "entity":
                graph.add_entity(content, entry.read_as(graph.Entity))
            elif kind == "relation":
                relations[name].append(entry.read_as(graph.Relation).row())
            else:
                content.add(kind, entry.read_as(LINES[kind], fields).row())
        except ToolError as error:
            raise UserError(f"{entry.where}: {error}") from None
    for name, rows in relations.items():
        graph.add_relations(contents[name], rows)
    return dict(contents)


def _type_of(entry: JsonEntry) -> str:
    kind = str(entry.data.get("type", "")).strip().casefold()
    if kind == HEADER and (version := entry.data.get("version")) not in (f"{FORMAT}", f"{FORMAT}.0"):
        raise UserError(f"{entry.where}: the export has format {version}. This version reads format {FORMAT}.")
    if kind not in (HEADER, END, *_TYPES):
        cause = f"unknown type {kind[:40]!r}" if kind else "the key 'type' is missing"
        raise UserError(f"{entry.where}: {cause}. {suggest(kind, _TYPES)}")
    return kind


def _bytes_of(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if content.startswith(b"SQLite format 3"):
        raise UserError(f"{path} is a database, not JSON Lines. Name the store first, and then an export.")
    return content
