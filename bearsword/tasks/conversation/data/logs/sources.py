"""The records in a file, a folder or an archive, compressed or not. A record is a JSON object or a table's row."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from bearsword.support.errors import UserError
from bearsword.support.json_entries import JsonEntry, as_text, streamed_entries
from bearsword.tasks.conversation.data.logs.names import LogNames
from bearsword.tasks.conversation.data.logs.tables import rows_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_OF_LOGS = re.compile(r"(?i).*\.(json|jsonl|ndjson|log|csv|tsv|zip|tar|tgz|gz|bz2|xz|zst|parquet|xlsx)([.-]\d+)?")
_COMPRESSED: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, tarfile.TarError)
_DEEPEST = 4
_TAR_MARK = slice(257, 262)
_BEFORE_JSON = re.compile(r"(?:[\s\ufeff]|(?:#|//|```).*\n)*+([\[{]|$)")

Counting = Callable[[int], None]


class Source(NamedTuple):
    """One file, or one member of an archive."""

    name: str
    records: Iterator[JsonEntry | UserError]


def files_of(path: Path) -> list[Path]:
    """Of a folder, those at any depth that are named like logs."""
    if not path.is_dir():
        if path.exists() and not path.is_file():
            raise UserError(f"Cannot read {path}: it is not a plain file.")
        return [path]
    files = [each for each in path.rglob("*") if _is_wanted(each.relative_to(path).as_posix()) and each.is_file()]
    if not files:
        raise UserError(f"{path} is a folder, but holds no .json, .jsonl, .csv or .tsv file, nor a compressed one.")
    return sorted(files, key=lambda each: _in_natural_order(str(each)))


def records_of(
    path: Path, names: LogNames, on_disk: Counting | None = None, unpacked: Counting | None = None
) -> Iterator[Source]:
    """The last two are told of each run of bytes that is read, before and after any decompression."""
    try:
        with path.open("rb") as file:
            yield from _sources(_counted(file, str(path), on_disk), str(path), names, unpacked, 0)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def _sources(
    file: io.BufferedReader, name: str, names: LogNames, told: Counting | None, depth: int
) -> Iterator[Source]:
    start = file.peek(512)
    if depth > _DEEPEST:
        raise UserError(f"{name} is packed more than {_DEEPEST} times over. Unpack it.")
    try:
        if parts := _parts(file, start, name):
            for part, its_name in parts:
                yield from _sources(_counted(part, its_name), its_name, names, told, depth + 1)
            return
    except _DAMAGED as error:
        raise _damage(name, error) from None
    if start.startswith(b"PAR1"):
        raise UserError(f"{name} is a Parquet file. Export it as JSONL or CSV.")
    text = as_text(_counted(file, name, told))
    is_json = _BEFORE_JSON.match(start.decode(text.encoding, "ignore")) or re.search(r"(?i)\.(nd)?jsonl?\b", name[-12:])
    yield Source(name, streamed_entries(text, name) if is_json else rows_of(text, name, names))


def _parts(file: io.BufferedReader, start: bytes, name: str) -> Iterator[tuple[Any, str]] | None:
    """None for a file that is not packed."""
    for mark, opener in _COMPRESSED.items():
        if start.startswith(mark):
            return iter([(opener(file), name)])
    if start.startswith(b"PK\x03\x04"):
        return _of_zip(file, name)
    return _of_tar(file, name) if start[_TAR_MARK] == b"ustar" and b"\0" in start else None


def _of_zip(file: io.BufferedReader, name: str) -> Iterator[tuple[Any, str]]:
    with zipfile.ZipFile(file) as archive:
        if "[Content_Types].xml" in archive.namelist():
            raise UserError(f"{name} is an Office file. Save its table as CSV.")
        for member in sorted(filter(_is_wanted, archive.namelist()), key=_in_natural_order):
            try:
                part = archive.open(member)
            except RuntimeError as error:  # It has a password, or a rare compression.
                raise _damage(name, error) from None
            yield part, f"{name}/{member}"


def _of_tar(file: io.BufferedReader, name: str) -> Iterator[tuple[Any, str]]:
    with tarfile.open(fileobj=file, mode="r|") as archive:
        for member in archive:
            if member.isfile() and _is_wanted(member.name):
                yield archive.extractfile(member), f"{name}/{member.name}"


def _is_wanted(name: str) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts)
    return not hidden and _OF_LOGS.fullmatch(name) is not None


def _in_natural_order(name: str) -> list[str]:
    """
    >>> sorted(["day10", "day9"], key=_in_natural_order)
    ['day9', 'day10']
    """
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _damage(name: str, error: Exception) -> UserError:
    return UserError(f"Cannot read {name}: {str(error).rstrip('.')}. Is it damaged, or cut short?")


def _counted(file: Any, name: str, told: Counting | None = None) -> io.BufferedReader:
    return io.BufferedReader(_Counted(file, name, told), 1 << 16)


class _Counted(io.RawIOBase):
    """Reads whole buffers, so that a peek sees enough, and names the file when unpacking fails."""

    def __init__(self, file: Any, name: str, told: Counting | None) -> None:
        self._file, self._name, self._told = file, name, told

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        with suppress(AttributeError):  # A member of a tar stream cannot say.
            return bool(self._file.seekable())
        return False

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._file.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        try:
            count = int(self._file.readinto(buffer))
        except _DAMAGED as error:
            raise _damage(self._name, error) from None
        if self._told:
            self._told(count)
        return count
