"""The CSS cascade of a page's own style sheets, as on a desktop's screen.

The parser's `computed_style` will not do: it lacks `text-decoration`, passes over `@media` and `@layer`, and applies
sheets that are meant for print.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import repeat
from typing import Any

import tinycss2
from turbohtml import Document, Element
from turbohtml.convert import SelectorSyntaxError, css_specificity

SCREEN_PIXELS = 1280

Style = dict[str, str]

_WIDTH = re.compile(r"\(\s*(?:(min|max)-width\s*:|width\s*([<>])=?)\s*(\d*\.?\d+)(px|r?em)\s*\)")
_LONGHANDS = {"text-decoration": "text-decoration-line"}


def styles_of(page: Document, properties: Collection[str]) -> dict[Element, Style]:
    """The value that wins for each of these properties, on the elements that declare one. Nothing is inherited."""
    declared: defaultdict[Element, list[tuple[Any, str, str]]] = defaultdict(list)
    sheets = (sheet for sheet in page.select("style:not(template *)") if _fits_screen(sheet.attr("media") or "all"))
    for rule, is_layered in (found for sheet in sheets for found in _rules(tinycss2.parse_stylesheet(sheet.text))):
        if declarations := _declarations(rule.content, properties):
            for element, specificity in _matches(page, tinycss2.serialize(rule.prelude)):
                for name, value, important in declarations:
                    declared[element].append(((important, False, is_layered == important, specificity), name, value))
    for element in page.select("[style]"):
        for name, value, important in _declarations(element.attr("style") or "", properties):
            declared[element].append(((important, True), name, value))
    return {
        element: {name: value for _, name, value in sorted(values, key=lambda value: value[0])}
        for element, values in declared.items()
    }


def _rules(nodes: Iterable[Any], is_layered: bool = False) -> Iterator[tuple[Any, bool]]:
    for node in nodes:
        if node.type == "qualified-rule":
            yield node, is_layered
        elif node.type == "at-rule" and node.content:
            kind, condition = node.lower_at_keyword, tinycss2.serialize(node.prelude).strip()
            supported = kind == "supports" and not condition.startswith("not")
            if kind == "layer" or supported or (kind == "media" and _fits_screen(condition)):
                yield from _rules(tinycss2.parse_rule_list(node.content), is_layered or kind == "layer")


def _declarations(block: Any, properties: Collection[str]) -> list[tuple[str, str, bool]]:
    nodes = (node for node in tinycss2.parse_blocks_contents(block, skip_comments=True) if node.type == "declaration")
    return [
        (
            name,
            tinycss2.serialize(part for part in node.value if part.type != "comment").strip().lower(),
            node.important,
        )
        for node in nodes
        if (name := _LONGHANDS.get(node.lower_name, node.lower_name)) in properties
    ]


def _matches(page: Document, selectors: str) -> Iterator[tuple[Element, tuple[int, int, int]]]:
    """A selector that the parser does not know, such as one with `::before`, matches nothing."""
    each = [""]
    for token in tinycss2.parse_component_value_list(selectors, skip_comments=True):
        each[-1:] = [each[-1], ""] if token == "," else [each[-1] + token.serialize()]
    for selector in each:
        with suppress(SelectorSyntaxError):
            yield from zip(page.select(selector), repeat(css_specificity(selector)[0]))


def _fits_screen(queries: str) -> bool:
    def holds(term: str) -> bool:
        if not (match := _WIDTH.fullmatch(term)):
            return term in ("all", "screen")
        pixels = float(match[3]) * (1 if match[4] == "px" else 16)
        return pixels <= SCREEN_PIXELS if (match[1] or match[2]) in ("min", ">") else pixels >= SCREEN_PIXELS

    def fits(query: str) -> bool:
        terms = re.split(r"\s+and\s+", re.sub(r"^(only|not)\s+", "", query))
        return all(map(holds, terms)) != query.startswith("not ")

    return any(fits(query.strip()) for query in queries.lower().split(","))
