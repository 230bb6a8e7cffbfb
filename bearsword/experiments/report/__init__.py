"""A results folder as one web page and its figures."""

__all__ = ["page"]
