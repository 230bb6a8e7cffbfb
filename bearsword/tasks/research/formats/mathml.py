"""A MathML formula on one line."""

import re
from collections.abc import Callable
from itertools import zip_longest

from turbohtml import Element

from bearsword.tasks.research.formats.notation import GAP, fraction, lowered, raised, root, scripted, unmarked

_UNSEEN = {"annotation", "annotation-xml", "mphantom"}
_INVISIBLE_OPERATOR = re.compile("[\u2061-\u2064]")
_NO_LINE = re.compile(r"0*\.?0+[a-z%]*")


def name_of(element: Element) -> str:
    """Less any prefix, as in `m:mfrac`."""
    return element.tag.rpartition(":")[2]


def formula(element: Element, is_shown: Callable[[Element], bool]) -> str:
    name, notation = name_of(element), element.attr("notation") or ""
    if name in _UNSEEN or "strike" in notation or not is_shown(element):
        return ""
    nodes = [child for child in element.children if isinstance(child, Element)]
    if not nodes or name == "mtext":
        own = unmarked(element.text)
        text = " " if name == "mspace" else _INVISIBLE_OPERATOR.sub(GAP, own if name == "mtext" else own.strip())
        return GAP + text + GAP if name == "mi" and len(text) > 1 else text  # As in sin x.
    parts = [formula(node, is_shown) for node in nodes]
    first, second, third, *_ = *parts, "", ""
    match name:
        case "mfrac":
            return fraction(first, second, has_bar=not _NO_LINE.fullmatch(element.attr("linethickness") or ""))
        case "msqrt" | "menclose" if name == "msqrt" or "radical" in notation:
            return root("".join(parts))
        case "mroot":
            return root(first, second)
        case "msup" | "mover":
            return scripted(first, high=second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return scripted(first, second, third)
        case "mmultiscripts":
            split = next((place for place, node in enumerate(nodes) if name_of(node) == "mprescripts"), len(nodes))
            return GAP + _scripts(parts[split + 1 :]) + first + _scripts(parts[1:split])
        case "mfenced":
            separator = (element.attr("separators", ",") or "").strip()[:1] + " "
            return f"{element.attr('open', '(')}{separator.join(parts)}{element.attr('close', ')')}"
        case "semantics" | "maction":
            return first
    return {"mtable": "; ", "mtr": " ", "mlabeledtr": " "}.get(name, "").join(parts)


def _scripts(pairs: list[str]) -> str:
    return "".join(lowered(low) + raised(high) for low, high in zip_longest(pairs[::2], pairs[1::2], fillvalue=""))
