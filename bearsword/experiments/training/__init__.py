"""Training a scheduler or a player ahead of a sweep, and saving it as plain data."""

__all__ = ["jobs"]
