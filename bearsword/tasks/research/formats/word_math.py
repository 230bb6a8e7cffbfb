"""A Word equation (Office Math Markup Language) on one line."""

from collections.abc import Callable
from typing import Any

from bearsword.tasks.research.formats.notation import GAP, fraction, lowered, raised, root, scripted
from bearsword.tasks.research.formats.word_styles import OFF, W, name_of, setting

M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"

_STRIKES = ("strikeH", "strikeV", "strikeBLTR", "strikeTLBR")


def formula(element: Any, text_of: Callable[[Any], str]) -> str:
    """`text_of` reads each child, be it a run or a further part of the equation."""
    name = name_of(element)
    children = [(name_of(child), text_of(child)) for child in element if not name_of(child).endswith("Pr")]
    texts = [text for _, text in children]
    if not any(texts) or element.find(f"{M}{name}Pr/{M}ctrlPr/{W}del") is not None:
        return "".join(texts)

    def option(key: str, default: str) -> str:
        value = setting(element, f"{name}Pr", key, namespace=M)
        return default if value is None else value

    def part(key: str) -> str:
        return "" if option(f"{key}Hide", "0") not in OFF else dict(children).get(key, "")

    match name:
        case "f":
            return fraction(part("num"), part("den"), has_bar=option("type", "bar") != "noBar")
        case "rad":
            return root(part("e"), part("deg"))
        case "sSub" | "sSup" | "sSubSup":
            return scripted(part("e"), part("sub"), part("sup"))
        case "sPre":
            return GAP + lowered(part("sub")) + raised(part("sup")) + part("e")
        case "limLow":
            return scripted(part("e"), low=part("lim"))
        case "limUpp":
            return scripted(part("e"), high=part("lim"))
        case "nary":
            return f"{scripted(option('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "d":
            return option("begChr", "(") + (option("sepChr", "|") or GAP).join(texts) + option("endChr", ")")
        case "acc":
            return part("e") + option("chr", "\u0302")
        case "bar":
            return scripted(part("e"), high="¯") if option("pos", "bot") == "top" else part("e")
        case "phant" if option("show", "1") in OFF:
            return GAP
        case "borderBox" if any(option(strike, "0") not in OFF for strike in _STRIKES):
            return GAP
        case "oMath" | "func":
            return GAP + (GAP if name == "func" else "").join(texts) + GAP
    return {"m": "; ", "eqArr": "; ", "oMathPara": "; ", "mr": " "}.get(name, "").join(texts)
