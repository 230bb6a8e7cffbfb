"""The seam between the Scheduler and wherever its state is kept."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from bearsword.scheduling.live.records import Call, ConversationState, Entry, Period


class SchedulerStore(Protocol):
    """Used by one thread at a time, within a transaction. A record that was changed is handed back with `put_`."""

    token: str
    """The start of each decision's id."""

    def key_of(self, name: str) -> str:
        """What stands for a conversation's name."""

    def conversation(self, key: str) -> ConversationState | None:
        """The latest of that name."""

    def add_conversation(self, conversation: ConversationState) -> None:
        """Gives it a number that was never used."""

    def put_conversation(self, conversation: ConversationState) -> None: ...

    def entry(self, number: int) -> Entry | None: ...

    def add_entry(self, entry: Entry) -> None:
        """Gives it the next number."""

    def put_entry(self, entry: Entry) -> None: ...

    def decisions(self) -> int:
        """How many there have ever been."""

    def settled(self) -> int:
        """No decision up to this number still waits."""

    def put_settled(self, number: int) -> None: ...

    def put_notes(self, notes: Sequence[str], writer: Entry) -> None: ...

    def writer_of(self, note: str, conversation: int) -> int | None:
        """The decision that wrote it in that conversation or, failing that, in another."""

    def prune_entries(self, spared: Period, limit: int) -> int:
        """Delete the oldest of the settled decisions, up to the first that is spared. Return how many."""

    def prune_conversations(self, spared: Period, idle: bool, after: int, limit: int) -> int | None:
        """Of the next `limit`, delete those with no decisions left that ended or, with `idle`, just stopped.

        Return the last number that was looked at, or None once there are no more.
        """


class SharedStore(SchedulerStore, Protocol):
    """A store that outlives its process, and that others use at the same time."""

    def begin(self, writing: bool) -> None:
        """Start a transaction. It keeps out other threads and, if it is for `writing`, other processes."""

    def commit(self) -> None: ...

    def end(self, failure: BaseException | None) -> None:
        """Undo what was not committed, and let others in. A failure of the store is raised in words for a user."""

    def setup(self) -> str | None: ...

    def put_setup(self, setup: str) -> None: ...

    def calls_after(self, number: int) -> Iterable[tuple[int, Call]]:
        """With their numbers, which have no gaps."""

    def add_call(self, number: int, call: Call) -> None: ...

    def snapshots(self) -> tuple[int, list[str]]:
        """The learners as they were after the call of that number. (0, []) if there are none."""

    def put_snapshots(self, call: int, snapshots: Sequence[str]) -> None:
        """The calls up to the snapshots that these replace may then be deleted."""

    def close(self) -> None: ...
