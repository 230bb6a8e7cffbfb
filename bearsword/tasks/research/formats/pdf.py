"""A PDF file's text, a page at a time."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import accumulate
from threading import RLock
from typing import Any, NamedTuple

import pypdfium2

from bearsword.tasks.research.formats.notation import lowered, raised, unmarked, written
from bearsword.tasks.research.formats.parts import MAX_HEADING, Part, UnreadableError

SCRIPT_SIZE = 0.85
"""A power or an index is at most this high, as a share of the digit before it."""

# PDFium is not thread-safe, even across documents. Re-entrant, as the collector may close an unfinished reader.
_PDFIUM = RLock()
_AFTER_A_DIGIT = re.compile(r"(?<=\d)(?:\r\n)?(?=[-−–]?\d)")  # PDFium may take the step up for a new line.
_BREAK_IN_A_WORD = "\ufffe"  # PDFium's mark for a hyphen at the end of a line.
_BREAK_IN_A_SENTENCE = re.compile(r"(?<=[\w,;]) ?\n(?=[a-zà-öø-ÿа-я])")


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


def parts(content: bytes, encoding: str | None) -> Iterator[Part]:
    return pages(content, _text)


def pages(content: bytes, text_of: Callable[[Any], str]) -> Iterator[Part]:
    """`text_of` reads a `PdfTextPage`. The lock is free between pages, so a caller that stops holds nobody up."""
    try:
        with _PDFIUM:
            document = pypdfium2.PdfDocument(content)
            count = len(document)
        try:
            for index in range(count):
                with _PDFIUM, closing(document[index]) as page, closing(page.get_textpage()) as characters:
                    text, label = text_of(characters), document.get_page_label(index)
                text = text.replace("\r\n", "\n").replace(_BREAK_IN_A_WORD, "").replace("\0", "")
                yield Part(_place(index + 1, label), _BREAK_IN_A_SENTENCE.sub(" ", text))
        finally:
            with _PDFIUM:
                document.close()
    except pypdfium2.PdfiumError as error:
        locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise UnreadableError("locked with a password" if locked else "damaged, or not a PDF file") from None


def _text(page: Any) -> str:
    """A PDF file has no superscripts, only smaller digits that stand higher. Unmarked, 10² would read as 102."""
    text = page.get_text_range()
    offsets = [0, *accumulate(1 + (letter > "\uffff") for letter in text)]  # PDFium counts in UTF-16.

    def box(place: int) -> _Box:
        index = pypdfium2.raw.FPDFText_GetCharIndexFromTextIndex(page, offsets[place])
        return _Box(*page.get_charbox(index, loose=True)) if index >= 0 else _Box(0, 0, 0, 0)

    pieces, done = [], 0
    for after, start in (match.span() for match in _AFTER_A_DIGIT.finditer(text) if match.start() > done):
        base, first = box(after - 1), box(start)
        size, rise = base.top - base.bottom, first.bottom - base.bottom
        script = raised if size / 4 < rise < size else lowered if -size / 2 < rise < 0 else None
        if script and first.top - first.bottom < SCRIPT_SIZE * size and abs(first.left - base.right) < size / 2:
            end = start + 1
            while end < len(text) and not text[end].isspace() and abs(box(end).bottom - first.bottom) < abs(rise) / 2:
                end += 1
            pieces += [unmarked(text[done:after]), script(unmarked(text[start:end]))]
            done = end
    return written("".join([*pieces, unmarked(text[done:])]))


def _place(number: int, label: str) -> str:
    """Front matter makes the number that is printed on a page differ from its place in the file."""
    label = " ".join(label.split())[:MAX_HEADING]
    return f"page {number}" if label in ("", str(number)) else f"page {number} (numbered {label})"
