"""A Word file's text as it reads with every tracked change accepted, less what is hidden or struck through.

The file has no pages, but Word marks where it last broke them. Other programs do not, and then sections stand in.
"""

import re
import zlib
from collections.abc import Callable, Collection, Iterator
from io import BytesIO
from itertools import zip_longest
from typing import Any
from zipfile import BadZipFile, ZipFile

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.parser import parse_xml

from bearsword.tasks.research.formats.notation import lowered, raised, unmarked, written
from bearsword.tasks.research.formats.parts import Paragraph, Part, UnreadableError, joined, sections
from bearsword.tasks.research.formats.symbols import drawn
from bearsword.tasks.research.formats.word_math import M, formula
from bearsword.tasks.research.formats.word_styles import Look, Styles, W, is_on, name_of, setting

MAX_XML_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 500_000_000

PAGE = "\f"
_SIGNS = {"lastRenderedPageBreak": PAGE, "noBreakHyphen": "-", "tab": " ", "ptab": " ", "br": " ", "cr": " "}
_APART = {"p", "footnoteReference", "endnoteReference", "drawing", "pict", "object"}
# Fallback repeats a text box for old programs, and rt is the reading that is printed above a Japanese word.
UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr"}
_HIDING = ("vanish", "strike", "dstrike")
_NOTES = ("footnote", "endnote")
_NUMBER = re.compile(r"[-−]?\d*")


Read = Callable[[Any, dict[str, list[Any]]], tuple[list[Paragraph], list[Part]]]
"""From a document and its notes of each kind, to its body's paragraphs and a part for each note."""


def parts(content: bytes, encoding: str | None) -> Iterator[Part]:
    return laid_out(content, _read)


def laid_out(content: bytes, read: Read) -> Iterator[Part]:
    try:
        _check_size(content)
        document = docx.Document(BytesIO(content))
        blobs = {str(part.partname): part for part in document.part.package.iter_parts()}
        paragraphs, notes = read(document, {kind: _notes(blobs.get(f"/word/{kind}s.xml")) for kind in _NOTES})
    except (BadZipFile, OpcError, zlib.error, KeyError, ValueError, SyntaxError, RuntimeError, AttributeError):
        raise UnreadableError("damaged, locked with a password, or not a Word file") from None
    counted = re.search(rb"<Pages>(\d{1,9})<", blobs["/docProps/app.xml"].blob if "/docProps/app.xml" in blobs else b"")
    pages = _pages(paragraphs)
    if counted and int(counted[1]) == len(pages) > 1:
        yield from (Part(f"page {number}", joined(page)) for number, page in enumerate(pages, start=1))
    else:
        yield from sections(paragraphs)
    yield from notes


def _read(document: Any, notes: dict[str, list[Any]]) -> tuple[list[Paragraph], list[Part]]:
    """A note is unseen where its reference is."""
    body, styles, found = document.element.body, Styles(document.styles.element), list[Part]()
    for kind, all_notes in notes.items():
        references = body.iter(f"{W}{kind}Reference")
        unseen = {one.get(f"{W}id") for one in references if any(_is_unseen(up, styles) for up in one.iterancestors())}
        seen = enumerate((note for note in all_notes if note.get(f"{W}id") not in unseen), start=1)
        found += (Part(f"{kind} {number}", joined(_paragraphs(note, styles))) for number, note in seen)
    return list(_paragraphs(body, styles, styles.headings())), found


def _check_size(content: bytes) -> None:
    with ZipFile(BytesIO(content)) as archive:
        files = archive.infolist()
    xml = sum(file.file_size for file in files if file.filename.endswith((".xml", ".rels")))
    if xml > MAX_XML_BYTES or sum(file.file_size for file in files) > MAX_UNPACKED_BYTES:
        raise UnreadableError(f"unpacks to over {MAX_XML_BYTES:,} bytes of XML, or {MAX_UNPACKED_BYTES:,} in all")


def _paragraphs(parent: Any, styles: Styles, headings: Collection[str] = ()) -> Iterator[Paragraph]:
    """A table's row counts as one. A paragraph whose mark was deleted runs on into the next."""
    start = ""
    for element in (child for child in parent if not _is_unseen(child, styles)):
        name = name_of(element)
        if name == "p":
            start += _inner_text(element, styles)
            if not setting(element, "pPr", "rPr", "del") or not element.xpath("following-sibling::*[1]/self::w:p"):
                yield Paragraph(written(start), setting(element, "pPr", "pStyle") in headings)
                start = ""
        elif name == "tr":
            # Where a row runs over a page, each of its cells has the mark.
            cells = [written(_text(cell, styles)).split(PAGE) for cell in element if name_of(cell) in ("tc", "sdt")]
            yield Paragraph(row_of(cells))
        else:
            yield from _paragraphs(element, styles, headings)


def row_of(cells: list[list[str]]) -> str:
    """Each cell comes as its text on each page."""
    pages = zip_longest(*cells, fillvalue="")
    return PAGE.join(" | ".join(page) if "".join(page).strip() else "" for page in pages)


def _text(element: Any, styles: Styles) -> str:
    name = name_of(element)
    if _is_unseen(element, styles):
        return PAGE * len(element.findall(f"{W}lastRenderedPageBreak"))  # Struck text still fills its pages.
    if name == "t":
        look = styles.look_of(element.getparent())
        return _placed(drawn(unmarked(element.text or ""), look.get("rFonts", "")), look)
    if name == "sym":
        sign = drawn(chr(int(element.get(f"{W}char", "FFFD"), 16)), element.get(f"{W}font", ""))
        return _placed(sign if sign.isprintable() else "\ufffd", styles.look_of(element.getparent()))
    if name != "r" and str(element.tag).startswith(M):
        return formula(element, lambda child: _text(child, styles))
    text = _SIGNS.get(name) or _inner_text(element, styles)
    return f" {text} " if name in _APART else text


def _inner_text(element: Any, styles: Styles) -> str:
    return "".join(_text(child, styles) for child in element)


def _is_unseen(element: Any, styles: Styles) -> bool:
    name = name_of(element)
    if name == "r":
        look = styles.look_of(element)
        return any(is_on(look, way) for way in _HIDING)
    return name in UNSEEN or (name == "tr" and bool(setting(element, "trPr", "del")))


def _placed(text: str, look: Look) -> str:
    """Words are also moved off the line just to align them, so only a number counts as raised or lowered by that."""
    shift = look.get("position", "0") if _NUMBER.fullmatch(text) else "0"
    height = "baseline" if shift == "0" else "subscript" if shift.startswith("-") else "superscript"
    return {"superscript": raised, "subscript": lowered}.get(look.get("vertAlign", height), str)(text)


def _pages(paragraphs: list[Paragraph]) -> list[list[Paragraph]]:
    pages: list[list[Paragraph]] = [[]]
    for paragraph in paragraphs:
        first, *rest = (paragraph._replace(text=text) for text in paragraph.text.split(PAGE))
        pages[-1].append(first)
        pages += ([piece] for piece in rest)
    return pages


def _notes(part: Any) -> list[Any]:
    """Those with a type are the lines that Word draws above the others."""
    return [note for note in (parse_xml(part.blob) if part else ()) if note.get(f"{W}type", "normal") == "normal"]
