"""One call's share of a transaction, which may be the whole of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from bearsword.scheduling.live.records import ConversationState, Entry
from bearsword.support.postgres.connection import Statement
from bearsword.support.postgres.database import Database
from bearsword.support.postgres.session import Result


@dataclass(slots=True)
class Held:
    """What a transaction has locked and read, so that no later call within it need read that again."""

    conversations: dict[str, ConversationState | None] = field(default_factory=dict)
    entries: dict[int, Entry | None] = field(default_factory=dict)
    number: int = 0
    """Reserved for the one decision that it may make."""


class Unit:
    """It holds back its writes, so that a call which fails or is abandoned leaves none in a shared transaction.

    Its thread holds `lock`, the one on this process's learners, except while it waits for the server.
    """

    def __init__(self, database: Database, lock: Lock) -> None:
        shared = database.shared_session()
        self.session, self._is_shared = shared or database.session(urgent=True), shared is not None
        self._lock, self._queue = lock, list[Statement]()
        # Taken away until this call has succeeded, as one that fails may have changed the records.
        self.held: Held = self.session.kept.pop(Held, None) or Held()
        self.has_logged = False

    def run(self, sql: str, arguments: Sequence[Any] = ()) -> Result:
        if foreseen := self.session.take_foreseen(sql, arguments):
            return foreseen
        self._queue.append(statement := Statement(sql, arguments))
        return Result(self.send, statement)

    def send(self) -> None:
        self._lock.release()
        try:
            self._hand_over()
            self.session.send()
        finally:
            self._lock.acquire()

    def finish(self, *, commit: bool) -> None:
        """Without the lock."""
        try:
            if commit:
                self._hand_over()
                self.session.kept[Held] = self.held
            if commit and not self._is_shared:
                self.session.send(commit=True)
        finally:
            if not self._is_shared:
                self.session.close()

    def _hand_over(self) -> None:
        queued, self._queue = self._queue, []
        self.session.add(queued)
