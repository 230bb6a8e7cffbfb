"""The tools through which a model reaches its team. Their results are never mixed with those of its own notes."""

from functools import cached_property
from typing import Annotated

from pydantic import Field

from bearsword.memory.notes import Note
from bearsword.memory.search import Searcher
from bearsword.teams.seat import Seat
from bearsword.tools import Charge, Tool, ToolError

MAX_JOB = 20_000

Number = Annotated[int, Field(ge=0, le=10**15), "The number in [shared:N]"]
JobText = Annotated[str, Field(min_length=1, max_length=MAX_JOB)]


class SharingTools:
    """Each public method but `readers` and `writers` is a tool, and its docstring is what the model reads."""

    def __init__(self, seat: Seat) -> None:
        self._seat = seat

    def readers(self) -> list[Tool]:
        return [Tool.of(tool, charge=Charge.READ) for tool in (self.shared_search, self.shared_read)]

    def writers(self, *, offered: bool) -> list[Tool]:
        """A model can put anything that it knows in these. Unless they are `offered`, only a step can ask for one."""
        posting = f"{self.post_job.__doc__} Members and roles: {', '.join(self._seat.addresses)}."
        writes = (self.shared_new, self.shared_append, self.share_note)
        return [
            *(Tool.of(tool, hidden=not offered, charge=Charge.WRITE) for tool in writes),
            Tool.of(self.post_job, description=posting, hidden=not offered),
        ]

    def shared_search(self, query: str) -> str:
        """Find the notes of the team's shared store that best match some words."""

        def search() -> str:
            hits = (hit for hit in self._search.ranked(query) if not hit.note.read_only)
            return "\n".join(f"{_heading(hit.note)}: {hit.snippet}" for hit in hits) or "Nothing found."

        return str(self._seat.agent.once("shared_search", {"query": query}, search))

    def shared_read(self, number: Number) -> str:
        """Read a note of the team's shared store."""

        def read() -> str:
            note = self._note(number)
            return f"{_heading(note)}\n{note.text}"

        return str(self._seat.agent.once("shared_read", {"number": number}, read))

    def shared_new(self, title: str, text: str) -> str:
        """Save a note that the whole team can read."""
        seat = self._seat
        number = seat.change_shared(
            "shared_new", {"title": title, "text": text}, lambda: seat.shared.new(title, text).id
        )
        return f"Saved [shared:{number}]."

    def shared_append(self, number: Number, text: str) -> str:
        """Add lines to the end of a shared note."""
        seat, asked = self._seat, {"number": number, "text": text}
        seat.change_shared("shared_append", asked, lambda: seat.shared.append(self._note(number).id, text).id)
        return f"Appended to [shared:{number}]."

    def share_note(self, memory_id: Annotated[str, "Such as memory:1002"]) -> str:
        """Copy one of your own notes to the team's shared store."""
        note = self._seat.agent.store.get(memory_id)
        return self.shared_new(note.title, note.text)

    def post_job(self, text: JobText, to: Annotated[str, "A member or a role. Leave it out for anyone"] = "") -> str:
        """Put a job on the team's queue. Whoever takes it sees only this text and the shared store."""
        return f"Posted job {self._seat.post(text, to)}."

    @cached_property
    def _search(self) -> Searcher:
        return Searcher(self._seat.shared)

    def _note(self, number: int) -> Note:
        if number not in self._seat.shared:
            raise ToolError(f"There is no note shared:{number}. shared_search finds their numbers.")
        return self._seat.shared.get(number)


def _heading(note: Note) -> str:
    return f"[shared:{note.id}] {note.title}"
