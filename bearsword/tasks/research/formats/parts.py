"""A stretch of a document, with the place that a citation names."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

LINES, PARAGRAPHS = "line", "paragraph"
"""Places that are counted for each passage. Paragraphs are a line each, with an empty line between them."""
MAX_HEADING = 80


class UnreadableError(Exception):
    """Its message is the reason, in a few words."""


class Part(NamedTuple):
    place: str
    text: str


class Paragraph(NamedTuple):
    text: str
    is_heading: bool = False


def joined(paragraphs: Iterable[Paragraph]) -> str:
    return "\n\n".join("# " * is_heading + " ".join(text.split()) for text, is_heading in paragraphs if text.strip())


def sections(paragraphs: Iterable[Paragraph]) -> Iterator[Part]:
    """For a document with no pages. Headings in a row stay together, and the last of them names the section."""
    place, section = PARAGRAPHS, list[Paragraph]()
    for paragraph in (each for each in paragraphs if each.text.strip()):
        if paragraph.is_heading:
            if section and not section[-1].is_heading:
                yield Part(place, joined(section))
                section = []
            place = f'section "{" ".join(paragraph.text.split())[:MAX_HEADING]}"'
        section.append(paragraph)
    yield Part(place, joined(section))
