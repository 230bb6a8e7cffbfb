"""A folder of text and Markdown files, cut into passages."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bearsword.errors import UserError
from bearsword.research.outputs import is_output
from bearsword.yamlfile import read_text

SUFFIXES = (".md", ".markdown", ".txt")
MAX_FILES = 10_000
MAX_BYTES = 50_000_000
MAX_PASSAGES = 300_000
PASSAGE_CHARACTERS = 1_000
SHORT_PASSAGE = 200

# A long line is cut after a sentence, or else at a space, or else anywhere.
_LONGEST = PASSAGE_CHARACTERS - 2
_PIECE = re.compile(rf".{{1,{_LONGEST}}}$|.{{1,{_LONGEST}}}(?:[.!?] |。)|.{{1,{_LONGEST}}} |.{{{_LONGEST}}}")


class Passage(NamedTuple):
    number: int
    file: str
    """The path from the folder, with forward slashes."""
    first_line: int
    last_line: int
    text: str

    @property
    def place(self) -> str:
        one_line = self.first_line == self.last_line
        return f"line {self.first_line}" if one_line else f"lines {self.first_line}-{self.last_line}"

    def __str__(self) -> str:
        return f"[source:{self.number}] {self.file}, {self.place}\n{self.text}"


def read_passages(folder: Path) -> list[Passage]:
    """Passages numbered from 1, in the order of their files' names."""
    passages: list[Passage] = []
    for path in _files(folder):
        text = read_text(path, MAX_BYTES)
        if "\0" in text:
            raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.")
        name = path.relative_to(folder).as_posix().encode(errors="replace").decode()
        for lines in _cut(text):
            if len(passages) == MAX_PASSAGES:
                raise UserError(f"{folder} holds more than the limit of {MAX_PASSAGES:,} passages.")
            body = "\n".join(line for _, line in lines)
            passages.append(Passage(len(passages) + 1, name, lines[0][0], lines[-1][0], body))
    if not passages:
        raise UserError(f"{folder} holds no text in {', '.join(SUFFIXES)} files.")
    return passages


def _files(folder: Path) -> list[Path]:
    """Hidden files and links that lead outside are passed over: their text would be sent to the model.

    So are earlier reports, which are not sources, and which would change the documents under a run that resumes.
    """
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    found: list[Path] = []
    size = 0
    for path in folder.rglob("*"):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if hidden or path.suffix.lower() not in SUFFIXES or not path.is_file():
            continue
        if path.resolve().is_relative_to(folder.resolve()) and not is_output(path):
            found.append(path)
            size += path.stat().st_size
        if len(found) > MAX_FILES or size > MAX_BYTES:
            raise UserError(
                f"{folder} holds more than the limit of {MAX_FILES:,} files or {MAX_BYTES:,} bytes of text."
            )
    return sorted(found, key=Path.as_posix)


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
