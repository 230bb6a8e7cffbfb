"""A CSV or TSV file's rows, as records."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from typing import TextIO

from bearsword.support.errors import UserError
from bearsword.support.json_entries import MAX_ENTRY, JsonEntry, require_text
from bearsword.tasks.conversation.data.logs.names import LogNames, plain_key

_DELIMITERS = ",;\t|"
_TITLE_LINES = 20
_LONGEST_HEADER = 100_000


def rows_of(file: TextIO, source: str, names: LogNames) -> Iterator[JsonEntry | UserError]:
    """The header is the first line that names a column of text. An empty cell is a key that is absent."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ENTRY))
    lines = _lines(file, source)
    opening = list(islice(lines, _TITLE_LINES))
    if not (found := _header(opening, names)):
        first = next((line for line in opening if line.strip()), "").strip()[:200]
        wanted = "a column of text, such as `content`. Give `--text` and `--role` the names of yours"
        yield UserError(f"{source}: it is not JSON, and no line names {wanted}. It starts with {first!r}.")
        return
    number, delimiter, header = found
    rows = csv.reader(chain(opening[number + 1 :], lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        where = f"{source}, line {(line := number + 2 + rows.line_num)}"
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            mistake = UserError(f"{where}: {error}. Close each quote, and write one inside a text twice.")
            if number + 1 + rows.line_num > line:  # It may have taken in other rows.
                raise mistake from None
            yield mistake
            continue
        if any(map(str.strip, cells[len(header) :])):
            yield UserError(f"{where}: more cells than the header has. Put a text with {delimiter!r} in quotes.")
        elif (row := _record(header, cells)) and list(map(_key, cells)) != header:  # Joined files repeat it.
            yield JsonEntry(row, where)


def _lines(file: TextIO, source: str) -> Iterator[str]:
    try:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ENTRY), ""), 1):
            yield require_text(line, source, number)
    except UnicodeError:
        raise UserError(f"{source}: not UTF-8 text. Save the file as UTF-8.") from None


def _header(lines: list[str], names: LogNames) -> tuple[int, str, list[str]] | None:
    for number, line in enumerate(lines):
        splits = {mark: next(csv.reader([line[:_LONGEST_HEADER]], delimiter=mark), []) for mark in _DELIMITERS}
        delimiter = max(splits, key=lambda mark: len(splits[mark]))
        header = list(map(_key, splits[delimiter]))
        if sum(map(bool, header)) > 1 and any(plain_key(key) in names.of_any_text for key in header):
            return number, delimiter, header
    return None


def _key(cell: str) -> str:
    return cell.strip('\ufeff \t\xa0"').lower()


def _record(header: list[str], cells: list[str]) -> dict[str, str]:
    """Of two columns with one name, the first counts."""
    pairs = zip(header, map(str.strip, cells), strict=False)
    return dict(reversed([(key, cell) for key, cell in pairs if key and cell and cell not in ("\\N", "NULL")]))
