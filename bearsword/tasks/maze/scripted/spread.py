"""How far apart the scripted agent's notes lie, for the `original` reward.

A note's embedding is its set of cells as a vector of length 1. The spread of n notes, their mean squared distance
from their mean, is then 1 - (the sum of all n² dot products) / n².
"""

import math

import numpy as np

from bearsword.support.kernels import Array, Record, inline, kernel, record
from bearsword.tasks.maze.scripted.chart import count_bits

LAST_READS = 10

SPREAD = record(wanted=np.bool_, dot_products=np.float64, reads=np.int64, last_read=(np.int64, (LAST_READS,)))


@kernel
def _dot(first: Array, second: Array, rows: int) -> float:
    shared = in_first = in_second = 0
    for row in range(rows):
        shared += count_bits(first[row] & second[row])
        in_first += count_bits(first[row])
        in_second += count_bits(second[row])
    return shared / math.sqrt(in_first * in_second)


@kernel
def count_newest(spread: Record, pages: Array, count: int, rows: int, sign: float) -> None:
    """Add the newest note's dot products to the sum, or with a sign of -1 take them out before it changes."""
    if spread.wanted:
        spread.dot_products += sign
        for other in range(count - 1):
            spread.dot_products += 2.0 * sign * _dot(pages[count - 1], pages[other], rows)


@inline
def count_read(spread: Record, note: int) -> None:
    if spread.wanted:
        spread.last_read[spread.reads % LAST_READS] = note
        spread.reads += 1


@kernel
def spreads(spread: Record, pages: Array, count: int, rows: int) -> tuple[float, float]:
    """The spread of the last ten notes read, and of all notes."""
    reads = min(spread.reads, LAST_READS)
    total = float(reads)
    for first in range(reads):
        for second in range(first):
            total += 2.0 * _dot(pages[spread.last_read[first]], pages[spread.last_read[second]], rows)
    return 1.0 - total / reads**2 if reads else 0.0, 1.0 - spread.dot_products / count**2 if count else 0.0
