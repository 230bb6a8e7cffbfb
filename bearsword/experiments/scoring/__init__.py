"""References, scores, intervals and verdicts."""

__all__ = ["aggregates", "likelihood", "recall", "references", "schedule_space", "statistics", "tally", "verdicts"]
