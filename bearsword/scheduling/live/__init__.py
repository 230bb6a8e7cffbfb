"""The Scheduler, which decides the forced steps in a user's own agent, and its log."""

__all__ = ["checks", "found", "log", "scheduler", "settings"]
