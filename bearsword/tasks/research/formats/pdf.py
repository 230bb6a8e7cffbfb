"""A PDF file's text, a page at a time."""

import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2

from bearsword.tasks.research.formats.parts import MAX_HEADING, Part, UnreadableError

_BREAK_IN_A_WORD = "\ufffe"  # PDFium's mark for a hyphen at the end of a line.
_BREAK_IN_A_SENTENCE = re.compile(r"(?<=[\w,;]) ?\n(?=[a-zà-öø-ÿа-я])")


def parts(content: bytes, encoding: str | None) -> Iterator[Part]:
    try:
        with closing(pypdfium2.PdfDocument(content)) as document:
            for index in range(len(document)):
                with closing(document[index]) as page:
                    text = page.get_textpage().get_text_range()
                text = text.replace("\r\n", "\n").replace(_BREAK_IN_A_WORD, "").replace("\0", "")
                yield Part(_place(index + 1, document.get_page_label(index)), _BREAK_IN_A_SENTENCE.sub(" ", text))
    except pypdfium2.PdfiumError as error:
        locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise UnreadableError("locked with a password" if locked else "damaged, or not a PDF file") from None


def _place(number: int, label: str) -> str:
    """Front matter makes the number that is printed on a page differ from its place in the file."""
    label = " ".join(label.split())[:MAX_HEADING]
    return f"page {number}" if label in ("", str(number)) else f"page {number} (numbered {label})"
