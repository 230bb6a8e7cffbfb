"""A store in an SQLite file, which several processes on one machine may share."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import fields
from operator import attrgetter
from pathlib import Path

from bearsword.scheduling.live.database import SCHEMA
from bearsword.scheduling.live.records import Call, ConversationState, Entry, Period
from bearsword.support.databases import SharedDatabase

_COLUMNS = {"episode": "thread", "record": "ticket", "check": "checked", "user": "user_key"}
_LAST_DECISION = "coalesce((SELECT max(number) FROM decisions), (SELECT pruned FROM scheduler))"


class _Table:
    """The statements for a record, whose fields from `first_changing` on may be changed."""

    def __init__(self, name: str, record: type, first_changing: str, next_number: str) -> None:
        names = [field.name for field in fields(record)][1:]
        changing = names[names.index(first_changing) :]
        self.insert = f"INSERT INTO {name} VALUES ({next_number}{', ?' * len(names)})"
        columns = (_COLUMNS.get(one, one) for one in changing)
        self.update = f"UPDATE {name} SET {' = ?, '.join(columns)} = ? WHERE number = ?"
        self.inserted, self.updated = attrgetter(*names), attrgetter(*changing, "number")


_CONVERSATIONS = _Table("conversations", ConversationState, "last", "NULL")
_DECISIONS = _Table("decisions", Entry, "record", f"{_LAST_DECISION} + 1")


class FileStore(SharedDatabase):
    def __init__(self, path: Path) -> None:
        super().__init__(SCHEMA, path, "SELECT token, salt FROM scheduler")
        self.token, self._salt = self._identity

    def setup(self) -> str | None:
        setup: str | None = self._value("SELECT setup FROM scheduler")
        return setup

    def put_setup(self, setup: str) -> None:
        self._run("UPDATE scheduler SET setup = ?", (setup,))

    def calls_after(self, number: int) -> Iterator[tuple[int, Call]]:
        for row in self._run("SELECT * FROM calls WHERE number > ? ORDER BY number", (number,)):
            yield row[0], Call(*row[1:])

    def add_call(self, number: int, call: Call) -> None:
        self._run("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (number, *call))

    def snapshots(self) -> tuple[int, list[str]]:
        rows = self._run("SELECT call, snapshot FROM snapshots ORDER BY side").fetchall()
        return rows[0][0] if rows else 0, [snapshot for _, snapshot in rows]

    def put_snapshots(self, call: int, snapshots: Sequence[str]) -> None:
        self._run("DELETE FROM calls WHERE number <= (SELECT min(call) FROM snapshots)")
        for side, snapshot in enumerate(snapshots):
            self._run("REPLACE INTO snapshots VALUES (?, ?, ?)", (side, call, snapshot))

    def key_of(self, name: str) -> str:
        """Names and note ids may be a user's text, such as an address or a title."""
        return hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=12, salt=self._salt).hexdigest()

    def conversation(self, key: str) -> ConversationState | None:
        row = self._run("SELECT * FROM conversations WHERE key = ? ORDER BY number DESC LIMIT 1", (key,)).fetchone()
        return ConversationState(*row) if row else None

    def add_conversation(self, conversation: ConversationState) -> None:
        conversation.number = self._run(_CONVERSATIONS.insert, _CONVERSATIONS.inserted(conversation)).lastrowid or 0

    def put_conversation(self, conversation: ConversationState) -> None:
        self._run(_CONVERSATIONS.update, _CONVERSATIONS.updated(conversation))

    def entry(self, number: int) -> Entry | None:
        row = self._run("SELECT * FROM decisions WHERE number = ?", (number,)).fetchone()
        return Entry(*row) if row else None

    def add_entry(self, entry: Entry) -> None:
        entry.number = self._run(_DECISIONS.insert, _DECISIONS.inserted(entry)).lastrowid or 0

    def put_entry(self, entry: Entry) -> None:
        self._run(_DECISIONS.update, _DECISIONS.updated(entry))

    def decisions(self) -> int:
        return int(self._value(f"SELECT {_LAST_DECISION}"))

    def settled(self) -> int:
        return int(self._value("SELECT settled FROM scheduler"))

    def put_settled(self, number: int) -> None:
        self._run("UPDATE scheduler SET settled = ?", (number,))

    def put_notes(self, notes: Sequence[str], writer: Entry) -> None:
        for note in notes:
            self._run("REPLACE INTO notes VALUES (?, ?, ?)", (writer.number, self.key_of(note), writer.conversation))

    def writer_of(self, note: str, conversation: int) -> int | None:
        latest = "SELECT decision FROM notes WHERE note = ?1 {} ORDER BY conversation DESC, decision DESC LIMIT 1"
        query = f"SELECT coalesce(({latest.format('AND conversation = ?2')}), ({latest.format('')}))"
        writer: int | None = self._value(query, self.key_of(note), conversation)
        return writer

    def prune_entries(self, spared: Period, limit: int) -> int:
        pruned, settled = self._run("SELECT pruned, settled FROM scheduler").fetchone()
        last = min(settled, pruned + limit)
        first_spared = "SELECT min(number) FROM decisions WHERE number <= ? AND time BETWEEN ? AND ?"
        if too_new := self._value(first_spared, last, *spared):
            last = too_new - 1
        self._run("UPDATE scheduler SET pruned = ?", (last,))
        self._run("DELETE FROM notes WHERE decision <= ?", (last,))
        return self._run("DELETE FROM decisions WHERE number <= ?", (last,)).rowcount

    def prune_conversations(self, spared: Period, idle: bool, after: int, limit: int) -> int | None:
        following = "SELECT number FROM conversations WHERE number > ? ORDER BY number LIMIT ?"
        last: int | None = self._value(f"SELECT max(number) FROM ({following})", after, limit)
        self._run(
            "DELETE FROM conversations WHERE number > ? AND number <= ? AND last NOT BETWEEN ? AND ? "
            "AND (ended OR ?) AND latest <= (SELECT pruned FROM scheduler)",
            (after, last, *spared, idle),
        )
        return last
