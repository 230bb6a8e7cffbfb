"""The tools through which a model keeps records."""

from dataclasses import replace
from typing import Annotated, Any

from bearsword.memory.structured.records import Records
from bearsword.memory.structured.schemas import RecordSchema
from bearsword.memory.tools import lines_of
from bearsword.tools import Charge, Tool

SAVE = "memory_record_save_"
"""Each kind has a tool of its own, so that the model is shown its schema."""


class RecordTools:
    """Each public method but `tools` is a tool, and its docstring is what the model reads."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def tools(self, *, hidden: bool = False) -> list[Tool]:
        edits = (self.memory_record_pin, self.memory_record_delete)
        return [
            *(self._saver(schema, hidden) for schema in self._records.schemas.values()),
            Tool.of(self.memory_record_read, hidden=hidden, charge=Charge.READ),
            *(Tool.of(edit, hidden=hidden, charge=Charge.WRITE) for edit in edits),
        ]

    def memory_record_read(self, kind: str, name: Annotated[str, "Leave it out to list the names"] = "") -> str:
        """Read one record."""
        if name.strip():
            return str(self._records.get(kind, name))
        return lines_of(record.heading for record in self._records.of_kind(kind))

    def memory_record_pin(self, kind: str, name: str, pinned: bool = True) -> str:
        """Have every prompt show a record, or stop that."""
        return f"{'Pinned' if pinned else 'Unpinned'} {self._records.pin(kind, name, pinned).heading}."

    def memory_record_delete(self, kind: str, name: str) -> str:
        """Delete a record."""
        return f"Deleted {self._records.delete(kind, name).heading}."

    def _saver(self, schema: RecordSchema, hidden: bool) -> Tool:
        def save(name: Annotated[str, "What it is found by"], record: dict[str, Any]) -> str:
            return f"Saved {self._records.save(schema.kind, name, record).heading}."

        purpose = f"Save a record of the kind {schema.kind}. It replaces the whole of any that has the same name."
        tool = Tool.of(save, name=SAVE + schema.kind, description=purpose, hidden=hidden, charge=Charge.WRITE)
        return replace(tool, parameters=schema.as_argument(tool.parameters, "record"))
