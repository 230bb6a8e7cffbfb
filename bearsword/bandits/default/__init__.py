"""Our own learner. docs/default.md gives its algorithm, and `learner.py` joins its parts."""

__all__ = ["explanation", "plans"]
