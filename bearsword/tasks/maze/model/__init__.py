"""A language model in the maze, and how the mock plays it."""

__all__ = ["mock", "play"]
