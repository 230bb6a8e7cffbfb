"""CSV in which text stays text: a name that a spreadsheet would take for a formula gets a leading apostrophe."""

import csv
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bearsword.support.files import FileKind, replacing
from bearsword.support.kernels import Array

Row = dict[str, Any]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_NESTED = (list, tuple, dict)


def cell(value: Any) -> Any:
    if value is None or type(value) is int:
        return value
    if isinstance(value, float):
        return "" if math.isnan(value) else float(value) + 0.0
    if isinstance(value, _NESTED):
        return json.dumps(value, ensure_ascii=False, default=repr)
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def line(values: Iterable[Any]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(map(cell, values))
    return text.getvalue().removesuffix("\r\n")


@contextmanager
def row_writer(
    path: Path, kind: FileKind, columns: Sequence[str]
) -> Iterator[Callable[[Iterable[Mapping[str, Any]]], None]]:
    with replacing(path, kind) as file:
        writer = csv.writer(file)
        writer.writerow(map(cell, columns))
        yield lambda rows: writer.writerows(map(cell, map(row.get, columns)) for row in rows)


def read_rows(path: Path, text_columns: Iterable[str]) -> list[Row]:
    """Numbers come back as floats, and blanks as NaN."""
    text = set(text_columns)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [
            {key: value.removeprefix("'") if key in text else _number(value) for key, value in row.items()}
            for row in csv.DictReader(file)
        ]


def _number(text: str) -> float | str:
    try:
        return float(text or "nan")
    except ValueError:
        return text


def column_text(values: Array) -> list[str]:
    """Each number as text. Columns of turns hold few distinct values, so each is formatted once."""
    if values.dtype == object:  # Names that need no quoting.
        return list(values)
    distinct, places = np.unique(values, return_inverse=True)
    texts = ["" if value != value else str(value) for value in distinct]
    column: list[str] = np.array(texts, object)[places].tolist()
    return column
