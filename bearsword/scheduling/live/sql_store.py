"""A store's statements, for SQLite and PostgreSQL alike."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import fields
from operator import attrgetter
from os import urandom
from typing import Any

from bearsword.scheduling.live.records import TAG_BYTES, WAITING, Call, ConversationState, Entry, Span

_RENAMED = {"episode": "thread", "record": "ticket", "probabilities": "chances", "check": "checked", "user": "user_key"}


class Table:
    """The statements for a record, whose fields from `first_changing` on may be changed."""

    def __init__(self, name: str, record: type, first_changing: str) -> None:
        names = [field.name for field in fields(record)]
        changing = names[names.index(first_changing) :]
        self.name, self.columns = name, tuple(_RENAMED.get(one, one) for one in names)
        self.select = f"SELECT {', '.join(f'{name}.{column}' for column in self.columns)} FROM {name}"
        self.update = f"UPDATE {name} SET {' = ?, '.join(self.columns[-len(changing) :])} = ? WHERE number = ?"
        self.values, self.updated = attrgetter(*names), attrgetter(*changing, "number")


CONVERSATIONS = Table("conversations", ConversationState, "last")
DECISIONS = Table("decisions", Entry, "record")
CALL_COLUMNS = Call._fields

LATEST_OF = f"{CONVERSATIONS.select} WHERE key = {{}} ORDER BY number DESC LIMIT 1"
ENTRY = f"{DECISIONS.select} WHERE number = ?"
_WRITER = "SELECT decision FROM notes WHERE note = ?1 {} ORDER BY conversation DESC, decision DESC LIMIT 1"
_WRITER_OF = f"SELECT coalesce(({_WRITER.format('AND conversation = ?2')}), ({_WRITER.format('')}), 0)"
_TEACHING = f"""WITH RECURSIVE chain (number) AS (
        SELECT CAST(? AS BIGINT) UNION ALL SELECT (SELECT previous FROM decisions WHERE number = chain.number)
        FROM chain WHERE number > 0)
    {DECISIONS.select} WHERE number IN (SELECT number FROM chain) AND teaches = 1 ORDER BY number"""


def new_tag() -> str:
    return urandom(TAG_BYTES).hex()


class SqlStore:
    """Where it needs several results, it runs every statement before it looks at one. A server then takes one trip."""

    _run: Callable[..., Any]
    _salt: bytes

    def put_setup(self, setup: str) -> None:
        self._run("UPDATE scheduler SET setup = ?", (setup,))

    def add_period(self, number: int, ended: float, setup: str) -> None:
        self._run("INSERT INTO periods VALUES (?, ?, ?)", (number, ended, setup))

    def key_of(self, name: str) -> str:
        """Names and note ids may be a user's text, such as an address or a title."""
        return hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=12, salt=self._salt).hexdigest()

    def put_conversation(self, conversation: ConversationState) -> None:
        self._run(CONVERSATIONS.update, CONVERSATIONS.updated(conversation))

    def entries(self, numbers: Sequence[int]) -> list[Entry | None]:
        results = [self._run(ENTRY, (number,)) if number else None for number in numbers]
        return [Entry(*row) if result and (row := result.fetchone()) else None for result in results]

    def teaching(self, conversation: ConversationState) -> list[Entry]:
        return [Entry(*row) for row in self._run(_TEACHING, (conversation.latest,))]

    def put_entry(self, entry: Entry) -> None:
        self._run(DECISIONS.update, DECISIONS.updated(entry))

    def put_notes(self, notes: Sequence[str], writer: Entry) -> None:
        for note in notes:
            row = writer.number, self.key_of(note), writer.conversation
            self._run("INSERT INTO notes VALUES (?, ?, ?) ON CONFLICT DO NOTHING", row)

    def writers_of(self, notes: Sequence[str], conversation: int) -> list[int]:
        results = [self._run(_WRITER_OF, (self.key_of(note), conversation)) for note in notes]
        return [result.fetchone()[0] for result in results]

    def prune_entries(self, spared: Span, limit: int) -> int:
        oldest = "SELECT number, time, status FROM decisions ORDER BY number LIMIT ?"
        last = 0
        for number, time, status in self._run(oldest, (limit,)).fetchall():
            if status == WAITING or spared.holds(time):
                break
            last = number
        self._run("UPDATE scheduler SET pruned = ?1 WHERE pruned < ?1", (last,))
        self._run("DELETE FROM notes WHERE decision <= ?", (last,))
        return int(self._run(f"DELETE FROM decisions WHERE number <= ? AND status <> {WAITING}", (last,)).rowcount)

    def prune_conversations(self, spared: Span, idle: bool, after: int, limit: int) -> int | None:
        following = "SELECT number FROM conversations WHERE number > ? ORDER BY number LIMIT ?"
        last: int | None = self._run(f"SELECT max(number) FROM ({following}) AS next", (after, limit)).fetchone()[0]
        self._run(
            "DELETE FROM conversations WHERE number > ? AND number <= ? AND last NOT BETWEEN ? AND ? "
            "AND ended >= ? AND latest <= (SELECT pruned FROM scheduler)",
            (after, last, *spared, not idle),
        )
        return last
