"""A fast stand-in for a language model with a short context."""

__all__ = ["agent", "chart", "context", "notes", "planner", "spread", "summary"]
