"""What a tape of format 1 needs in order to replay.

It starts with a copy of the whole store, and holds no search results. So its run is played again on that copy, in
memory, with the searches that it was made with.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, Self

from bearsword.agents.llm.messages import Reply
from bearsword.agents.llm.tape_format import Event
from bearsword.agents.llm.tapes.journal import TapeJournal, another_store
from bearsword.agents.llm.tapes.tape import Tape
from bearsword.agents.llm.tapes.taped_notes import TapedNotes
from bearsword.memory.embedders import Embedder
from bearsword.memory.notes import Change, Note, fold
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.vectors import Key, Near, VectorTable
from bearsword.memory.words import Query, Term, is_short, tidy, whole_word

_TOKEN = re.compile(r'\(-?\d+, *-?\d+\)|"[^"]*"|[()]|[^\s()"]+')


def notes_on(tape: Tape, store: NoteStore) -> TapedNotes:
    return (_Format1Notes if tape.upcoming and tape.upcoming["type"] == "store" else TapedNotes)(store, tape)


class _LiteralQuery(Query):
    """Punctuation and accents must match."""

    @staticmethod
    def form(text: str) -> str:
        return tidy(fold(text).replace("’", "'"))

    @classmethod
    def readings(cls, text: str) -> Iterator[Self]:
        yield cls(text)

    def _split(self, text: str) -> list[str]:
        return _TOKEN.findall(text.replace("（", "(").replace("）", ")"))

    def _read(self, written: str) -> Term:
        pattern = whole_word(written) if is_short(written) else re.escape(written)
        return Term(written.split(), re.compile(pattern))


class _FirstSearcher(Searcher):
    """A note has one vector, of its start. Ties stay in the order of the table's rows."""

    _query = _LiteralQuery

    def spread(self, ids: Iterable[int] | None = None) -> float:
        """The order in which the notes are added up shows in a reward's last digit."""
        return super().spread(self._watcher.notes if ids is None else ids)

    def _passages(self, text: str) -> list[str]:
        return [text]

    def _spelled(self, text: str) -> str:
        return text

    def _nearest(self, table: VectorTable[Key], query: str, count: int, tie: Callable[[Key], Any]) -> list[Near[Key]]:
        return super()._nearest(table, query, count, lambda key: 0)


class _Format1Notes(TapedNotes):
    """Keeps the store on the tape's copy. Where the events of format 1 end, the run goes on in today's format."""

    def _open(self) -> None:
        self._check_namespace({})
        self._start, self._on_copy = self._tape.once("store", {}, dict), True
        self._history: list[Change] = []
        self._journal = TapeJournal(self.store, self._tape, None, self._pass)
        self.store.use_file(False)
        self.store.restore(self._start)
        self.store.listeners.append(self._history.append)
        self._watch()

    def searcher(self, embed: Embedder, embedder_name: str, count: Callable[[Reply], None]) -> Searcher:
        self._first_searcher = _FirstSearcher(self.store, embed, embedder_name)
        return super().searcher(embed, embedder_name, count)

    def once(self, kind: str, asked: Event, answer: Callable[[], Event], *, precious: bool) -> Event:
        if self._on_copy and kind == "embedding":
            self._log(self._changes())
            return self._tape.once(kind, asked, answer, precious=precious)
        return super().once(kind, asked, answer, precious=precious)

    def read(self, what: str, arguments: Sequence[object], fetch: Callable[[], Any]) -> Any:
        return fetch() if self._on_copy else super().read(what, arguments, fetch)

    def log_changes(self) -> None:
        changes = self._changes()
        self._go_on()
        if not self._on_copy:
            self._journal.settle()
        self._log(changes)

    def close(self, *, finished: bool) -> None:
        try:
            if finished:
                if changes := self._changes():
                    self._go_on()
                self._log(changes)
        finally:
            self._leave_copy()
            super().close(finished=False)

    def _log(self, changes: Event) -> None:
        if not self._on_copy:
            super()._log(changes)
        elif changes:
            self._tape.log("notes", **changes)

    def _search(self, method: str, *arguments: object) -> Any:
        if self._on_copy:
            return getattr(self._first_searcher, method)(*arguments)
        return super()._search(method, *arguments)

    def _go_on(self) -> None:
        tape = self._tape
        has_ended = not tape.replaying and not tape.replay_only
        if self._on_copy and (has_ended or (tape.upcoming or {}).get("type") == "open"):
            if has_ended and not self._bring_file_along():
                raise another_store(self.store, tape)
            super()._open()
            self._leave_copy()

    def _leave_copy(self) -> None:
        if self._on_copy:
            self._on_copy = False
            self.store.listeners.remove(self._history.append)
            self.store.use_file(True)

    def _bring_file_along(self) -> bool:
        """Make the file hold the run's notes. False, changing nothing, where that could cost someone else theirs."""
        if self.store.path is None:
            return True
        with closing(NoteStore(self.store.path, namespace=self.store.namespace)) as file, file.transaction():
            theirs, ours = _contents(file), _contents(self.store)
            if theirs != ours and theirs == self._as_of(file.clock):
                file.restore(self.store.snapshot())
                return True
            # Others may have added notes since, and added to notes.
            return all(theirs.get(number, "").startswith(text) for number, text in ours.items())

    def _as_of(self, clock: int) -> dict[int, str] | None:
        """What the run had left in the store at that time, if it was running then."""
        changes = clock - self._start["clock"]
        if changes not in range(len(self._history) + 1):
            return None
        notes: dict[int, Note | None] = {row[0]: Note(*row) for row in self._start["notes"]}
        notes |= {change.note.id: change.after for change in self._history[:changes]}
        return _contents(filter(None, notes.values()))


def _contents(notes: Iterable[Note]) -> dict[int, str]:
    return {note.id: str(note) for note in notes}
