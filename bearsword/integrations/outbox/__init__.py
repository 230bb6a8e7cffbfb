"""The outbox, in which text waits until the store has it, and the courier that takes it there."""

__all__ = ["courier", "database", "delivery", "file", "opening", "postgres", "records"]
