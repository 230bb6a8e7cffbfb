"""Release 0.2.0 took records' names that differ in accents for one, and a replay builds a store in memory again.

Its tapes lack the two reads below. So the old rule holds as far as they go, and today's from where they are resumed.
"""

from collections.abc import Mapping
from typing import Any

from bearsword.agents.llm.session import Session
from bearsword.memory.structured.names import writable
from bearsword.memory.structured.records import Record, Records


def records_of(session: Session, schemas: Mapping[str, Mapping[str, Any]]) -> Records:
    def is_replaying() -> bool:
        return session.tape is not None and session.tape.replaying

    class ReleasedRecords(Records):
        def _find(self, kind: str, name: str) -> Record | None:
            if (found := super()._find(kind, name)) or not (alike := self._alike(kind, name)):
                return found
            return alike[0] if session.read("records_alike", [writable(name)], is_replaying) else None

    is_rebuilt = schemas and not session.store.is_shared
    is_released = is_rebuilt and not session.read("records_keep_accents", [], lambda: not is_replaying())
    return (ReleasedRecords if is_released else Records)(session.store, schemas)
