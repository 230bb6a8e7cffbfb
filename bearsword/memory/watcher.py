"""Follow a store's changes at a cost that grows with the changes, not with the store."""

from typing import NamedTuple

from bearsword.memory.notes import Note
from bearsword.memory.store import NoteStore


class Changes(NamedTuple):
    written: list[Note]
    removed: list[Note]
    """Deleted notes, and the old versions of rewritten ones."""


class Watcher:
    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self._generation = store.generation
        self._clock = 0
        self.notes: dict[int, Note] = {}
        """The notes as of the last call to `changes`. Their access counts are not kept up."""

    def changes(self) -> Changes:
        store, clock = self._store, self._store.clock
        replaced = store.generation != self._generation
        if clock == self._clock and not replaced:
            return Changes([], [])
        fresh = (note._replace(accesses=0) for note in store.changed_since(0 if replaced else self._clock))
        written = [note for note in fresh if self.notes.get(note.id) != note]
        removed = [self.notes[note.id] for note in written if note.id in self.notes]
        self.notes.update((note.id, note) for note in written)
        if len(self.notes) != len(store):
            removed += [self.notes.pop(number) for number in sorted(self.notes.keys() - store.ids())]
        self._generation, self._clock = store.generation, clock
        return Changes(written, removed)
