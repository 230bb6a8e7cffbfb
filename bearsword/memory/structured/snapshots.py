"""Notes that hold pictures. A line `[picture 2]` in a note's text stands for its second picture."""

import re
from collections.abc import Callable
from dataclasses import replace

from bearsword.memory.notes import Note
from bearsword.memory.store import NoteStore, Read
from bearsword.memory.structured.pictures import Picture, Source, picture_of
from bearsword.memory.tools import NoteId
from bearsword.tools import Charge, Tool, ToolError

SHOWN = 4
"""A read shows a note's last pictures, up to this many. Each is paid for in every call while it is in the context."""

Camera = Callable[[], Source]

_MARK = re.compile(r"\[picture (\d{1,9})\]")


class Illustrated(Note):
    """A note as a model reads it, with its pictures."""

    pictures: list[dict[str, str]]
    """Each has a `label`, and its data as a `url`."""


class Snapshots:
    def __init__(self, store: NoteStore, *, read: Read | None = None) -> None:
        """An agent gives `read`, so that a replay shows the same bytes, whichever Pillow is installed."""
        self._store = store
        self._read = read or store.query

    def new(self, title: str, text: str, source: Source) -> Note:
        picture = picture_of(source)
        note = self._store.new(title, _marked(text, 1))
        self._keep(note.id, picture)
        return note

    def append(self, written: int | str, text: str, source: Source) -> Note:
        picture, note = picture_of(source), self._store.get(written)
        number = self._keep(note.id, picture)
        try:
            return self._store.append(note.id, _marked(text, number))
        except ToolError:
            delete = "DELETE FROM pictures WHERE namespace = ? AND note = ? AND number = ?"
            where = self._store.namespace, note.id, number
            self._store.change("picture_drop", where[1:], lambda: self._store.db.execute(delete, where).rowcount)
            raise

    def pictures(self, written: int | str) -> dict[int, Picture]:
        """Those that the note's text still marks, by their numbers."""
        note = self._store.get(written)
        return self._fetch(note.id, _marks(note))

    def illustrated(self, note: Note) -> Note:
        if not (numbers := _marks(note)[-SHOWN:]):
            return note

        def fetch() -> list[dict[str, str]]:
            found = self._fetch(note.id, numbers).items()
            return [{"label": f"[{note.name}] [picture {number}]", "url": picture.url} for number, picture in found]

        shown = Illustrated(*note)
        shown.pictures = self._read("pictures", [note.id, numbers], fetch)
        return shown

    def showing(self, read: Tool) -> Tool:
        """`memory_read`, made to bring a note's pictures."""
        return replace(read, function=lambda memory_id: self.illustrated(read.function(memory_id)))

    def _fetch(self, note: int, numbers: list[int]) -> dict[int, Picture]:
        query = "SELECT media_type, data FROM pictures WHERE namespace = ? AND note = ? AND number = ?"
        rows = {number: self._store.db.execute(query, (self._store.namespace, note, number)) for number in numbers}
        return {number: Picture(*row) for number, found in rows.items() for row in found}

    def _keep(self, note: int, picture: Picture) -> int:
        def insert() -> int:
            db, where = self._store.db, (self._store.namespace, note)
            (last,) = db.execute("SELECT max(number) FROM pictures WHERE namespace = ? AND note = ?", where).fetchone()
            number: int = (last or 0) + 1
            db.execute("INSERT INTO pictures VALUES (?, ?, ?, ?, ?)", (*where, number, *picture))
            return number

        return int(self._store.change("picture_add", [note], insert))


class SnapshotTools:
    """The model never names a file: the host's `camera` gives each picture."""

    def __init__(self, snapshots: Snapshots, camera: Camera) -> None:
        self._snapshots, self._camera = snapshots, camera

    def tools(self, *, hidden: bool = False) -> list[Tool]:
        methods = (self.memory_snapshot_and_new, self.memory_snapshot_and_append)
        return [Tool.of(method, hidden=hidden, charge=Charge.WRITE) for method in methods]

    def memory_snapshot_and_new(self, title: str, text: str) -> str:
        """Save a new note with a picture of how things stand now. Searches find it by its title and text."""
        return f"Saved [{self._snapshots.new(title, text, self._camera()).name}]."

    def memory_snapshot_and_append(self, memory_id: NoteId, text: str) -> str:
        """Add lines to the end of a note, with a picture of how things stand now."""
        return f"Appended to [{self._snapshots.append(memory_id, text, self._camera()).name}]."


def _marked(text: str, number: int) -> str:
    return f"{text}\n[picture {number}]" if text else f"[picture {number}]"


def _marks(note: Note) -> list[int]:
    return list(dict.fromkeys(map(int, _MARK.findall(note.text))))
