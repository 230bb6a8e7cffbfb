"""Which reader takes which kind of file."""

from collections.abc import Iterator
from importlib import import_module

from bearsword.support.errors import require_extra
from bearsword.tasks.research.formats.parts import Part

READERS = {".pdf": "pdf", ".docx": "word", ".html": "html", ".htm": "html", ".xhtml": "xhtml"}
_FORMAT_2 = {suffix: f"format_2.{reader.removeprefix('x')}" for suffix, reader in READERS.items()}


def require_readers() -> None:
    for module in ("pypdfium2", "docx", "lxml", "turbohtml", "tinycss2", "bs4"):
        require_extra("documents", module)


def parts_of(content: bytes, suffix: str, encoding: str | None = None, *, as_format_2: bool = False) -> Iterator[Part]:
    """`encoding` is what a web server said of the content. Iterating may raise `UnreadableError`."""
    require_readers()
    reader = (_FORMAT_2 if as_format_2 else READERS)[suffix]
    yield from import_module(f"{__package__}.{reader}").parts(content, encoding)
