"""Lessons: notes that say what to do in general. These tools can change no other kind of note."""

from typing import Annotated

from bearsword.memory.notes import Note
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.tools import Charge, Tool, ToolError

KEYWORD = "lesson"
SHOWN = 5


def is_lesson(note: Note) -> bool:
    return KEYWORD in note.keywords and not note.read_only


class LessonTools:
    """Each public method but `tools` is a tool, and its docstring is what the model reads."""

    def __init__(self, store: NoteStore, search: Searcher) -> None:
        self._store, self._search = store, search

    def tools(self) -> list[Tool]:
        return [
            Tool.of(self.lesson_search, hidden=True, charge=Charge.READ),
            Tool.of(self.lesson_save, hidden=True, charge=Charge.WRITE),
        ]

    def lesson_search(self, text: str) -> str:
        """Read the saved lessons that are nearest in meaning to a text."""
        return "\n\n".join(map(str, self._nearest(text))) or "No lesson is saved yet."

    def lesson_save(
        self,
        title: str,
        text: str,
        replaces: Annotated[tuple[str, ...], "The ids of the saved lessons that this one takes in"] = (),
    ) -> str:
        """Save a general lesson, in place of any that it merges."""
        if not text.strip():
            raise ToolError("The lesson is empty. Say what to do, and when.")
        text = _tagged(text)
        old = list(map(self._lesson, replaces))
        old += [note for note in self._nearest(f"{title}\n{text}") if note.text == text]
        if not old:
            return f"Saved [{self._store.new(title, text).name}]."
        # The merged text is written first, so that a failure or a kill loses no lesson.
        kept, *merged = sorted({note.id for note in old})
        note = self._store.update(kept, text, title)
        names = [self._store.delete(number).name for number in merged]
        return f"Updated [{note.name}]." + (f" It takes the place of {', '.join(names)}." if names else "")

    def _nearest(self, text: str) -> list[Note]:
        return list(filter(is_lesson, (hit.note for hit in self._search.tagged(KEYWORD, text, SHOWN))))

    def _lesson(self, written: str) -> Note:
        if not is_lesson(note := self._store.get(written)):
            raise ToolError(f"{note.name} is not a lesson, so it cannot be replaced. Leave it out.")
        return note


def _tagged(text: str) -> str:
    text = text.strip()
    return text if is_lesson(Note(0, "", text, 0, 0)) else f"{text}\nkeyword: {KEYWORD}"
