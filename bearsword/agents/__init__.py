"""A language model as an agent, and the mock that stands in for one. Neither knows any task."""

__all__ = ["llm", "mock"]
