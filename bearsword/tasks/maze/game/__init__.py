"""The bear-and-sword maze: rules, map text, generator, distances and drawing."""

__all__ = ["actions", "drawing", "episodes", "maps", "names", "rules", "source", "text"]
