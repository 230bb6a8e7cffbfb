"""Tapes as text, as a web page and as training data."""

__all__ = ["export", "frames", "page", "text"]
