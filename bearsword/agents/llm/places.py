"""Where in the maze each note was made, and so which notes matter here."""

import numpy as np

from bearsword.agents.scripted.notes import NEVER, NOTE, choose_note
from bearsword.kernels import Array, entry
from bearsword.memory.notes import MAP_NOTE, Note
from bearsword.memory.store import NoteStore
from bearsword.memory.watcher import Watcher

NEWEST = 64


class Places:
    def __init__(self, store: NoteStore) -> None:
        """Notes that are in the store by now, the map aside, are about no place."""
        self._watcher = Watcher(store)
        self._general = [note.id for note in self._watcher.changes().written if not note.read_only][-NEWEST:]
        self._made_at: dict[int, tuple[int, int]] = {}
        self._has_map = MAP_NOTE in self._watcher.notes
        self._known = set(self._watcher.notes)

    def __len__(self) -> int:
        return len(self._made_at) + self._has_map

    def update(self, position: tuple[int, int]) -> None:
        """Count every note that is new since the last call as made at `position`."""
        written, removed = self._watcher.changes()
        for note in written:
            if note.id not in self._known and not note.read_only:
                self._known.add(note.id)
                self._made_at[note.id] = position
        for note in removed:
            if note.id not in self._watcher.notes:
                self._made_at.pop(note.id, None)

    def best(self, position: tuple[int, int], note_size: int, shown: set[tuple[int, int]], count: int) -> list[Note]:
        """Notes in the order in which the scripted agent would read them. The newest is always among them."""
        self.update(position)
        notes = self._watcher.notes
        ids = [MAP_NOTE] * self._has_map + list(self._made_at)[-NEWEST:]
        read_at = [0 if (number, notes[number].modified) in shown else NEVER for number in ids]
        places = [self._made_at.get(number, position) for number in ids]
        table = np.array([(*p, n == MAP_NOTE, r) for n, p, r in zip(ids, places, read_at, strict=True)], NOTE)
        order = np.zeros(min(count - 1, len(ids)), np.int64)
        _rank(table, *position, note_size, order, np.zeros(1, np.uint64))
        ranked = dict.fromkeys([*(ids[index] for index in order.tolist()), *ids[-1:], *self._general[::-1][:count]])
        return [notes[number] for number in ranked if number in notes][:count]


@entry
def _rank(table: Array, x: int, y: int, note_size: int, order: Array, stream: Array) -> None:
    for place in range(len(order)):
        order[place] = choose_note(table, len(table), x, y, note_size, 0, 0.0, stream)
        table[order[place]].read_at = 0
