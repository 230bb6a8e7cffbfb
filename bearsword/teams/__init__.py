"""Several agents that share a work queue, a note store and one set of limits. Teams know no task."""

__all__ = ["member", "queue", "seat", "team"]
