"""A PDF file's text, with raised and lowered digits as any others."""

from collections.abc import Iterator

from bearsword.tasks.research.formats.parts import Part
from bearsword.tasks.research.formats.pdf import pages


def parts(content: bytes) -> Iterator[Part]:
    return pages(content, lambda page: page.get_text_range())
