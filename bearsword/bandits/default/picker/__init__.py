"""The part of `default` that learns from replies: which of a search's candidates to show. See docs/recall.md."""

__all__ = ["explanation", "hyperparameters", "steps"]
