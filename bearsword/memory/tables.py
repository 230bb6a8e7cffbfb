"""The tables beside the notes. Each is made by a migration, and is covered by snapshots, exports and forgetting."""

from bearsword.memory.structured.tables import PICTURES, RECORDS, TRIPLES
from bearsword.memory.table import Table

TABLES: tuple[Table, ...] = (TRIPLES, RECORDS, PICTURES)
