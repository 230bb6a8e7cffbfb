"""One writer's changes to a store, kept so that a reset can take back those and no others."""

from bearsword.memory.notes import Change
from bearsword.memory.store import NoteStore


class Episode:
    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self._start = None if store.is_shared else store.snapshot()
        self._count = 0
        self._net: dict[int, Change] = {}

    def add(self, change: Change) -> None:
        """Count a change as the episode's own."""
        self._count += 1
        earlier = self._net.pop(change.note.id, None)
        # Where someone else wrote in between, a reset goes back only as far as their version.
        net = Change(earlier.before, change.after) if earlier and earlier.led_to(change.before) else change
        if any(net):
            self._net[change.note.id] = net

    def take_back(self) -> None:
        store, start = self._store, self._start
        if start and not store.is_shared and store.clock == start["clock"] + self._count:
            store.restore(start)  # Nobody else has written, so every episode can begin alike, down to its ids.
        else:
            store.undo(list(self._net.values()))
