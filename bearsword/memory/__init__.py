"""The note store, its searches, and the tools through which a model uses them."""

__all__ = [
    "embedders",
    "episode",
    "namespaces",
    "notes",
    "ranking",
    "search",
    "store",
    "table",
    "tables",
    "tools",
    "vectors",
    "watcher",
    "words",
]
