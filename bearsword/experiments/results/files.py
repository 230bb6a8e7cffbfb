"""The files that a sweep writes into its results folder, and how each is told from a user's file of that name."""

from contextlib import suppress
from pathlib import Path

import yaml

from bearsword.support.errors import UserError
from bearsword.support.files import FileKind, is_ours, remove, remove_drafts, require_ours

DATABASE = "results.db"
LOCK = ".lock"

_NAMES = "scenario,agent,bandit"
# Every release begins each table with these columns.
_FIRST_COLUMNS = {
    "runs": f"{_NAMES},kind,seed,status,",
    "summary": f"{_NAMES},rank,runs,failed,",
    "curves": f"{_NAMES},turn,reward,reward_low,",
    "arms": f"{_NAMES},arm,share,mean_reward",
    "pairs": f"{_NAMES},other_agent,other_bandit,",
    "references": "scenario,reference,schedule,reward,",
    "landscape": "scenario,read_rate,write_rate,reward",
    "episodes": f"{_NAMES},seed,episode,turns,",
    "turns": f"{_NAMES},seed,turn,episode,",
    "users": f"{_NAMES},user,turns,questions,",
    "recall": f"{_NAMES},kind,unit,units,",
}


def _is_resolved_config(path: Path) -> bool:
    """We write no comments, so one with a comment has become the user's. Edited values are meant for the next sweep."""
    text = path.read_text(encoding="utf-8", errors="replace")
    try:
        values = [token.value for token in yaml.scan(text, yaml.CBaseLoader) if isinstance(token, yaml.ScalarToken)]
    except yaml.YAMLError:
        return False
    return "\nversions:\n  bearsword: " in text and text.count("#") == "".join(values).count("#")


KINDS = {
    # SQLite keeps the text of the schema on a file's first page. Opening the file to ask could change it.
    DATABASE: FileKind.opening(
        "a sweep's database", r"SQLite format 3\x00.*CREATE TABLE groups \(names TEXT PRIMARY KEY, identity TEXT"
    ),
    LOCK: FileKind("a lock", lambda path: False),
    **{f"{table}.csv": FileKind.opening("a sweep's table", columns) for table, columns in _FIRST_COLUMNS.items()},
    "config.yaml": FileKind("a sweep's config", _is_resolved_config),
    "errors.log": FileKind.opening("a sweep's list of failures", r"[^\n]+ / [^\n]+ / [^\n]+ / seed \d+\r?\n"),
}


def require_results_folder(folder: Path) -> None:
    """Refuse unless a sweep can write all its files into `folder` with no loss. Changes nothing."""
    for name, kind in KINDS.items():
        require_ours(folder / name, kind)
    if not is_ours(folder / DATABASE, KINDS[DATABASE]):
        # Tables without their database are the only copy of some other sweep's results.
        for name in (name for name, kind in KINDS.items() if is_ours(folder / name, kind)):
            raise UserError(f"{folder} has a {name} that no sweep there wrote. Give this sweep another --out folder.")


def remove_results(folder: Path) -> None:
    """Delete what a sweep wrote into `folder`, and the folder if that empties it. A user's files stay."""
    if folder.is_symlink() or not is_ours(folder / DATABASE, KINDS[DATABASE]):
        return
    remove_drafts(folder, KINDS)
    for name, kind in reversed(KINDS.items()):  # The database goes last, so that a kill leaves a folder that we know.
        remove(folder / name, kind)
    with suppress(OSError):
        if not (folder / LOCK).stat().st_size:
            (folder / LOCK).unlink()
    with suppress(OSError):
        folder.rmdir()
