"""Memory with a shape, kept beside the notes: triples, records that follow a schema, and notes with pictures."""

__all__ = ["tables", "triple_tools", "triples"]
