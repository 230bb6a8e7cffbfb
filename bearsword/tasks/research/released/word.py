"""A Word file's text as it reads with every tracked change accepted, whatever its styles say."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from bearsword.tasks.research.formats.parts import Paragraph, Part, joined
from bearsword.tasks.research.formats.word import PAGE, UNSEEN, laid_out, row_of
from bearsword.tasks.research.formats.word_styles import OFF, name_of, setting

_SIGNS = {"lastRenderedPageBreak": PAGE, "noBreakHyphen": "-", "tab": " ", "br": " ", "cr": " ", "sym": "\ufffd"}


def parts(content: bytes) -> Iterator[Part]:
    return laid_out(content, _read)


def _read(document: Any, notes: dict[str, list[Any]]) -> tuple[list[Paragraph], list[Part]]:
    headings = {style.style_id for style in document.styles if re.match(r"Heading \d|Title$", style.name or "")}
    found = [Part(f"{kind} {n}", joined(_paragraphs(note))) for kind in notes for n, note in enumerate(notes[kind], 1)]
    return list(_paragraphs(document.element.body, headings)), found


def _paragraphs(parent: Any, headings: Collection[str] = ()) -> Iterator[Paragraph]:
    """A table's row counts as one."""
    for element in parent:
        name = name_of(element)
        if name == "p":
            yield Paragraph(_text(element), setting(element, "pPr", "pStyle") in headings)
        elif name == "tr":
            cells = [_text(cell).split(PAGE) for cell in element if name_of(cell) in ("tc", "sdt")]
            yield Paragraph(row_of(cells))
        elif name not in UNSEEN:
            yield from _paragraphs(element, headings)


def _text(element: Any) -> str:
    name = name_of(element)
    if name in UNSEEN or setting(element, "rPr", "vanish") not in (None, *OFF):
        return ""
    if name == "t":
        return str(element.text or "")
    text = _SIGNS.get(name) or "".join(map(_text, element))
    if text.strip().lstrip("-−").isdigit() and setting(element, "rPr", "vertAlign") == "superscript":
        return f"^{text}"  # Or 10² would read as 102.
    return f" {text} " if name in ("p", "footnoteReference", "endnoteReference") else text
