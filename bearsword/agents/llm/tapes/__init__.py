"""Writing, replaying and viewing tapes."""

__all__ = ["format_1", "tape", "viewing"]
