"""What a live Scheduler's log says: whether its learner beats the baseline, and what other read rules would earn."""

__all__ = ["evaluation", "export", "read_rules"]
