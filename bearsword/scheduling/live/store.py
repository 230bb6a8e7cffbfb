"""The seam between the Scheduler and wherever its state is kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Protocol

from bearsword.scheduling.live.changes import KeepsSetup
from bearsword.scheduling.live.records import WAITING, Call, ConversationState, Entry, Span, still_waits


class SchedulerStore(Protocol):
    """Used by one thread at a time, within a transaction. A record that was changed is handed back with `put_`."""

    token: str
    """The start of each decision's id."""

    def key_of(self, name: str) -> str:
        """What stands for a conversation's name."""

    def conversation(self, key: str) -> ConversationState | None:
        """The latest of that name."""

    def add_conversation(self, conversation: ConversationState) -> None:
        """Gives it a number that was never used, and that of the next decision as its `first`."""

    def put_conversation(self, conversation: ConversationState) -> None: ...

    def entry(self, number: int) -> Entry | None: ...

    def entries(self, numbers: Sequence[int]) -> list[Entry | None]:
        """Only to be read."""

    def teaching(self, conversation: ConversationState) -> list[Entry]:
        """Its decisions whose learner still wants a reward, oldest first."""

    def add_entry(self, entry: Entry) -> None:
        """Gives it the next number, and any tag."""

    def put_entry(self, entry: Entry) -> None: ...

    def may_have_dropped(self, number: int, held: Entry | None) -> bool:
        """Whether a decision of this number may have been made, and be gone. `held` has that number now."""

    def overdue(self, now: float, wait: float, limit: int) -> tuple[list[Entry], float]:
        """Some decisions whose wait is over, for the caller to settle, and when to ask again."""

    def put_notes(self, notes: Sequence[str], writer: Entry) -> None: ...

    def writers_of(self, notes: Sequence[str], conversation: int) -> list[int]:
        """The decision that wrote each in that conversation or, failing that, in another. 0 for none."""

    def prune_entries(self, spared: Span, limit: int) -> int:
        """Delete the oldest of the settled decisions, up to the first that is spared. Return how many."""

    def prune_conversations(self, spared: Span, idle: bool, after: int, limit: int) -> int | None:
        """Of the next `limit`, delete those with no decisions left that ended or, with `idle`, just stopped.

        Return the last number that was looked at, or None once there are no more.
        """


class SharedStore(SchedulerStore, KeepsSetup, Protocol):
    """A store that outlives its process, and whose processes take turns."""

    def begin(self, writing: bool) -> None:
        """Start a transaction. It keeps out other threads and, if it is for `writing`, other processes."""

    def commit(self) -> None: ...

    def end(self, failure: BaseException | None) -> None:
        """Undo what was not committed, and let others in. A failure of the store is raised in words for a user."""

    def calls_after(self, number: int) -> Iterable[tuple[int, Call]]:
        """With their numbers, which have no gaps."""

    def add_call(self, number: int, call: Call) -> None: ...

    def snapshots(self) -> tuple[int, list[str]]:
        """The learners as they were after the call of that number. (0, []) if there are none."""

    def put_snapshots(self, call: int, snapshots: Sequence[str]) -> None:
        """The calls up to the snapshots that these replace may then be deleted."""

    def close(self) -> None: ...


class NumberedInOrder(ABC):
    """For a store whose decisions' numbers have no gaps, and are in the order of their times."""

    @abstractmethod
    def entry(self, number: int) -> Entry | None: ...

    @abstractmethod
    def decisions(self) -> int:
        """How many there have ever been."""

    @abstractmethod
    def settled(self) -> int:
        """No decision up to this number still waits."""

    @abstractmethod
    def put_settled(self, number: int) -> None: ...

    def may_have_dropped(self, number: int, held: Entry | None) -> bool:
        return held is None and number <= self.decisions()

    def overdue(self, now: float, wait: float, limit: int) -> tuple[list[Entry], float]:
        entries, due = [], 0.0
        first = settled = self.settled()
        while settled < first + limit:
            entry = self.entry(settled + 1)
            if entry is None or (entry.status == WAITING and still_waits(entry.time, now, wait)):
                due = (entry.time if entry else now) + wait
                break
            if entry.status == WAITING:
                entries.append(entry)
            settled += 1
        if settled > first:
            self.put_settled(settled)
        return entries, due
