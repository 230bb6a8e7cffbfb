"""A note, its limits, and the ids, links and keywords that are written in text."""

import re
import unicodedata
from typing import NamedTuple

from bearsword.tools import ToolError

MAX_TITLE = 200
MAX_TEXT = 20_000
MAX_NOTES = 100_000

FIRST_ID = 1000
READ_ONLY_IDS = range(9000, 10_000)
MAP_NOTE = 9999
SEARCH_HELP_NOTE = 9998
WRITE_HELP_NOTE = 9997
KEYWORD_RECIPE_NOTE = 9994

LINK = re.compile(r"\[memory:(\d{1,9})\]")
_ID = re.compile(r"""[\s"'\[]*(?:memory\s*:\s*)?(\d{1,9})(?![\w.])""")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_KEYWORD = re.compile(r"^[ \t]*keyword[:：](.+)$|\[keyword[:：]([^\[\]\n]+)\]", re.IGNORECASE | re.MULTILINE)


class Note(NamedTuple):
    """A piece of text in a store."""

    id: int
    title: str
    text: str
    modified: int
    """A logical time: the number of changes that the store had seen. Wall-clock time would spoil replays."""
    accesses: int

    @property
    def name(self) -> str:
        return f"memory:{self.id}"

    @property
    def heading(self) -> str:
        return f"[{self.name}] {self.title}"

    @property
    def read_only(self) -> bool:
        return self.id in READ_ONLY_IDS

    @property
    def links(self) -> list[int]:
        return list(dict.fromkeys(map(int, LINK.findall(self.text))))

    @property
    def keywords(self) -> list[str]:
        found = (fold(line or tag).strip() for line, tag in _KEYWORD.findall(self.text))
        return list(dict.fromkeys(filter(None, found)))

    def __str__(self) -> str:
        return f"{self.heading}\n{self.text}"


class Change(NamedTuple):
    """A note as it was and as it became. None stands for no note."""

    before: Note | None
    after: Note | None

    @property
    def note(self) -> Note:
        """Its latest version."""
        note = self.after or self.before
        assert note
        return note

    def led_to(self, note: Note | None) -> bool:
        """Whether `note` is as this change left it."""
        return (self.after and self.after.modified) == (note and note.modified)


def fold(text: str) -> str:
    """Drop differences of case and of width."""
    return unicodedata.normalize("NFKC", text).casefold()


def note_id(written: int | str) -> int:
    """Read an id in any of the ways that models write one.

    >>> {note_id(form) for form in (1002, "1002", "memory:1002", "[memory:1002] The title")}
    {1002}
    """
    if type(written) is int and 0 <= written < 10**9:
        return written
    if match := _ID.match(fold(str(written))):
        return int(match[1])
    raise ToolError(f"{str(written)[:40]!r} is not a note's id. Write it like memory:1002.")


def checked(note: Note) -> Note:
    if len(note.title) > MAX_TITLE:
        raise ToolError(f"A title holds {MAX_TITLE} characters at most, but got {len(note.title):,}. Shorten it.")
    if len(note.text) > MAX_TEXT:
        raise ToolError(f"A note holds {MAX_TEXT:,} characters at most, but got {len(note.text):,}. Split it in two.")
    if _HALF_A_CHARACTER.search(note.title + note.text):
        raise ToolError("The note holds a broken character, which is not UTF-8 text. Write it again.")
    return note._replace(title=" ".join(note.title.split()))
