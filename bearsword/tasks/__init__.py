"""What an agent can be doing. Each task has a folder, and a line in `registry`."""

__all__ = ["conversation", "maze", "own", "protocol", "registry", "research", "text"]
