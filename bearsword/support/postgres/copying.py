"""Rows in bulk: streamed out, and copied in from the tables of an SQLite file."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

import psycopg

Rows = Callable[[str], Iterable[tuple[Any, ...]]]
"""Runs a query."""

_cursors = count()


def streamed(db: psycopg.Connection[Any], query: str) -> Iterator[tuple[Any, ...]]:
    with db.cursor(f"rows_{next(_cursors)}", binary=True) as cursor:
        cursor.execute(query.encode())
        while batch := cursor.fetchmany(10_000):
            yield from batch


def copy_table(rows: Rows, db: psycopg.Connection[Any], table: str, source: str | None = None) -> int:
    """The file has each of the table's columns, under the same name. Return the count of rows."""
    described, copied = db.execute(f"SELECT * FROM {table} LIMIT 0".encode()).description or [], 0
    names = ", ".join(f'"{column.name}"' for column in described)
    selected = ", ".join(
        f'CAST("{column.name}" AS BLOB)' if column.type_display == "bytea" else f'"{column.name}"'
        for column in described
    )
    with db.cursor().copy(f"COPY {table} ({names}) FROM STDIN".encode()) as copy:
        for row in rows(f"SELECT {selected} FROM {source or table}"):
            copy.write_row(row)
            copied += 1
    db.execute(f"ANALYZE {table}".encode())
    return copied


def carry_on(db: psycopg.Connection[Any], sequence: str, last: int | None) -> None:
    """Have a sequence go on from the last number that the file gave."""
    db.execute("SELECT setval(%s, %s, false)", (sequence, (last or 0) + 1))
