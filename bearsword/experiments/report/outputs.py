"""The files of a report: their names, and how to tell each from a file of the user's."""

import re
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from bearsword.support.files import FileKind, is_ours, remove, require_ours, seal_holds, writing

PAGE = "report.html"
MAKER = "bearsword"
"""In the metadata of a PNG or PDF figure. An editor puts its own name there."""

_OUR_NAME = re.compile(
    r"(overview|\d\d+-.*-(reward|frontier|arms|landscape|reads|writes|ranking)(-\d+)?)\.(png|pdf|svg|tex)"
)
_UNSIGNED_OVERVIEW = b"pHYs\0\0\x1a\x25\0\0\x1a\x25\x01"  # 170 dots an inch, straight after the header.


def _is_our_png(path: Path) -> bool:
    """Those of 0.1.0 are not signed. They are in the page beside them, but for the overview of a lone scenario."""
    png, page = path.read_bytes(), path.parent.parent / PAGE
    if f"tEXtSoftware\0{MAKER}".encode() in png[:100]:
        return True
    if not is_ours(page, REPORT):
        return False
    text = page.read_bytes()
    unshown = path.name == "overview.png" and b'id="scenario-2"' not in text and b'name="generator"' not in text
    return b"base64," + b64encode(png) + b'"' in text or (unshown and png[37:50] == _UNSIGNED_OVERVIEW)


REPORT = FileKind.opening("a report", r".*· bearsword report</title>")
_KINDS = {
    ".html": REPORT,
    ".png": FileKind("a figure", _is_our_png),
    ".pdf": FileKind("a figure", lambda path: f"/Producer ({MAKER})".encode() in path.read_bytes()),
    ".svg": FileKind("a figure", lambda path: bool(seal_holds(path))),
    ".tex": FileKind("a table", lambda path: bool(seal_holds(path))),
}


def stem_of(number: int, scenario: str) -> str:
    """
    >>> stem_of(3, "../large(context=4)")
    '03-large-context-4'
    """
    words = "-".join(re.findall(r"[^\W_]+", scenario))[:40].rstrip("-")
    return f"{number:02}-{words or 'scenario'}"


def write_all(folder: Path, files: Mapping[str, bytes]) -> None:
    """Nothing changes unless every file can be written. An earlier report's go, so that none outlives its scenario."""
    paths = {folder / name: content for name, content in files.items()}
    for path in paths:
        require_ours(path, _KINDS[path.suffix])
    for path in [*folder.glob("figures/*"), *folder.glob("tables/*")]:
        if path not in paths and _OUR_NAME.fullmatch(path.name):
            remove(path, _KINDS[path.suffix])
    for path in sorted(paths, key=lambda path: path.name == PAGE):  # The old page vouches for old figures.
        with writing(path, _KINDS[path.suffix]) as file:
            file.buffer.write(paths[path])
