"""A note store kept in step with a tape.

A store in a file outlives the run and may have other writers, so all that the run reads and writes goes on the tape,
and a replay leaves the file alone. A store in memory is built again by the replay, and only its searches are taped.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any
from uuid import uuid4

from bearsword.agents.llm.messages import Reply
from bearsword.agents.llm.tape_format import FORMAT, Event, vectors_in
from bearsword.agents.llm.tapes.journal import TapeJournal
from bearsword.agents.llm.tapes.tape import Tape, TapeMismatchError, reply_in
from bearsword.agents.llm.tapes.taped_search import TapedSearcher
from bearsword.memory.embedders import Embedder
from bearsword.memory.namespaces import DEFAULT_NAMESPACE
from bearsword.memory.notes import Note
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.watcher import Watcher
from bearsword.support.errors import UserError


class TapedNotes:
    def __init__(self, store: NoteStore, tape: Tape) -> None:
        self.store = NoteStore(store.path, namespace=store.namespace) if store.path and store.journal else store
        """A store has one journal, so a second taped agent gets another way into the same file."""
        self._tape = tape
        self._watcher: Watcher | None = None
        self._passed_changes: Event = {}
        self._open()

    def searcher(self, embed: Embedder, embedder_name: str, count: Callable[[Reply], None]) -> Searcher:
        """`count` is told what the searches that are replayed had used."""
        self._count = count
        self._searcher = Searcher(self.store, embed, embedder_name)
        return TapedSearcher(self.store, embed, embedder_name, self._search)

    def once(self, kind: str, asked: Event, answer: Callable[[], Event], *, precious: bool) -> Event:
        if kind == "embedding":
            return self._embed(asked, answer) if precious else answer()
        self.log_changes()
        with self._journal.paused():
            return self._tape.once(kind, asked, answer, precious=precious)

    def read(self, what: str, arguments: Sequence[object], fetch: Callable[[], Any]) -> Any:
        """A search whose result is taped, wherever the store is."""
        return self._journal.read(what, arguments, fetch)

    def log_changes(self) -> None:
        """Call this before every other event. It puts the store's changes on the tape, for its viewers."""
        changes = self._changes()
        self._journal.settle()
        self._log(changes)

    def close(self, *, finished: bool) -> None:
        try:
            if finished:
                self._log(self._changes())
        finally:
            if self.store.journal is self._journal:
                self.store.journal = None
            self._tape.close()

    def _open(self) -> None:
        store, tape = self.store, self._tape
        clock = None if store.path else store.clock

        def begin() -> Event:
            named = {} if store.namespace == DEFAULT_NAMESPACE else {"namespace": store.namespace}
            return {"format": FORMAT, "writer": store.path and uuid4().hex, "clock": clock, **named}

        start = tape.once("open", {}, begin, precious=store.path is not None)
        if not start["writer"] and start["clock"] != clock:
            raise TapeMismatchError(f"{tape.path} began with other notes, in memory. Give it a store as that one was.")
        self._check_namespace(start)
        self._journal = TapeJournal(store, tape, start["writer"], self._pass)
        if start["writer"]:
            store.journal, self._watcher = self._journal, None
        else:
            self._watch()

    def _check_namespace(self, start: Event) -> None:
        """A run that went on in another namespace would carry there all that it had read."""
        began_in, now_in = start.get("namespace", DEFAULT_NAMESPACE), self.store.namespace
        if self.store.path and began_in != now_in:
            raise UserError(f"{self._tape.path} is a run in another namespace than {now_in!r}. Start a new tape.")

    def _watch(self) -> None:
        self._watcher = Watcher(self.store)
        self._watcher.changes()

    def _changes(self) -> Event:
        """The notes written and deleted since the last call, if any."""
        if self._watcher:
            written, removed = self._watcher.changes()
            return _described(removed, written) if written or removed else {}
        changes, self._journal.changes = self._journal.changes, []
        first = {change.note.id: change.before for change in reversed(changes)}
        last = {change.note.id: change.after for change in changes}
        return _described(filter(None, first.values()), filter(None, last.values()))

    def _log(self, changes: Event) -> None:
        self._journal.drop_reads()
        passed, self._passed_changes = self._passed_changes, {}
        if changes and not self._tape.replaying and passed != {"type": "notes", **changes}:
            self._tape.log("notes", **changes)

    def _search(self, method: str, *arguments: object) -> Any:
        return self._journal.read(method, arguments, lambda: getattr(self._searcher, method)(*arguments))

    def _embed(self, asked: Event, answer: Callable[[], Event]) -> Event:
        """Tape an embedding that is paid for. A file keeps its own vectors, so then the tape needs only the bill."""
        self._journal.settle()
        if self._watcher:
            return self._tape.once("embedding", asked, answer)
        given: Event = {}

        def bill() -> Event:
            given.update(answer())
            return {key: value for key, value in given.items() if key != "vectors"}

        self._tape.once("embedding", {}, bill)
        return given

    def _pass(self, event: Event) -> None:
        if event["type"] == "notes":
            self._passed_changes = event
        if reply := reply_in(event):
            self._count(reply)
        if texts := event.get("texts"):
            self._searcher.remember(texts, vectors_in(event["answer"], len(texts)))


def _described(old: Iterable[Note], new: Iterable[Note]) -> Event:
    before = {note.id: note.text for note in old}
    written = [_change_to(before.pop(note.id, ""), note) for note in new]
    return {"written": written, "deleted": list(before)} if written or before else {}


def _change_to(old_text: str, note: Note) -> Event:
    kept = len(old_text) if note.text.startswith(old_text) else 0
    return {"id": note.id, "title": note.title, "kept": kept, "added": note.text[kept:]}
