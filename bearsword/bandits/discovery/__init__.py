"""A learner built for one task. `learner.py` says how it works."""

__all__ = ["rules"]
