"""The readers of release 0.2.0, faults and all. Its runs replay only with the passages that these give."""

__all__: list[str] = []
