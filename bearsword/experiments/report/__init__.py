"""A results folder as one web page and its figures."""

__all__ = ["figures", "page", "pens", "trade_off"]
