"""The tables of structured memory. A column that ends in `_key` holds `names.key_of` of its namesake."""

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


TRIPLES = Table(
    "triples",
    (
        """CREATE TABLE IF NOT EXISTS triples (
            namespace TEXT NOT NULL, id INTEGER NOT NULL,
            subject TEXT NOT NULL, predicate TEXT NOT NULL, object TEXT NOT NULL,
            subject_key TEXT NOT NULL, object_key TEXT NOT NULL,
            note INTEGER, turn TEXT NOT NULL, replaced_by INTEGER, PRIMARY KEY (namespace, id))""",
        "CREATE INDEX IF NOT EXISTS triples_by_subject ON triples (namespace, subject_key, id)",
        "CREATE INDEX IF NOT EXISTS triples_by_object ON triples (namespace, object_key, id)",
        "CREATE INDEX IF NOT EXISTS triples_by_fact ON triples (namespace, subject_key, predicate, object)",
    ),
    note_column="note",
    embedded="subject || ' ' || replace(predicate, '_', ' ') || ' ' || object",
)

RECORDS = Table(
    "records",
    (
        """CREATE TABLE IF NOT EXISTS records (
            namespace TEXT NOT NULL, id INTEGER NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
            name_key TEXT NOT NULL, value TEXT NOT NULL, pinned INTEGER NOT NULL,
            PRIMARY KEY (namespace, id), UNIQUE (namespace, kind, name_key))""",
        "CREATE INDEX IF NOT EXISTS pinned_records ON records (namespace, pinned, id)",
    ),
)

PICTURES = Table(
    "pictures",
    (
        """CREATE TABLE IF NOT EXISTS pictures (
            namespace TEXT NOT NULL, note INTEGER NOT NULL, number INTEGER NOT NULL,
            media_type TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (namespace, note, number))""",
    ),
    note_column="note",
    blobs=("data",),
)

TABLES = TRIPLES, RECORDS, PICTURES
"""Each is made by a migration, and is covered by snapshots, exports and forgetting."""
