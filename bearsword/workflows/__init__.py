"""Workflows: the YAML language, its interpreter and the scheduling tools."""

__all__ = [
    "expressions",
    "files",
    "interpreter",
    "language",
    "lessons",
    "outline",
    "runner",
    "steps",
    "subtools",
    "votes",
]
