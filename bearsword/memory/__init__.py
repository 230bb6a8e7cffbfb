"""The note store, its searches, and the tools through which a model uses them."""

__all__ = ["embedders", "episode", "notes", "ranking", "search", "store", "tools", "vectors", "watcher", "words"]
