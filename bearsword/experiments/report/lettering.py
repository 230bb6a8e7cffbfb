"""Users' names as text that matplotlib can draw, with whatever fonts are installed."""

import textwrap
from collections.abc import Iterable

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from rich.cells import chop_cells

_OWN_FONT = "DejaVu Sans"  # It comes with matplotlib.
_MAX_LINES = 3


class Lettering:
    def __init__(self, names: Iterable[str]) -> None:
        self.families: list[str] = []
        self._missing = {letter for name in names for letter in name if letter.isprintable()}
        upright = {font.name for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400)}
        # "Last Resort" has a box for every letter, and colour fonts cannot be scaled.
        others = [name for name in upright if "Last Resort" not in name and "Color" not in name]
        for family in [_OWN_FONT, *sorted(others, key=lambda name: ("Sans" not in name, "Mono" in name, name))]:
            self._take_if_needed(family)
            if not self._missing:
                break

    def _take_if_needed(self, family: str) -> None:
        font = get_font(findfont(FontProperties(family=[family])))
        covered = {letter for letter in self._missing if font.get_char_index(ord(letter))}
        if covered or not self.families:
            self.families.append(family)
            self._missing -= covered

    def __call__(self, name: str, width: int) -> str:
        """The name in lines of `width` columns. A letter that no font has is written as its code."""
        letters = (ascii(one)[1:-1] if one in self._missing else one if one.isprintable() else " " for one in name)
        words = textwrap.wrap("".join(letters), width, break_on_hyphens=False)
        lines = [part for line in words for part in chop_cells(line, width)]  # Some letters are two columns wide.
        if len(lines) > _MAX_LINES:  # The settings that tell one name from the next come last.
            lines = [lines[0], f"…{lines[-2]}", lines[-1]]
        return "\n".join(lines)
