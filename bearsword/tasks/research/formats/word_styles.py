"""How a run of Word text looks, once its styles are applied (ECMA-376, part 1, 17.7)."""

import re
from collections.abc import Mapping
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
OFF = ("0", "false", "off")

Look = Mapping[str, str]

_TOGGLES = ("vanish", "strike")
_STYLE_OF = {"table": ("tbl", "tblPr", "tblStyle"), "paragraph": ("p", "pPr", "pStyle")}


class Styles:
    def __init__(self, root: Any) -> None:
        """`root` is that of `styles.xml`."""
        self._styles = {style.get(f"{W}styleId"): style for style in root.iterfind(f"{W}style")}
        defaults = (style for style in self._styles.values() if style.get(f"{W}default", "0") not in OFF)
        self._default_ids = {style.get(f"{W}type"): style.get(f"{W}styleId") for style in defaults}
        self._base = _properties(root.find(f"{W}docDefaults/{W}rPrDefault/{W}rPr"))
        self._looks: dict[tuple[str | None, ...], Look] = {}

    def headings(self) -> set[str]:
        names = {style_id: setting(style, "name") or "" for style_id, style in self._styles.items()}
        return {style_id for style_id, name in names.items() if re.match(r"[Hh]eading \d|Title$", name)}

    def look_of(self, run: Any) -> Look:
        """Each property's value, and under `rFonts` the font of Latin letters."""
        outer = (
            setting(element, group, name) or self._default_ids.get(kind)
            for kind, (tag, group, name) in _STYLE_OF.items()
            if (element := next(run.iterancestors(W + tag), None)) is not None
        )
        ids = (*outer, setting(run, "rPr", "rStyle"))
        if ids not in self._looks:
            self._looks[ids] = self._combined([self._inherited(each) for each in ids])
        return {**self._looks[ids], **_properties(run.find(f"{W}rPr"))}

    def _combined(self, levels: list[Look]) -> Look:
        """A toggle that a paragraph's style and a character style both set is off."""
        look = {name: value for level in (self._base, *levels) for name, value in level.items()}
        for name in _TOGGLES:
            look[name] = str(int(is_on(self._base, name) or sum(is_on(level, name) for level in levels) % 2))
        return look

    def _inherited(self, style_id: str | None) -> Look:
        look: dict[str, str] = {}
        seen = set()
        while style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            look = _properties(self._styles[style_id].find(f"{W}rPr")) | look
            style_id = setting(self._styles[style_id], "basedOn")
        return look


def is_on(look: Look, name: str) -> bool:
    return look.get(name, "0") not in OFF


def name_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def setting(element: Any, *path: str, namespace: str = W) -> str | None:
    found = element.find("/".join(namespace + step for step in path))
    return None if found is None else str(found.get(f"{namespace}val", "true"))


def _properties(group: Any) -> dict[str, str]:
    if group is None:
        return {}
    children = group.iterfind(f"{W}*")
    values = {name_of(child): child.get(f"{W}val", "true") for child in children if name_of(child) != "rFonts"}
    fonts = group.find(f"{W}rFonts[@{W}ascii]")
    return values if fonts is None else values | {"rFonts": fonts.get(f"{W}ascii")}
