"""From chat logs with no labels to the memory policy that a team should deploy. docs/audit.md gives the method."""

__all__ = ["command"]
