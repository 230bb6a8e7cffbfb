"""Where in the maze each note was made, and so which notes matter here."""

import numpy as np

from bearsword.memory.notes import MAP_NOTE, Change, Note
from bearsword.memory.store import NoteStore
from bearsword.support.kernels import Array, entry
from bearsword.tasks.maze.scripted.notes import NEVER, NOTE, choose_note

NEWEST = 64


class Places:
    def __init__(self, store: NoteStore) -> None:
        """Notes that are in the store by now, the map aside, are about no place."""
        self._notes = {note.id: note for note in store.recent(NEWEST) if not note.read_only}
        self._general = list(self._notes)
        self._made_at: dict[int, tuple[int, int, bool, int]] = {}
        """The fields of each one's `NOTE`."""
        self._unplaced: dict[int, int] = {}
        """When each new note last changed."""
        self._has_map = MAP_NOTE in store
        if self._has_map:
            self._notes[MAP_NOTE] = store.get(MAP_NOTE)

    def __len__(self) -> int:
        return len(self._made_at) + self._has_map

    def add(self, change: Change) -> None:
        note = change.note
        if note.read_only and not (change.after and note.id in self._notes):
            return
        if change.after is None:
            for known in (self._notes, self._made_at, self._unplaced):
                known.pop(note.id, None)
            return
        self._notes[note.id] = note
        if change.before is None or note.id in self._unplaced:
            self._unplaced[note.id] = note.modified

    def update(self, position: tuple[int, int]) -> None:
        """Count every note that is new since the last call as made at `position`."""
        for number in sorted(self._unplaced, key=self._unplaced.__getitem__):
            self._made_at[number] = (*position, False, NEVER)
        self._unplaced.clear()

    def generalise(self) -> None:
        """Count every note that is new since the last `update` as about no place."""
        self._general[:0] = self._unplaced
        self._unplaced.clear()

    def best(self, position: tuple[int, int], note_size: int, shown: set[tuple[int, int]], count: int) -> list[Note]:
        """Notes by nearness and recency, those that were read last. The newest is always among them."""
        self.update(position)
        notes = self._notes
        newest = list(self._made_at)[-NEWEST:]
        ids, rows = [MAP_NOTE] * self._has_map + newest, [(*position, True, NEVER)] * self._has_map
        table = np.array([*rows, *map(self._made_at.__getitem__, newest)], NOTE)
        read_at = table["read_at"]
        for number, modified in shown:
            if number in ids and notes[number].modified == modified:
                read_at[ids.index(number)] = 0
        order = np.zeros(min(count - 1, len(ids)), np.int64)
        _rank(table, *position, note_size, order, np.zeros(1, np.uint64))
        ranked = dict.fromkeys([*(ids[index] for index in order.tolist()), *ids[-1:], *self._general[:count]])
        return [notes[number] for number in ranked if number in notes][:count]


@entry
def _rank(table: Array, x: int, y: int, note_size: int, order: Array, stream: Array) -> None:
    for place in range(len(order)):
        order[place] = choose_note(table, len(table), x, y, note_size, 0, 0.0, stream)
        table[order[place]].read_at = 0
