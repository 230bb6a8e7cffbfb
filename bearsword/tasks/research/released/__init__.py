"""Runs of earlier releases. They replay only with the passages that 0.2.0's readers gave, faults and all."""

__all__ = ["runs"]
