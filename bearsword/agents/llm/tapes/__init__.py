"""Writing, replaying and viewing tapes."""

__all__ = ["tape", "taped_notes", "viewing"]
