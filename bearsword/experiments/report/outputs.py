"""The files of a report: their names, and how to tell each from a file of the user's."""

import re
from collections.abc import Mapping
from pathlib import Path

from bearsword.support.files import FileKind, remove, require_ours, seal_holds, writing

PAGE = "report.html"
MAKER = "bearsword"
"""In the metadata of a PNG or PDF figure. An editor puts its own name there."""

_OUR_NAME = re.compile(
    r"(overview|\d\d+-.*-(reward|frontier|arms|landscape|reads|writes|ranking|recall|recall-tokens|recall-write-calls)(-\d+)?)\.(png|pdf|svg|tex)"
)

REPORT = FileKind.opening("a report", r".*· bearsword report</title>")
_KINDS = {
    ".html": REPORT,
    ".png": FileKind.opening("a figure", rf".{{,80}}tEXtSoftware\0{MAKER}"),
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
    for path in paths:
        with writing(path, _KINDS[path.suffix]) as file:
            file.buffer.write(paths[path])
