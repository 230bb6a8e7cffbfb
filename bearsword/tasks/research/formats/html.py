"""The text that a web page shows, less its menus. Nothing that it links to is loaded, and no script is run."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from turbohtml import Document, Element, Node, Text

from bearsword.tasks.research.formats.css import Style, styles_of
from bearsword.tasks.research.formats.decoding import parsed
from bearsword.tasks.research.formats.mathml import formula, name_of
from bearsword.tasks.research.formats.notation import GAP, lowered, raised, unmarked, written
from bearsword.tasks.research.formats.parts import Paragraph, Part, UnreadableError, sections

MAX_SCRIPT_DEPTH = 4

_UNSEEN = {
    *("head", "title", "script", "style", "template", "noembed", "noframes", "datalist", "nav", "select", "button"),
    *("svg", "iframe", "video", "audio", "canvas", "rt", "rtc", "rp"),
}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = {
    *_HEADINGS,
    *("html", "p", "div", "br", "hr", "pre", "blockquote", "address", "center", "figure", "figcaption", "details"),
    *("summary", "main", "article", "section", "aside", "header", "footer", "form", "fieldset", "legend", "dialog"),
    *("ul", "ol", "menu", "li", "dl", "dt", "dd", "table", "caption", "tr", "hgroup", "search"),
}
_BOXES = {"img", "input", "textarea", "svg", "select", "button", "iframe", "video", "audio", "canvas", "object"}
_BLOCK_DISPLAYS = {"block", "flex", "grid", "flow-root", "list-item", "table", "table-row"}
_SCRIPTS = {"sup": raised, "super": raised, "sub": lowered}

_ZERO = r"[-+]?0*\.?0+[a-z%]*"
_FAR_OFF = r"-\d{3,}(\.\d+)?r?em|-(999|\d{4,})(\.\d+)?px"
# Each is a way to hide an element and all within it. Most keep it for screen readers.
_HIDING = [
    {"display": "none"},
    {"content-visibility": "hidden"},
    {"text-decoration-line": r".*line-through.*"},
    {"opacity": _ZERO, "animation": "|none", "transition": "|none"},  # Or it is about to fade in.
    {"position": "absolute|fixed", "left": _FAR_OFF},
    {"position": "absolute|fixed", "top": _FAR_OFF},
    {"position": "absolute|fixed", "clip": r"rect\((\s*[01](px)?\s*,?){4}\)"},
    {"clip-path": r"inset\((50|100)%\)"},
    {"text-indent": _FAR_OFF},
    *({"overflow": "hidden|clip", size: f"{_ZERO}|1px"} for size in ("width", "height", "max-height")),
]
_PROPERTIES = {"visibility", "font-size", "vertical-align", *(name for way in _HIDING for name in way)}


class _Inherited(NamedTuple):
    is_visible: bool = True
    has_size: bool = True
    scripts: tuple[Callable[[str], str], ...] = ()
    """Innermost first."""


def parts(content: bytes, encoding: str | None) -> Iterator[Part]:
    page = parsed(content, encoding)
    try:
        _bare_formulas(page)
        paragraphs = list(_paragraphs(page, styles_of(page, _PROPERTIES)))
    except RecursionError:
        raise UnreadableError("its styles or formulas are nested too deeply") from None
    return sections(paragraphs)


def _bare_formulas(page: Document) -> None:
    """KaTeX, MathJax and Wikipedia draw a formula in pieces or as a picture, and hide its MathML beside that."""
    for math in page.select("math:only-child"):
        if isinstance(wrapper := math.parent, Element) and wrapper.parent and wrapper.text.strip() == math.text.strip():
            twins = [each for each in wrapper.parent.children if isinstance(each, Element) and each != wrapper]
            if len(twins) == 1 and twins[0].attr("aria-hidden") == "true":
                twins[0].extract()
                wrapper.unwrap()


def _paragraphs(page: Document, styles: Mapping[Element, Style]) -> Iterator[Paragraph]:
    """With a stack of its own, since tags that were never closed can nest deeper than Python's."""

    def is_shown(element: Element) -> bool:
        return _is_shown(element, styles.get(element, {}))

    pieces: list[str] = []
    in_heading = False
    waiting: list[tuple[Node, _Inherited, bool]] = [(node, _Inherited(), True) for node in page.children]
    while waiting:
        node, inherited, opens = waiting.pop()
        if isinstance(node, Text):
            pieces.append(_shown(unmarked(node.data), inherited))
        if not isinstance(node, Element):
            continue
        style = styles.get(node, {})
        is_block = node.tag in _BLOCKS or style.get("display") in _BLOCK_DISPLAYS
        if not is_shown(node):
            pieces.append(GAP * (is_block or node.tag in _BOXES))
            continue
        if node.tag in _HEADINGS or (is_block and not in_heading):
            text = written("".join(pieces))
            yield Paragraph(text.strip("¶ \n") if in_heading else text, in_heading)
            pieces, in_heading = [], opens and node.tag in _HEADINGS
        pieces.append(" " if is_block else _edge(node, styles, opens))
        if opens and name_of(node) == "math":
            pieces.append(_shown(GAP + formula(node, is_shown) + GAP, inherited))
        elif opens:
            within = _within(node, style, inherited)
            waiting += [(node, inherited, False), *((child, within, True) for child in reversed(node.children))]


def _is_shown(element: Element, style: Style) -> bool:
    if element.tag in ("html", "body"):  # A page that hides itself whole is waiting for a script to show it.
        return True
    if element.tag in (*_UNSEEN, "del", "s", "strike") or element.attr("role") == "navigation":
        return False
    is_closed = element.tag == "dialog" and "open" not in element.attrs
    if is_closed or ("hidden" in element.attrs and element.attr("hidden") != "until-found"):
        style = {"display": "none"} | style
    return not style or not any(all(re.fullmatch(way[name], style.get(name, "")) for name in way) for way in _HIDING)


def _within(element: Element, style: Style, outer: _Inherited) -> _Inherited:
    if element.tag in ("html", "body"):
        return outer
    visibility, size = style.get("visibility", ""), style.get("font-size", "")
    is_relative = re.fullmatch(r"|inherit|[\d.]+(em|%)", size)
    script = _SCRIPTS.get(element.tag) or _SCRIPTS.get(style.get("vertical-align", ""))
    return _Inherited(
        {"visible": True, "hidden": False, "collapse": False}.get(visibility, outer.is_visible),
        not re.fullmatch(_ZERO, size) and (outer.has_size or not is_relative),
        (script, *outer.scripts)[:MAX_SCRIPT_DEPTH] if script else outer.scripts,
    )


def _shown(text: str, inherited: _Inherited) -> str:
    if not (inherited.is_visible and inherited.has_size):
        return GAP
    for script in inherited.scripts:
        text = script(text)
    return text


def _edge(element: Element, styles: Mapping[Element, Style], opens: bool) -> str:
    """What parts an element that is not a block from its neighbour."""
    if element.tag in ("td", "th"):
        return " | " * (opens and any(isinstance(each, Element) for each in element.previous_siblings))
    outer = styles.get(element.parent, {}) if isinstance(element.parent, Element) else {}
    is_item = outer.get("display", "").endswith(("flex", "grid"))
    return GAP * (is_item or element.tag in _BOXES or styles.get(element, {}).get("display") == "table-cell")
