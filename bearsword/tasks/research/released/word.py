"""A Word file's text as it reads with every tracked change accepted.

The file has no pages, but Word marks where it last broke them. Other programs do not, and then sections stand in.
"""

import re
import zlib
from collections.abc import Collection, Iterator
from io import BytesIO
from itertools import zip_longest
from typing import Any
from zipfile import BadZipFile, ZipFile

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.parser import parse_xml

from bearsword.tasks.research.formats.parts import Paragraph, Part, UnreadableError, joined, sections

MAX_XML_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 500_000_000

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_PAGE = "\f"
_SIGNS = {"lastRenderedPageBreak": _PAGE, "noBreakHyphen": "-", "tab": " ", "br": " ", "cr": " ", "sym": "\ufffd"}
# Fallback repeats a text box for old programs, and rt is the reading that is printed above a Japanese word.
_UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr"}
_OFF = ("0", "false", "off")


def parts(content: bytes) -> Iterator[Part]:
    try:
        _check_size(content)
        document = docx.Document(BytesIO(content))
        headings = {style.style_id for style in document.styles if re.match(r"Heading \d|Title$", style.name or "")}
        paragraphs = list(_paragraphs(document.element.body, headings))
        blobs = {str(part.partname): part for part in document.part.package.iter_parts()}
        notes = [note for kind in ("footnote", "endnote") for note in _notes(kind, blobs.get(f"/word/{kind}s.xml"))]
    except (BadZipFile, OpcError, zlib.error, KeyError, ValueError, SyntaxError, RuntimeError, AttributeError):
        raise UnreadableError("damaged, locked with a password, or not a Word file") from None
    counted = re.search(rb"<Pages>(\d{1,9})<", blobs["/docProps/app.xml"].blob if "/docProps/app.xml" in blobs else b"")
    pages = _pages(paragraphs)
    if counted and int(counted[1]) == len(pages) > 1:
        yield from (Part(f"page {number}", joined(page)) for number, page in enumerate(pages, start=1))
    else:
        yield from sections(paragraphs)
    yield from notes


def _check_size(content: bytes) -> None:
    with ZipFile(BytesIO(content)) as archive:
        files = archive.infolist()
    xml = sum(file.file_size for file in files if file.filename.endswith((".xml", ".rels")))
    if xml > MAX_XML_BYTES or sum(file.file_size for file in files) > MAX_UNPACKED_BYTES:
        raise UnreadableError(f"unpacks to over {MAX_XML_BYTES:,} bytes of XML, or {MAX_UNPACKED_BYTES:,} in all")


def _paragraphs(parent: Any, headings: Collection[str] = ()) -> Iterator[Paragraph]:
    """A table's row counts as one."""
    for element in parent:
        name = _name(element)
        if name == "p":
            yield Paragraph(_text(element), _setting(element, "pPr", "pStyle") in headings)
        elif name == "tr":
            # Where a row runs over a page, each of its cells has the mark.
            cells = [_text(cell).split(_PAGE) for cell in element if _name(cell) in ("tc", "sdt")]
            yield Paragraph(_PAGE.join(map(_row, zip_longest(*cells, fillvalue=""))))
        elif name not in _UNSEEN:
            yield from _paragraphs(element, headings)


def _row(cells: tuple[str, ...]) -> str:
    return " | ".join(cells) if "".join(cells).strip() else ""


def _text(element: Any) -> str:
    name = _name(element)
    if name in _UNSEEN or _setting(element, "rPr", "vanish") not in (None, *_OFF):
        return ""
    if name == "t":
        return str(element.text or "")
    text = _SIGNS.get(name) or "".join(map(_text, element))
    if text.strip().lstrip("-−").isdigit() and _setting(element, "rPr", "vertAlign") == "superscript":
        return f"^{text}"  # Or 10² would read as 102.
    return f" {text} " if name in ("p", "footnoteReference", "endnoteReference") else text


def _pages(paragraphs: list[Paragraph]) -> list[list[Paragraph]]:
    pages: list[list[Paragraph]] = [[]]
    for paragraph in paragraphs:
        first, *rest = (paragraph._replace(text=text) for text in paragraph.text.split(_PAGE))
        pages[-1].append(first)
        pages += ([piece] for piece in rest)
    return pages


def _notes(kind: str, part: Any) -> Iterator[Part]:
    """Those with a type are the lines that Word draws above the others."""
    notes = (note for note in (parse_xml(part.blob) if part else ()) if note.get(f"{_W}type", "normal") == "normal")
    return (Part(f"{kind} {number}", joined(_paragraphs(note))) for number, note in enumerate(notes, start=1))


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _setting(element: Any, group: str, name: str) -> str | None:
    found = element.find(f"{_W}{group}/{_W}{name}")
    return None if found is None else str(found.get(f"{_W}val", "true"))
