"""Memory with a shape, kept beside the notes: triples, records that follow a schema, and notes with pictures."""

__all__ = ["names", "pictures", "record_tools", "records", "schemas", "snapshots", "tables", "triple_tools", "triples"]
