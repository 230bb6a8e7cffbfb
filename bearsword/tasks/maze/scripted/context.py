"""The cells that the last `size` exchanges show, at a cost that does not grow with `size`.

Exchanges fill a ring. Each time it wraps, every slot is widened to the union of itself and the later slots. The
context is then always two sets: that of the oldest slot not yet overwritten, and that of everything since the wrap.
"""

import numpy as np

from bearsword.support.kernels import Array, Record, inline, kernel, record
from bearsword.tasks.maze.scripted.chart import NOTHING, SIGHTING

CONTEXT = record(capacity=np.int64, clock=np.int64, slot=np.int64, wrapped=np.bool_, since_wrap=SIGHTING)


@kernel
def empty(context: Record, size: int) -> None:
    context.clock += size  # So that every earlier read counts as gone.
    context.capacity, context.slot, context.wrapped = size, 0, False
    context.since_wrap[:] = NOTHING


@inline
def oldest_held(context: Record) -> int:
    """The clock reading of the oldest exchange that may still be in the context."""
    return int(context.clock - context.capacity)


@inline
def add_exchange(context: Record, ring: Array, rows: int, cells: Array) -> None:
    slot = ring[np.uint64(context.slot)]
    for row in range(rows):
        slot[row] = cells[row]
        context.since_wrap[row] |= cells[row]
    context.clock += 1
    context.slot += 1
    if context.slot == context.capacity:
        _wrap(context, ring, rows)


@kernel
def _wrap(context: Record, ring: Array, rows: int) -> None:
    for slot in range(context.capacity - 1, 0, -1):
        earlier, later = ring[np.uint64(slot - 1)], ring[np.uint64(slot)]
        for row in range(rows):
            earlier[row] |= later[row]
    for row in range(rows):
        context.since_wrap[row] = NOTHING
    context.slot, context.wrapped = 0, True


@inline
def recall(context: Record, ring: Array, rows: int, view: Array, cells: Array) -> None:
    """Make `cells` everything in the context and the current view."""
    older, held = ring[np.uint64(context.slot)], ~NOTHING if context.wrapped else NOTHING
    for row in range(rows):
        cells[row] = view[row] | context.since_wrap[row] | (older[row] & held)
