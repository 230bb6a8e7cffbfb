"""A fetched page as text, in the form in which it goes on a tape."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from bearsword.tasks.research.formats.parts import LINES, Part, UnreadableError
from bearsword.tasks.research.formats.reading import READERS, parts_of

if TYPE_CHECKING:
    from bearsword.tasks.research.web.fetching import Download

MAX_CHARACTERS = 200_000

_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".xhtml",
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
}


class Page(NamedTuple):
    address: str
    parts: list[Part]
    is_cut: bool
    """Whether it had more than `MAX_CHARACTERS`."""


def page_of(download: "Download") -> Page:
    kept: list[Part] = []
    characters_left = MAX_CHARACTERS
    for place, text in _parts(download):
        if len(text) > characters_left:  # At a space, so that no half of a number can be quoted.
            start = text[:characters_left]
            return Page(download.address, [*kept, Part(place, start.rpartition(" ")[0] or start)], True)
        if text.strip():
            kept.append(Part(place, text))
            characters_left -= len(text)
    if not kept:
        raise UnreadableError("without text")
    return Page(download.address, kept, False)


def _parts(download: "Download") -> Iterable[Part]:
    if download.kind in ("text/plain", "text/markdown"):
        from bearsword.tasks.research.formats.decoding import decoded

        if "\0" in (text := decoded(download.content, download.encoding)):
            raise UnreadableError("not text in the encoding that it states")
        return [Part(LINES, text.replace("\r\n", "\n"))]
    named = PurePosixPath(urlsplit(download.address).path).suffix.lower()
    suffix = named if download.kind == "application/octet-stream" else _SUFFIXES.get(download.kind, "")
    if suffix not in READERS:
        raise UnreadableError(f"{download.kind[:80]}, not text, PDF, Word or HTML")
    return parts_of(download.content, suffix, download.encoding)
