"""The lines of an export. Each has a `type` and a `namespace` besides the fields here."""

import base64
import json
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from bearsword.memory.notes import FIRST_ID, Note, checked
from bearsword.memory.structured import records, triples
from bearsword.memory.structured.names import writable
from bearsword.memory.structured.pictures import check_stored
from bearsword.memory.structured.tables import Row
from bearsword.tools import ToolError

FORMAT = 1
HEADER = "bearsword-notes"
END = "end"

Text = Annotated[str, AfterValidator(writable)]
Number = Annotated[int, Field(ge=1, lt=10**12)]
NoteNumber = Annotated[int, Field(ge=FIRST_ID, lt=10**9)]


class Line(BaseModel):
    model_config = ConfigDict(extra="forbid")

    def row(self) -> Row:
        """Its columns, as a store holds them. Raises `ToolError` for what a store would refuse."""
        raise NotImplementedError


class NoteLine(Line):
    id: NoteNumber | None = None
    title: Text
    text: Text
    accesses: int = Field(0, ge=0, lt=10**12)

    def row(self) -> Row:
        return self.model_dump() | {"title": checked(Note(0, self.title, self.text, 0, 0)).title}


class TripleLine(Line):
    id: Number | None = None
    subject: Text
    predicate: Text
    object: Text
    note: NoteNumber | None = None
    turn: Text = ""
    replaced_by: Number | None = None

    def row(self) -> Row:
        return self.model_dump() | triples.row_of(self.subject, self.predicate, self.object, self.turn)


class RecordLine(Line):
    id: Number | None = None
    kind: Text
    name: Text
    value: Text
    """JSON, kept as text so that it comes back exactly."""
    pinned: bool = False

    def row(self) -> Row:
        try:
            value = json.loads(self.value)
        except (ValueError, RecursionError) as error:
            raise ToolError(f"A record's value is not JSON: {error}.") from None
        return self.model_dump() | records.row_of(self.kind.casefold(), self.name, value)


class PictureLine(Line):
    note: NoteNumber
    number: Number
    media_type: Text
    data: Text
    """In base64."""

    def row(self) -> Row:
        try:
            data = base64.b64decode(self.data)
        except ValueError:
            raise ToolError("A picture's data is not base64.") from None
        check_stored(self.media_type, data)
        return self.model_dump() | {"data": base64.b64encode(data).decode()}


LINES: dict[str, type[Line]] = {"note": NoteLine, "triple": TripleLine, "record": RecordLine, "picture": PictureLine}


@dataclass
class Content:
    """One namespace's checked rows of each type, oldest first, under the ids that the file gave them."""

    rows: dict[str, list[Row]] = field(default_factory=lambda: {kind: [] for kind in LINES})
    _taken: set[tuple[Any, ...]] = field(default_factory=set)

    def add(self, kind: str, row: Row) -> None:
        """A row with no id gets one below zero, which nothing can refer to by mistake."""
        if kind != "picture" and row["id"] is None:
            row = row | {"id": -1 - len(self.rows[kind])}
        key = (kind, row["note"], row["number"]) if kind == "picture" else (kind, row["id"])
        if key in self._taken:
            raise ToolError(f"An earlier {kind} has the same id. Import each export on its own.")
        self._taken.add(key)
        self.rows[kind].append(row)
