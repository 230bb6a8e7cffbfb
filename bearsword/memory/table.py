"""What a note store must know of a table in which another kind of memory lies beside the notes."""

import base64
import sqlite3
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

Row = dict[str, Any]


class Table(NamedTuple):
    name: str
    statements: tuple[str, ...]
    """They make the table and its indexes, each `IF NOT EXISTS`. It must have a column `namespace`."""
    note_column: str | None = None
    """Holds the id of the note with which a row is forgotten."""
    blobs: tuple[str, ...] = ()
    """The columns that hold bytes."""
    embedded: str | None = None
    """An SQL expression for the text by which a row is found by meaning. Forgetting spares those texts' vectors."""

    def rows(self, db: sqlite3.Connection, namespace: str) -> list[Row]:
        """As JSON values, oldest first, without the namespace."""
        cursor = db.execute(f"SELECT * FROM {self.name} WHERE namespace = ? ORDER BY rowid", (namespace,))
        columns = [column for column, *_ in cursor.description]
        return [
            {
                column: base64.b64encode(value).decode() if column in self.blobs else value
                for column, value in zip(columns, values, strict=True)
                if column != "namespace"
            }
            for values in cursor
        ]

    def put_back(self, db: sqlite3.Connection, namespace: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Insert what `rows` gave. Nothing is checked."""
        for row in rows:
            values = [base64.b64decode(value) if column in self.blobs else value for column, value in row.items()]
            columns = ", ".join('"{}"'.format(column.replace('"', '""')) for column in row)
            statement = f"INSERT INTO {self.name} (namespace, {columns}) VALUES (?{', ?' * len(row)})"
            db.execute(statement, (namespace, *values))
