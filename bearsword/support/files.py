"""We change only files that we made, and never leave half of one in place.

A file is known by its content, not by its name or by a list, so that the rule holds for folders that were moved or
copied. A command calls `require_ours` on each file that it may write before it does any work, and then writes with
`replacing` and deletes with `remove`, which apply the rule again.
"""

import os
import re
import shutil
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os.path import lexists, realpath
from pathlib import Path
from typing import Self, TextIO

from bearsword.support.errors import UserError

_OPENING_BYTES = 16_384
_DRAFT = re.compile(r"\.(?P<name>.+)\.\d+-\d+\.draft")
_SEAL = re.compile(rb"^.*Written by bearsword, checksum (?P<checksum>[0-9a-f]{8}).*\n?", re.MULTILINE)


@dataclass(frozen=True)
class FileKind:
    """A kind of file that we write. One is only ever replaced by another of its kind."""

    name: str
    """As in "a tape"."""
    recognises: Callable[[Path], bool]
    """Asked only about a regular file that is not empty."""

    @classmethod
    def opening(cls, name: str, pattern: str) -> Self:
        """Files whose start matches a regular expression, in which a dot matches any byte."""

        def recognises(path: Path) -> bool:
            with path.open("rb") as file:
                return re.match(pattern.encode(), file.read(_OPENING_BYTES), re.DOTALL) is not None

        return cls(name, recognises)


def sealed(text: str, comment: str = "# {}") -> str:
    """With a last line by which `seal_holds` tells whether anyone has edited it. For text that invites editing."""
    return text + comment.format(f"Written by bearsword, checksum {_checksum(text.encode())}") + "\n"


def seal_holds(path: Path) -> bool | None:
    """None for a file with no seal."""
    content = path.read_bytes()
    if not (seals := list(_SEAL.finditer(content))):
        return None
    seal = seals[-1]
    return seal["checksum"].decode() == _checksum(content[: seal.start()] + content[seal.end() :])


def _checksum(content: bytes) -> str:
    return format(zlib.crc32(content.replace(b"\r", b"")), "08x")  # Git may change line endings.


def is_ours(path: Path, kind: FileKind) -> bool:
    """We make no links, so a link is never ours."""
    return not path.is_symlink() and path.is_file() and path.stat().st_size > 0 and kind.recognises(path)


def require_ours(path: Path, kind: FileKind, *, inputs: Iterable[Path] = ()) -> None:
    """Refuse unless `path` can be written with no loss. `inputs` are the command's other files. Changes nothing."""
    try:
        os.fsencode(path)
        objection = _objection(path, kind, inputs)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    except UnicodeEncodeError:
        raise UserError(f"Cannot write {path}: its name needs UTF-8. Set PYTHONUTF8=1, or a UTF-8 locale.") from None
    if objection:
        raise UserError(f"Will not write {path}: {objection}. Move it away, or name another place to write.")
    place = path if lexists(path) else next(filter(lexists, path.absolute().parents))
    if place != path and not place.is_dir():
        raise UserError(f"Cannot write {path}: {place} is not a folder.")
    if not all(os.access(each, os.W_OK) for each in ([path, path.parent] if place == path else [place])):
        raise UserError(f"Cannot write {path}: Permission denied.")


def _objection(path: Path, kind: FileKind, inputs: Iterable[Path]) -> str | None:
    for other in inputs:
        if path.samefile(other) if path.exists() and other.exists() else realpath(path) == realpath(other):
            return "this command uses that file for something else"
    if path.is_symlink():
        return "it is a link"
    if not path.exists():
        return None
    if not path.is_file():
        return "it is a folder" if path.is_dir() else "it is not a plain file"
    # An empty file, as mktemp makes, has nothing to lose.
    if path.stat().st_size and not kind.recognises(path):
        return f"it exists, and is not {kind.name} as bearsword wrote it"
    return None


@contextmanager
def replacing(path: Path, kind: FileKind) -> Iterator[TextIO]:
    """A text file that takes the place of `path` once it is whole. Bytes go to its `buffer`."""
    require_ours(path, kind)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.draft")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            if path.exists():
                shutil.copymode(path, draft)  # A private file stays private.
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(path: Path, kind: FileKind) -> Iterator[TextIO]:
    """`replacing`, for a caller that has nothing to add when the disk fails."""
    try:
        with replacing(path, kind) as file:
            yield file
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None


def remove(path: Path, kind: FileKind) -> None:
    """Delete `path` if it is ours. Anything else stays."""
    if is_ours(path, kind):
        path.unlink()


def remove_drafts(folder: Path, names: Iterable[str]) -> None:
    """Delete what a kill left of `replacing` these files. The caller must know that nobody is writing them."""
    wanted = set(names)
    for path in folder.glob(".*.draft"):
        if (draft := _DRAFT.fullmatch(path.name)) and draft["name"] in wanted:
            path.unlink()
