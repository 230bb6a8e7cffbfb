"""The note store, its searches, and the tools through which a model uses them."""

__all__ = [
    "browsing",
    "embedders",
    "episode",
    "forgetting",
    "lessons",
    "names",
    "namespaces",
    "notes",
    "ranking",
    "search",
    "store",
    "structured",
    "tools",
    "transfer",
    "vectors",
    "watcher",
    "words",
]
