"""A cache that drops its oldest keys."""

from collections import OrderedDict
from contextlib import suppress
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Bounded(OrderedDict[K, V]):
    """
    >>> cache = Bounded(2)
    >>> cache["a"] = cache["b"] = cache["c"] = 0
    >>> list(cache)
    ['b', 'c']
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self._size = size

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        with suppress(KeyError):  # Another thread has just cleared it.
            while len(self) > self._size:
                self.popitem(last=False)
