"""Random draws that are the same in every version of Python, which promises that only of `Random.random`."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Draws:
    """One stream of draws.

    >>> Draws("a seed").shuffled("abcd")
    ['b', 'a', 'd', 'c']
    """

    def __init__(self, seed: str) -> None:
        self.uniform = Random(seed).random

    def below(self, count: int) -> int:
        return int(self.uniform() * count)

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.uniform() * len(items))]

    def take(self, items: list[T]) -> T:
        """Pick one, and remove it from the list."""
        return items.pop(int(self.uniform() * len(items)))

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self.uniform())
