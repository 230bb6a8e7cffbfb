"""A store's content as JSON Lines: out of one store, and into another."""

__all__ = ["exporting", "importing", "reading"]
