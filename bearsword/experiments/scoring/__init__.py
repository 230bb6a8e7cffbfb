"""References, scores, intervals and verdicts."""

__all__ = ["likelihood", "references", "schedule_space", "statistics", "tally", "verdicts"]
