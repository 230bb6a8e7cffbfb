"""A user's own task: a class with `reset` and `step`."""

__all__ = ["scenario"]
