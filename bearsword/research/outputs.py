"""The files that a research run leaves in its folder."""

from pathlib import Path

from bearsword.errors import UserError

TAPE = "tape.jsonl"
REPORT = "report.md"
UNFINISHED = "unfinished.md"
DRAFTS = "drafts.txt"

_TEXTS = (REPORT, UNFINISHED, DRAFTS)


def is_output(path: Path) -> bool:
    return path.name in _TEXTS and (path.parent / TAPE).exists()


def require_own(folder: Path) -> None:
    for path in (folder / name for name in _TEXTS):
        if path.exists() and not is_output(path):
            raise UserError(f"{path} exists and would be overwritten. Choose another folder.")
