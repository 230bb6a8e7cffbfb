"""A fixed split of a data set: one half to tune on, and one to report on."""

from collections.abc import Callable, Iterable
from typing import Literal, TypeVar

T = TypeVar("T")
Half = Literal["tune", "report"]
HALVES: tuple[Half, Half] = ("tune", "report")


def halve(items: Iterable[T], weight: Callable[[T], int], identity: Callable[[T], str]) -> dict[Half, list[T]]:
    """Halves that differ by one item at most, and little in weight, whatever order the items come in.

    Neighbours by weight are paired. From the most unequal pair down, the heavier item joins the lighter half.

    >>> halve([9, 8, 7, 4, 3, 1], weight=int, identity=str)
    {'tune': [7, 1, 8], 'report': [4, 3, 9]}
    """
    ranked = sorted(items, key=lambda item: (-weight(item), identity(item)))
    pairs = [ranked[start : start + 2] for start in range(0, len(ranked), 2)]
    pairs.sort(key=lambda pair: sum(map(weight, pair[1:])) - weight(pair[0]))
    halves: dict[Half, list[T]] = {half: [] for half in HALVES}
    totals = dict.fromkeys(HALVES, 0)
    for pair in pairs:
        for half, item in zip(sorted(HALVES, key=totals.__getitem__), pair, strict=False):
            halves[half].append(item)
            totals[half] += weight(item)
    return halves
