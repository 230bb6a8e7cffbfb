"""The report in the making, and the tools under /thesis that change it. No tool destroys a draft."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from bearsword.tasks.research.citations import FORM, Sources
from bearsword.tools import ToolError

MAX_TITLE = 200
MAX_CHAPTER = 50_000
MAX_FAULTS_SHOWN = 5

Title = Annotated[str, Field(max_length=MAX_TITLE)]
Text = Annotated[str, Field(max_length=MAX_CHAPTER)]

_NOTE = r"memory\s?:\s?\d+"
_NOTE_LINK = re.compile(rf" ?(?:[\[(]{_NOTE}(?:[,; ]+(?:{_NOTE}|\d+))*[\])]|\bmemory:\d{{4,}}\b)", re.IGNORECASE)


@dataclass
class Chapter:
    number: int
    title: str
    drafts: list[str] = field(default_factory=list)
    deleted: bool = False


@dataclass
class Thesis:
    question: str
    sources: Sources
    max_chapters: int
    title: str = ""
    overview: str = ""
    every_chapter: list[Chapter] = field(default_factory=list)
    """Deleted ones too: a chapter keeps its number and its drafts."""

    @property
    def chapters(self) -> dict[int, Chapter]:
        return {chapter.number: chapter for chapter in self.every_chapter if not chapter.deleted}

    def text(self, chapter: Chapter) -> str:
        """The newest draft without faults, or else the newest, so that a bad rewrite cannot displace a good draft."""
        sound = (draft for draft in reversed(chapter.drafts) if not self.faults(draft))
        return next(sound, chapter.drafts[-1] if chapter.drafts else "")

    def faults(self, draft: str) -> list[str]:
        if not draft:
            return ["It has not been written."]
        citations = self.sources.citations(draft)
        return [each.fault for each in citations if each.fault] if citations else [f"It has no citation like {FORM}."]


class ThesisTools:
    """Each public method is a tool, and its docstring is what the model reads."""

    def __init__(self, thesis: Thesis, changed: Callable[[], None]) -> None:
        self._thesis = thesis
        self._changed = changed

    def add_chapter(self, title: Title) -> str:
        """Add an empty chapter at the end of the plan."""
        thesis, title = self._thesis, heading(title)
        if len(thesis.chapters) >= thesis.max_chapters:
            raise ToolError(f"The report has its {thesis.max_chapters} chapters. Delete one first.")
        if any(chapter.title.casefold() == title.casefold() for chapter in thesis.chapters.values()):
            raise ToolError("A chapter has that title already.")
        thesis.every_chapter.append(Chapter(len(thesis.every_chapter) + 1, title))
        return f"Added chapter {len(thesis.every_chapter)}."

    def write_chapter(self, number: int, text: Annotated[Text, "The whole chapter in Markdown, with no title"]) -> str:
        """Save a chapter's text. Cite like this: [source:12 "a few exact words from that passage"]"""
        chapter, text = self._chapter(number), _prose(text)
        chapter.drafts.append(text)
        self._changed()
        faults = brief(self._thesis.faults(text))
        return f"Saved chapter {number}. " + (f"It has faults: {faults}" if faults else "Its citations are sound.")

    def read_chapter(self, number: int) -> str:
        """Read a chapter as the report would print it now."""
        chapter = self._chapter(number)
        return f"{chapter.title}\n{self._thesis.text(chapter) or '(not written yet)'}"

    def list_chapters(self) -> str:
        """List the chapters, with their numbers and lengths."""
        thesis = self._thesis
        rows = (
            f"{number}. {each.title} ({len(thesis.text(each))} characters)" for number, each in thesis.chapters.items()
        )
        return "\n".join(rows) or "There are no chapters yet."

    def delete_chapter(self, number: int) -> str:
        """Take a chapter out of the report. The others keep their numbers."""
        self._chapter(number).deleted = True
        return f"Deleted chapter {number}."

    def set_title(self, title: Title) -> str:
        """Set the title of the whole report."""
        self._thesis.title = heading(title)
        return "Set the title."

    def set_overview(self, text: Text) -> str:
        """Replace the overview that opens the report."""
        self._thesis.overview = _prose(text)
        return "Set the overview."

    def _chapter(self, number: int) -> Chapter:
        if number not in self._thesis.chapters:
            raise ToolError(f"There is no chapter {number}.\n{self.list_chapters()}")
        return self._thesis.chapters[number]


def brief(faults: list[str]) -> str:
    return " ".join(faults[:MAX_FAULTS_SHOWN])


def _prose(text: str) -> str:
    """The text without links to notes, which mean nothing to a reader."""
    removed = 1
    while removed:
        text, removed = _NOTE_LINK.subn("", text)
    if not text.strip():
        raise ToolError("The text is empty. Write it out in full: a link to a note is not enough.")
    return text.strip()


def heading(title: str) -> str:
    return " ".join(_prose(" ".join(title.lstrip("# ").split())).split())
