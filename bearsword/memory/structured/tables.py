"""The tables of structured memory. A column that ends in `_key` holds `names.key_of` of its namesake."""

from bearsword.memory.table import Table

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
