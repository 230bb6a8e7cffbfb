"""A store in an SQLite file, which several processes on one machine may share."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bearsword.scheduling.live.database import SCHEMA
from bearsword.scheduling.live.records import SET_UP, Call, ConversationState, Entry
from bearsword.scheduling.live.sql_store import (
    CALL_COLUMNS,
    CONVERSATIONS,
    DECISIONS,
    ENTRY,
    LATEST_OF,
    SqlStore,
    new_tag,
)
from bearsword.scheduling.live.store import NumberedInOrder
from bearsword.support.databases import SharedDatabase, insertion

_LAST_DECISION = "coalesce((SELECT max(number) FROM decisions), (SELECT pruned FROM scheduler))"
_ADD_CONVERSATION = insertion("conversations", CONVERSATIONS.columns[1:])
_ADD_ENTRY = insertion("decisions", DECISIONS.columns).replace("?", f"{_LAST_DECISION} + 1", 1)
_ADD_CALL = insertion("calls", ("number", *CALL_COLUMNS))
_CONVERSATION = LATEST_OF.format("?")


class FileStore(SharedDatabase, SqlStore, NumberedInOrder):
    def __init__(self, path: Path) -> None:
        super().__init__(SCHEMA, path, "SELECT token, salt FROM scheduler")
        self.token, self._salt = self._identity

    def setup(self) -> str | None:
        setup: str | None = self._value("SELECT setup FROM scheduler")
        return setup

    def make_durable(self) -> None:
        """Every commit is alike."""

    def announce_setup(self) -> None:
        """For a process that has no learners, and so does not count the calls."""
        last = "SELECT max(coalesce(max(number), 0), (SELECT coalesce(max(call), 0) FROM snapshots)) FROM calls"
        self.add_call(self._value(last) + 1, Call(SET_UP))

    def calls_after(self, number: int) -> Iterator[tuple[int, Call]]:
        for row in self._run("SELECT * FROM calls WHERE number > ? ORDER BY number", (number,)):
            yield row[0], Call(*row[1:])

    def add_call(self, number: int, call: Call) -> None:
        self._run(_ADD_CALL, (number, *call))

    def snapshots(self) -> tuple[int, list[str]]:
        rows = self._run("SELECT call, snapshot FROM snapshots ORDER BY side").fetchall()
        return rows[0][0] if rows else 0, [snapshot for _, snapshot in rows]

    def put_snapshots(self, call: int, snapshots: Sequence[str]) -> None:
        self._run("DELETE FROM calls WHERE number <= (SELECT min(call) FROM snapshots)")
        for side, snapshot in enumerate(snapshots):
            self._run("REPLACE INTO snapshots VALUES (?, ?, ?)", (side, call, snapshot))

    def conversation(self, key: str) -> ConversationState | None:
        row = self._run(_CONVERSATION, (key,)).fetchone()
        return ConversationState(*row) if row else None

    def add_conversation(self, conversation: ConversationState) -> None:
        conversation.first = self.decisions() + 1
        conversation.number = self._run(_ADD_CONVERSATION, CONVERSATIONS.values(conversation)[1:]).lastrowid or 0

    def entry(self, number: int) -> Entry | None:
        row = self._run(ENTRY, (number,)).fetchone()
        return Entry(*row) if row else None

    def add_entry(self, entry: Entry) -> None:
        entry.tag = new_tag()
        entry.number = self._run(_ADD_ENTRY, DECISIONS.values(entry)[1:]).lastrowid or 0

    def decisions(self) -> int:
        return int(self._value(f"SELECT {_LAST_DECISION}"))

    def settled(self) -> int:
        return int(self._value("SELECT max(settled, pruned) FROM scheduler"))

    def put_settled(self, number: int) -> None:
        self._run("UPDATE scheduler SET settled = ?", (number,))
