"""Telling whose an SQLite file is, without changing it."""

import sqlite3
from contextlib import closing
from pathlib import Path


def application_id(path: Path) -> int | None:
    """None for anything but an SQLite file."""
    if not path.is_file():
        return None
    # An ordinary connection would fold a stranger's journal into their file. Python's `open` would, on closing, drop
    # the locks of this process's other connections.
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as db:
        try:
            db.execute("PRAGMA writable_schema = ON")  # Or a file that another process is lengthening seems damaged.
            return int(db.execute("PRAGMA application_id").fetchone()[0])
        except sqlite3.DatabaseError:
            return None
