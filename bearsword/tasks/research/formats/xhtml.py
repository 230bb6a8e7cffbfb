"""XHTML, in which `<script/>` is a whole element. Read as HTML, it would swallow the rest of the page."""

from collections.abc import Iterator

from lxml import etree

from bearsword.tasks.research.formats import html
from bearsword.tasks.research.formats.parts import Part


def parts(content: bytes, encoding: str | None) -> Iterator[Part]:
    try:
        root = etree.fromstring(content, etree.XMLParser(encoding=encoding, resolve_entities=False))
    except (etree.XMLSyntaxError, LookupError):  # Much that goes by the name is plain HTML.
        return html.parts(content, encoding)
    return html.parts(etree.tostring(root, method="html", encoding="utf-8"), "utf-8")
