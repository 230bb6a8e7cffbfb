"""Named JSON objects that follow a user's schemas. Those that are pinned stand in every prompt."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from bearsword.memory.notes import MAX_TEXT, MAX_TITLE
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.names import key_of, likeness_of, one_line, writable
from bearsword.memory.structured.schemas import RecordSchema
from bearsword.memory.structured.tables import RECORDS, Row
from bearsword.support.errors import suggest
from bearsword.tools import ToolError

MAX_PINNED = 8000
"""The characters of all pinned records together. Every call pays for them."""

_SELECT = "SELECT id, kind, name, value, pinned FROM records WHERE namespace = ?"


class Record(NamedTuple):
    id: int
    kind: str
    name: str
    value: dict[str, Any]
    pinned: bool

    @property
    def heading(self) -> str:
        return f"[record:{self.id}] {self.kind} {self.name}"

    def __str__(self) -> str:
        return f"{self.heading}: {json.dumps(self.value, ensure_ascii=False)}"


_RECORDS = TypeAdapter(list[Record])


class Records:
    """One namespace's records. Methods raise `ToolError` where a model could repair the call."""

    def __init__(self, store: NoteStore, schemas: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        """`schemas` has the JSON schema of each kind. Records of other kinds appear only in `all`."""
        self._store = store
        self.schemas = {kind: RecordSchema(kind, schema) for kind, schema in (schemas or {}).items()}

    def save(self, kind: str, name: str, value: Mapping[str, Any], *, pinned: bool | None = None) -> Record:
        """Make a record, or replace the whole of one. Its pin stays as it was, unless `pinned` is given."""
        schema = self._schema(kind)
        row = row_of(schema.kind, name, value)
        schema.check(json.loads(row["value"]))

        def make() -> Record:
            old = self._find(kind, name)
            return self._put(row, old, bool(old and old.pinned) if pinned is None else pinned)

        return self._changed("save", [row["kind"], row["name"], row["value"], pinned], make)

    def pin(self, kind: str, name: str, pinned: bool = True) -> Record:
        def make() -> Record:
            old = self._get(kind, name)
            return self._put(row_of(old.kind, old.name, old.value), old, pinned)

        return self._changed("pin", [writable(kind), writable(name), pinned], make)

    def delete(self, kind: str, name: str) -> Record:
        return self._changed("delete", [writable(kind), writable(name)], lambda: self._remove(self._get(kind, name)))

    def get(self, kind: str, name: str) -> Record:
        return self._found("get", [writable(kind), writable(name)], lambda: [self._get(kind, name)])[0]

    def of_kind(self, kind: str, count: int = 100) -> list[Record]:
        """The newest first."""
        kind, query = self._schema(kind).kind, f"{_SELECT} AND kind = ? ORDER BY id DESC LIMIT ?"
        return self._found("of_kind", [kind, count], lambda: self._select(query, kind, count))

    def pinned(self) -> list[Record]:
        return self._found("pinned", [], lambda: [one for one in self._pinned() if one.kind in self.schemas])

    def all(self) -> list[Record]:
        return self._found("all", [], lambda: self._select(f"{_SELECT} ORDER BY id"))

    def _schema(self, kind: str) -> RecordSchema:
        if schema := self.schemas.get(kind.strip().casefold()):
            return schema
        raise ToolError(f"There is no kind of record called {kind[:40]!r}. {suggest(kind[:40], self.schemas)}")

    def _find(self, kind: str, name: str) -> Record | None:
        found = self._select(
            f"{_SELECT} AND kind = ? AND name_key = ?", self._schema(kind).kind, key_of(writable(name))
        )
        return found[0] if found else None

    def _alike(self, kind: str, name: str) -> list[Record]:
        wanted, records = (
            likeness_of(name),
            self._select(f"{_SELECT} AND kind = ? ORDER BY id", self._schema(kind).kind),
        )
        return [record for record in records if likeness_of(record.name) == wanted]

    def _get(self, kind: str, name: str) -> Record:
        if record := self._find(kind, name):
            return record
        alike = " or ".join(repr(record.name) for record in self._alike(kind, name))
        advice = f"Did you mean {alike}?" if alike else "List the records of that kind to find a name."
        raise ToolError(f"There is no {kind} called {name[:40]!r}. {advice}")

    def _put(self, row: Row, old: Record | None, pinned: bool) -> Record:
        number = self._remove(old).id if old else self._store.take_id("record")
        RECORDS.put_back(self._store.db, self._store.namespace, [row | {"id": number, "pinned": pinned}])
        if pinned and (size := sum(len(str(record)) for record in self._pinned())) > MAX_PINNED:
            raise ToolError(
                f"Pinned records hold {MAX_PINNED:,} characters at most, and would hold {size:,}. Unpin one first."
            )
        return self._get(row["kind"], row["name"])

    def _remove(self, record: Record) -> Record:
        self._store.db.execute("DELETE FROM records WHERE namespace = ? AND id = ?", (self._store.namespace, record.id))
        return record

    def _pinned(self) -> list[Record]:
        return self._select(f"{_SELECT} AND pinned = 1 ORDER BY id")

    def _select(self, query: str, *values: object) -> list[Record]:
        rows = self._store.db.execute(query, (self._store.namespace, *values))
        return [Record(number, kind, name, json.loads(text), bool(pin)) for number, kind, name, text, pin in rows]

    def _found(self, what: str, arguments: Sequence[object], fetch: Callable[[], list[Record]]) -> list[Record]:
        return _RECORDS.validate_python(self._store.query(f"records_{what}", arguments, fetch))

    def _changed(self, what: str, arguments: Sequence[object], make: Callable[[], Record]) -> Record:
        return _RECORDS.validate_python([self._store.change(f"record_{what}", arguments, make)])[0]


def row_of(kind: str, name: str, value: object) -> Row:
    """A record's columns of text, checked for all but its schema."""
    if not isinstance(value, Mapping):
        raise ToolError(f"A record is a JSON object, but got {repr(value)[:40]}.")
    try:
        text = writable(json.dumps(dict(value), ensure_ascii=False, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise ToolError(f"A record holds only JSON values: {error}.") from None
    if len(text) > MAX_TEXT:
        raise ToolError(f"A record holds {MAX_TEXT:,} characters at most, but got {len(text):,}.")
    name = one_line("record's name", name, MAX_TITLE)
    return {"kind": one_line("record's kind", kind, MAX_TITLE), "name": name, "name_key": key_of(name), "value": text}
