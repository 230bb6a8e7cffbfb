"""Which reader takes which kind of file."""

from collections.abc import Iterator
from importlib import import_module

from bearsword.support.errors import require_extra
from bearsword.tasks.research.formats.parts import Part

READERS = {".pdf": "pdf", ".docx": "word", ".html": "html", ".htm": "html", ".xhtml": "xhtml"}


def require_readers() -> None:
    for module in ("pypdfium2", "docx", "lxml", "turbohtml", "tinycss2"):
        require_extra("documents", module)


def parts_of(content: bytes, suffix: str, encoding: str | None = None) -> Iterator[Part]:
    """`encoding` is what a web server said of the content. Iterating may raise `UnreadableError`."""
    require_readers()
    yield from import_module(f"{__package__}.{READERS[suffix]}").parts(content, encoding)
