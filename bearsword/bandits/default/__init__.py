"""Our own learner. `learner.py` says how it works."""

__all__ = ["explanation", "plans"]
