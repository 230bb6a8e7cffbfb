"""Tapes as text, as a web page and as training data."""
