"""Bytes decoded as a browser does it: by a byte-order mark, the server's label, a `<meta>`, or else its detector."""

from turbohtml import Document, parse
from turbohtml.detect import Detection, detect

# As for a British site. With no such hint, the detector takes a page's £ for a Polish Ł.
_WESTERN = Detection(tld="uk")


def parsed(content: bytes, label: str | None) -> Document:
    page = parse(content, encoding=label if _codec(label) else None, allow_declarative_shadow_roots=False)
    if page.encoding_confidence == "tentative" and (found := detect(content, _WESTERN).encoding):
        return page if found == page.encoding else parse(content, encoding=found, allow_declarative_shadow_roots=False)
    return page


def decoded(content: bytes, label: str | None) -> str:
    """For plain text."""
    found = detect(content, _WESTERN)
    codec = found.codec if found.bom else _codec(label) or found.codec
    return content.decode(codec or "utf-8").removeprefix("\ufeff")


def _codec(label: str | None) -> str | None:
    """A browser ignores a label that is not in the WHATWG Encoding Standard."""
    try:
        return label and f"whatwg-{parse(b'', encoding=label).encoding}"
    except (LookupError, ValueError):
        return None
