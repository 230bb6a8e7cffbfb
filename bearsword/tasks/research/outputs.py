"""The files that a research run leaves in its folder."""

from pathlib import Path

from bearsword.agents.llm.tape_format import TAPES
from bearsword.support.errors import UserError
from bearsword.support.files import FileKind, is_ours, remove, replacing, require_ours, seal_holds, sealed, writing
from bearsword.teams.team import SHARED

TAPE = "tape.jsonl"
LEADS_TAPE = f"{TAPES}/lead.jsonl"
VECTORS = "vectors.db"
REPORT = "report.md"
UNFINISHED = "unfinished.md"
DRAFTS = "drafts.txt"

_A_TAPE = FileKind.opening("a research tape", r'\{"type":"tape",[^\n]*"task":"research"')
_A_REPORT = FileKind("a report", lambda path: True)  # One that differs from ours is never written over.


def _working_file(name: str, opening: str) -> FileKind:
    """Those of release 0.1.0 have no seal."""
    opens = FileKind.opening(name, opening).recognises
    return FileKind(name, lambda path: opens(path) and seal_holds(path) is not False)


_KINDS = {
    REPORT: _A_REPORT,
    UNFINISHED: _working_file("an unfinished report", r"# [^\n]*\n\r?\nQuestion: "),
    DRAFTS: _working_file("a list of drafts", r"===== (Chapter \d|Note )|\r?\n(# Written by bearsword|\Z)"),
}


def has_begun(folder: Path) -> bool:
    return any(is_ours(folder / tape, _A_TAPE) for tape in (TAPE, LEADS_TAPE))


def is_output(path: Path) -> bool:
    return path.name in (TAPE, *_KINDS) and has_begun(path.parent)


def require_own(folder: Path, *, team: bool, embeds: bool) -> None:
    own, other = (LEADS_TAPE, TAPE) if team else (TAPE, LEADS_TAPE)
    require_ours(folder / own, _A_TAPE)
    if is_ours(folder / other, _A_TAPE):
        raise UserError(f"{folder} holds a run of {'one agent' if team else 'several agents'}. Choose another folder.")
    for name in [SHARED] * team + [VECTORS] * embeds:  # These are note stores, as one of the user's might be.
        if (folder / name).exists() and not has_begun(folder):
            raise UserError(f"{folder / name} exists and would be changed. Choose another folder.")
    for name, kind in _KINDS.items():
        if (folder / name).exists() and not is_output(folder / name):
            raise UserError(f"{folder / name} exists and would be overwritten. Choose another folder.")
        require_ours(folder / name, kind)


def save_progress(folder: Path, report: str, drafts: str) -> None:
    for name, text in (DRAFTS, sealed(drafts)), (UNFINISHED, sealed(f"{report}\n", "<!-- {} -->")):
        with replacing(folder / name, _KINDS[name]) as file:
            file.write(text)


def finish(folder: Path, report: str) -> bool:
    """Write the report, unless the folder has another. Return whether the folder now has this one."""
    path = folder / REPORT
    if not is_ours(path, _A_REPORT):
        with writing(path, _A_REPORT) as file:
            file.write(report)
    remove(folder / UNFINISHED, _KINDS[UNFINISHED])
    return path.read_text(encoding="utf-8", errors="replace") == report
