"""The Scheduler, which decides the forced steps in a user's own agent, and its log."""

__all__ = [
    "checks",
    "control",
    "file_store",
    "found",
    "log",
    "metrics",
    "postgres",
    "records",
    "scheduler",
    "settings",
    "tallies",
]
