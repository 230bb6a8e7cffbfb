"""The tables beside the notes. Each is made when a store opens, and is covered by snapshots, exports and forgetting."""

from bearsword.memory.table import Table

TABLES: tuple[Table, ...] = ()
