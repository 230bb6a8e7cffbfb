"""The text that a web page shows, less its menus. Nothing that it links to is loaded, and no script is run."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, UnusualUsageWarning
from bs4.element import NavigableString, PageElement, Tag

from bearsword.tasks.research.formats.parts import Paragraph, Part, sections

_UNSEEN = {"head", "script", "style", "noscript", "template", "nav", "svg", "iframe", "select", "button", "rt", "rp"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = {
    *_HEADINGS,
    *("p", "div", "br", "hr", "pre", "blockquote", "address", "center", "figure", "figcaption", "details", "summary"),
    *("main", "article", "section", "aside", "header", "footer", "form", "fieldset", "legend"),
    *("ul", "ol", "li", "dl", "dt", "dd", "table", "caption", "tr"),
}
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def parts(content: bytes) -> Iterator[Part]:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):  # As XHTML sets off.
        page = BeautifulSoup(content, "lxml")
    return sections(_paragraphs(page))


def _paragraphs(page: Tag) -> Iterator[Paragraph]:
    """With a stack of its own, since tags that were never closed can nest deeper than Python's."""
    pieces: list[str] = []
    in_heading = False
    waiting: list[tuple[PageElement, bool]] = [(page, True)]
    while waiting:
        node, opens = waiting.pop()
        if type(node) is NavigableString:  # Its subclasses are comments and the like.
            pieces.append(node)
        if not isinstance(node, Tag) or _is_unseen(node):
            continue
        if node.name in _HEADINGS or (node.name in _BLOCKS and not in_heading) or node is page:
            yield Paragraph("".join(pieces).strip("¶ \n") if in_heading else "".join(pieces), in_heading)
            pieces, in_heading = [], opens and node.name in _HEADINGS
        if opens:
            pieces.append(_opening(node))
            waiting += [(node, False), *((child, True) for child in reversed(node.contents))]


def _is_unseen(tag: Tag) -> bool:
    hidden = tag.has_attr("hidden") or bool(_HIDING.search(str(tag.get("style", ""))))
    return hidden or tag.name in _UNSEEN or tag.get("role") == "navigation"


def _opening(tag: Tag) -> str:
    if tag.name in ("td", "th"):
        return " | " if tag.find_previous_sibling(("td", "th")) else ""
    if tag.name == "sup" and tag.get_text().strip().lstrip("-−").isdigit():
        return "^"  # Or 10² would read as 102.
    return " " if tag.name in _BLOCKS else ""
