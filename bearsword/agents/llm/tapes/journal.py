"""What a run read from its notes and wrote to them, kept on its tape so that a replay needs no store.

Writes must replay in order, like any event. Reads are only answers on offer until the next other event, so a program
may look at its notes more or less often than it did. If that changes a prompt, the prompt no longer matches.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from bearsword.agents.llm.tape_format import Event
from bearsword.agents.llm.tapes.tape import Tape, answer_of, result_of
from bearsword.memory.notes import Change
from bearsword.memory.store import NoteStore, Receipt
from bearsword.support.errors import UserError

_CHANGES = TypeAdapter(list[Change])


class TapeJournal:
    def __init__(self, store: NoteStore, tape: Tape, writer: str | None, on_passing: Callable[[Event], None]) -> None:
        """`writer` names the run in a shared store. `on_passing` gets replayed `embedding` and `notes` events."""
        self._store, self._tape, self._writer, self._on_passing = store, tape, writer, on_passing
        self._on_offer: defaultdict[bytes, deque[Event]] = defaultdict(deque)
        self._is_paused = False
        self._writes = 0
        self._knows_store = writer is None
        self.changes: list[Change] = []
        """The run's own, until someone empties the list."""

    def read(self, what: str, arguments: Sequence[object], fetch: Callable[[], Any]) -> Any:
        if self._is_paused:
            return fetch()
        self._gather()
        if self._on_offer and (recorded := self._on_offer[to_json([what, arguments])]):
            return result_of(recorded.popleft())
        self._check_store()
        with self.paused():
            answer = answer_of(fetch)
        if not self._tape.replaying:
            self._tape.log("read", what=what, arguments=arguments, answer=answer)
        return result_of(answer)

    def write(self, what: str, arguments: Sequence[object], change: Callable[[], list[Change]]) -> list[Change]:
        if self._is_paused:
            return change()
        changes = _CHANGES.validate_python(self.change(what, arguments, change))
        self.changes += changes
        return changes

    def change(self, what: str, arguments: Sequence[object], make: Callable[[], Any]) -> Any:
        if self._is_paused:
            return make()
        self.settle()
        asked = {"what": what, "arguments": list(arguments)}
        with self.paused():
            answer = self._tape.once("write", asked, lambda: answer_of(lambda: self._make_once(asked, make)))
        result = result_of(answer)
        self._writes += 1
        return result

    def settle(self) -> None:
        """Come to the tape's next other event. Where there is none, make sure that the run can go on."""
        self.drop_reads()
        self._check_store()

    def drop_reads(self) -> None:
        self._gather()
        self._on_offer.clear()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For work whose result goes on the tape as a whole, and which a replay therefore does not do."""
        before, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = before

    def _gather(self) -> None:
        while (event := self._tape.upcoming) and event["type"] in ("read", "embedding", "notes"):
            if event["type"] == "read":
                self._on_offer[to_json([event["what"], event["arguments"]])].append(event["answer"])
            else:
                self._on_passing(event)
            self._tape.skip()

    def _check_store(self) -> None:
        """A run goes on only in a store that has had the tape's writes. A kill can leave it one write ahead."""
        if self._knows_store or self._tape.replaying or self._tape.replay_only:
            return
        if self._store.receipt(str(self._writer)).number - self._writes not in (0, 1):
            raise another_store(self._store, self._tape)
        self._knows_store = True

    def _make_once(self, asked: Event, change: Callable[[], Any]) -> Any:
        writer, number = str(self._writer), self._writes + 1
        with self._store.transaction():
            last = self._store.receipt(writer)
            if last.number == number and last.record and (record := from_json(last.record))["asked"] == asked:
                return record["changes"]
            changes = change()
            self._store.save_receipt(writer, Receipt(number, to_json({"asked": asked, "changes": changes})))
            return changes


def another_store(store: NoteStore, tape: Tape) -> UserError:
    return UserError(
        f"{store.path or 'The note store'} does not hold what {tape.path} wrote: one of them was replaced or cut short."
        " Put it back to go on, or start a new tape. No note has been changed."
    )
