"""Fonts that draw other signs than their letters say. In Symbol, `mg` shows as μg."""

from string import ascii_letters

_UNKNOWN = "\ufffd"
_PRIVATE = range(0xF020, 0xF100)  # Where Windows puts a symbol font's 224 signs.
_PICTURES = ("wingdings", "webdings", "zapf dingbats", "zapfdingbats")
_SYMBOL = (
    {sign: sign for sign in " !#%&()+,./0123456789:;<=>?[]_{|}°±"}
    | dict(zip(ascii_letters, "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True))
    | dict(zip("-*~\xa2\xa3\xa4\xa5\xab\xac\xad\xae\xaf\xb2\xb3\xb4", "−∗∼′≤⁄∞↔←↑→↓″≥×", strict=True))
    | dict(zip("\xb5\xb6\xb7\xb8\xb9\xba\xbb\xd2\xd3\xd4\xd6\xd7\xe5\xf2", "∝∂•÷≠≡≈®©™√⋅∑∫", strict=True))
)


def drawn(text: str, font: str) -> str:
    """A sign that is not known is marked, so that the words around it cannot be quoted without it."""
    font = font.casefold()
    if font != "symbol" and not font.startswith(_PICTURES):
        return text
    signs = _SYMBOL if font == "symbol" else {" ": " "}
    codes = (chr(ord(letter) - 0xF000) if ord(letter) in _PRIVATE else letter for letter in text)
    return "".join(signs.get(code, _UNKNOWN) if code <= "\xff" else code for code in codes)
