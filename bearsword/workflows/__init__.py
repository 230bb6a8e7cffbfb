"""Workflows: the YAML language, its interpreter and the scheduling tools."""

__all__ = [
    "expressions",
    "files",
    "interpreter",
    "language",
    "lessons",
    "outline",
    "runner",
    "schedule_tools",
    "step_tools",
    "steps",
    "subtools",
    "votes",
]
