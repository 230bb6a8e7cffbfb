"""A folder of documents, cut into passages."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from bearsword.support.errors import SetupError, UserError
from bearsword.support.yamlfile import read_text
from bearsword.tasks.research.formats.parts import LINES, PARAGRAPHS, Part, UnreadableError
from bearsword.tasks.research.formats.reading import READERS, parts_of
from bearsword.tasks.research.outputs import is_output

PLAIN = (".md", ".markdown", ".txt")
KINDS = "text, Markdown, PDF, Word or HTML"
MAX_FILES = 10_000
MAX_BYTES = 50_000_000
"""Of text, in all."""
MAX_FILE_BYTES = 200_000_000
MAX_PASSAGES = 300_000
PASSAGE_CHARACTERS = 1_000
SHORT_PASSAGE = 200

# A long line is cut after a sentence, or else at a space, or else anywhere.
_LONGEST = PASSAGE_CHARACTERS - 2
_PIECE = re.compile(rf".{{1,{_LONGEST}}}$|.{{1,{_LONGEST}}}(?:[.!?] |。)|.{{1,{_LONGEST}}} |.{{{_LONGEST}}}")
# A terminal's control sequences (ECMA-48), such as colours and links, and other control characters but for spacing.
_CODE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]"
    r"|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]"
)

Skip = Callable[[str, str], None]
"""Told a file's or a folder's name, and why it is not read."""
Reader = Callable[[bytes, str], Iterable[Part]]
"""Given a file's content and its suffix."""


class Passage(NamedTuple):
    number: int
    file: str
    """The path from the folder, with forward slashes."""
    first_line: int
    last_line: int
    text: str
    where: str = ""
    """Its page or section, where lines would mean nothing."""

    @property
    def place(self) -> str:
        return self.where or _span(LINES, self.first_line, self.last_line)

    def __str__(self) -> str:
        return f"[source:{self.number}] {self.file}, {self.place}\n{self.text}"


def without_codes(text: str) -> str:
    return _CODE.sub("", text)


def as_shown(passages: Iterable[Passage]) -> list[Passage]:
    return [each._replace(text=without_codes(each.text)) for each in passages]


def read_passages(folder: Path, skip: Skip = lambda name, reason: None, read: Reader = parts_of) -> list[Passage]:
    """Passages numbered from 1, in the order of their files' names."""
    passages: list[Passage] = []
    bytes_left = MAX_BYTES
    for path in _files(folder, skip):
        name = _name(path, folder)
        try:
            parts = _parts(path, bytes_left, read)
        except (UnreadableError, SetupError) as error:
            skip(name, str(error))
            continue
        bytes_left -= sum(map(_size, parts))
        _name_gaps(name, parts, skip)
        for passage in passages_in(name, parts, len(passages) + 1):
            if len(passages) == MAX_PASSAGES:
                raise UserError(f"{folder} holds more than the limit of {MAX_PASSAGES:,} passages.")
            passages.append(passage)
    if not passages:
        raise UserError(f"{folder} holds no text in {KINDS} files.")
    return passages


def passages_in(name: str, parts: Iterable[Part], first_number: int) -> Iterator[Passage]:
    """None runs from one part into the next, so each lies on one page."""
    cut = ((place, lines) for place, text in parts for lines in _cut(text))
    for number, (place, lines) in enumerate(cut, start=first_number):
        first, last = lines[0][0], lines[-1][0]
        where = {LINES: "", PARAGRAPHS: _span(PARAGRAPHS, (first + 1) // 2, (last + 1) // 2)}.get(place, place)
        yield Passage(number, name, first, last, "\n".join(line for _, line in lines), where)


def _parts(path: Path, bytes_left: int, read: Reader) -> list[Part]:
    suffix, parts = path.suffix.lower(), []
    found = [Part(LINES, _plain_text(path))] if suffix in PLAIN else read(_content(path), suffix)
    for part in found:
        if (bytes_left := bytes_left - _size(part)) < 0:
            raise UserError(f"With {path}, the documents hold more than the limit of {MAX_BYTES:,} bytes of text.")
        parts.append(part)
    return parts


def _plain_text(path: Path) -> str:
    if "\0" in (text := read_text(path, MAX_BYTES)):
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def _content(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UnreadableError(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableError(error.strerror) from None


def _size(part: Part) -> int:
    return len(part.text.encode())


def _name_gaps(name: str, parts: list[Part], skip: Skip) -> None:
    """A scanned page looks like any other to its owner, who would take it as read."""
    blank = [part.place for part in parts if not part.text.strip()]
    reason = "no text, as in a scan" if name.lower().endswith(".pdf") else "empty"
    if len(blank) == len(parts):
        skip(name, reason)
    elif reason != "empty":
        for place in blank:
            skip(f"{name} {place}", reason)


def _span(unit: str, first: int, last: int) -> str:
    return f"{unit} {first}" if first == last else f"{unit}s {first}-{last}"


def _files(folder: Path, skip: Skip) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")

    def wanted(path: Path) -> bool:
        try:
            reason = _reason_to_skip(path, folder)
        except OSError as error:
            reason = error.strerror
        if reason:
            skip(_name(path, folder), reason)
        return not reason

    def unreadable(error: OSError) -> None:
        skip(_name(Path(error.filename), folder), str(error.strerror))

    found: list[Path] = []
    size = 0
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = [name for name in sorted(folders) if wanted(Path(parent, name))]
        for path in filter(wanted, (Path(parent, name) for name in sorted(names))):
            found.append(path)
            size += path.stat().st_size * (path.suffix.lower() in PLAIN)
            if len(found) > MAX_FILES or size > MAX_BYTES:
                raise UserError(
                    f"{folder} holds more than the limit of {MAX_FILES:,} files or {MAX_BYTES:,} bytes of text."
                )
    return sorted(found, key=Path.as_posix)


def _reason_to_skip(path: Path, folder: Path) -> str | None:
    """Hidden files and links that lead outside are passed over: their text would be sent to the model.

    So are earlier reports, which are not sources, and which would change the documents under a run that resumes.
    """
    if path.name.startswith("."):
        return "hidden"
    if path.is_dir():
        return "a link to a folder" if path.is_symlink() else None
    if is_output(path):
        return "written by a research run"
    if path.suffix.lower() == ".doc":
        return "an old kind of Word file: save it as .docx"
    if path.suffix.lower() not in (*PLAIN, *READERS):
        return f"not {KINDS}"
    if not path.is_file():
        return "a broken link" if path.is_symlink() else "not a plain file"
    return None if path.resolve().is_relative_to(folder.resolve()) else "a link that leads outside the folder"


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix().encode(errors="replace").decode()


def _cut(text: str) -> Iterator[list[tuple[int, str]]]:
    """Numbered lines, a passage at a time. A heading or a short paragraph stays with what follows it."""
    lines: list[tuple[int, str]] = []
    size = 0
    after_gap = has_body = False
    for number, line in _lines(text):
        if not line:
            after_gap = True
            continue
        new_section = line.startswith("#") and has_body
        if lines and (size + len(line) > PASSAGE_CHARACTERS or new_section or (after_gap and size >= SHORT_PASSAGE)):
            yield lines
            lines, size, has_body = [], 0, False
        lines.append((number, line))
        size, after_gap = size + len(line) + 1, False
        has_body |= not line.startswith("#")
    if lines:
        yield lines


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(map(str.rstrip, text.split("\n")), start=1):
        pieces = _PIECE.findall(line) if len(line) > PASSAGE_CHARACTERS else [line]
        yield from ((number, piece.rstrip()) for piece in pieces)
