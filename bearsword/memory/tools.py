"""The tools through which a model reads and writes notes."""

from collections import deque
from collections.abc import Iterable
from random import Random
from typing import Annotated

from pydantic import Field

from bearsword.memory.notes import Note
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.tools import Charge, Tool

NoteId = Annotated[str, "Such as memory:1002"]
Count = Annotated[int, Field(ge=1, le=50)]

READS = ("memory_read", "memory_words_search", "memory_semantic_search")
"""The tools that can end a forced read."""
WRITES = ("memory_new", "memory_update_string", "memory_append_string")
"""The tools that can end a forced write."""


class MemoryTools:
    """Each public method but `tools` is a tool, and its docstring is what the model reads."""

    def __init__(self, store: NoteStore, search: Searcher, rng: Random) -> None:
        self._store = store
        self._search = search
        self._rng = rng
        self.last_read: deque[int] = deque(maxlen=10)

    def tools(self, *, hidden: bool = False) -> list[Tool]:
        names = {
            Charge.READ: (*READS, "memory_list_recent", "memory_list_random", "imagine_keywords"),
            Charge.WRITE: (*WRITES, "memory_delete"),
        }
        return [
            Tool.of(getattr(self, name), hidden=hidden, charge=charge) for charge in names for name in names[charge]
        ]

    def memory_read(self, memory_id: NoteId) -> Note:
        """Read one note."""
        note = self._store.read(memory_id)
        self.last_read.append(note.id)
        return note

    def memory_words_search(self, query: Annotated[str, 'Such as: bear AND (sword OR "dead end")']) -> str:
        """Find the newest notes that hold these words."""
        return lines_of(self._search.words(query))

    def memory_semantic_search(self, query: str) -> str:
        """Find the notes nearest in meaning to a phrase."""
        return lines_of(self._search.semantic(query))

    def memory_list_recent(self, count: Count = 10) -> str:
        """List the titles of the notes changed last."""
        return lines_of(note.heading for note in self._store.recent(count))

    def memory_list_random(self, count: Count = 5) -> str:
        """List the titles of some notes at random."""
        return lines_of(note.heading for note in self._store.sample(count, self._rng))

    def imagine_keywords(self, thought: str) -> str:
        """Score the keywords that tag your notes against a thought."""
        return lines_of(f"{keyword} ({score:.2f})" for keyword, score in self._search.keywords(thought))

    def memory_new(self, title: str, text: str) -> str:
        """Save a new note. In its text, [memory:N] links a note and a line "keyword: x" tags it."""
        return f"Saved [{self._store.new(title, text).name}]."

    def memory_update_string(self, memory_id: NoteId, text: str, title: str = "") -> str:
        """Replace a note's text, and its title if you give one."""
        return f"Updated [{self._store.update(memory_id, text, title).name}]."

    def memory_append_string(self, memory_id: NoteId, text: str) -> str:
        """Add lines to the end of a note."""
        return f"Appended to [{self._store.append(memory_id, text).name}]."

    def memory_delete(self, memory_id: NoteId) -> str:
        """Delete a note."""
        return f"Deleted {self._store.delete(memory_id).name}."


def lines_of(items: Iterable[object]) -> str:
    return "\n".join(map(str, items)) or "Nothing found."
