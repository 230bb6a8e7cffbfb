"""What a host knows of one conversation's memory, and the features that it makes of that."""

import numpy as np

from bearsword.bandits.features import COUNT_CAP
from bearsword.support.kernels import Array, Record, inline, record

MAX_CONTEXT = 10**9

MEMORY = record(
    context=np.int64,  # How many exchanges it holds.
    # Whether each read and write stays in the context as an exchange. Otherwise the notes that are read last for one
    # turn, and the context holds messages alone, the incoming one among them.
    steps_stay=np.bool_,
    notes=np.int64,
    turns_since_read=np.int64,
    turns_since_write=np.int64,
    exchanges=np.int64,  # This and the next two: since the context was last empty.
    exchanges_since_read=np.int64,
    exchanges_since_write=np.int64,
)


@inline
def begin_memory(memory: Record, notes: int) -> None:
    memory.notes = notes
    memory.turns_since_read = memory.turns_since_write = COUNT_CAP
    empty_context(memory)


@inline
def empty_context(memory: Record) -> None:
    memory.exchanges = memory.exchanges_since_write = not memory.steps_stay
    memory.exchanges_since_read = memory.context


@inline
def count_turn(memory: Record, reads: int, writes: int, notes: int, exchanges: int) -> None:
    """`notes` are now in the store, and the turn itself put `exchanges` in the context."""
    memory.notes = notes
    memory.turns_since_read = 1 if reads else memory.turns_since_read + 1
    memory.turns_since_write = 1 if writes else memory.turns_since_write + 1
    kept_reads, kept_writes = reads * memory.steps_stay, writes * memory.steps_stay
    memory.exchanges += kept_reads + kept_writes + exchanges
    memory.exchanges_since_read = (0 if kept_reads else memory.exchanges_since_read) + kept_writes + exchanges
    memory.exchanges_since_write = 1 if writes else memory.exchanges_since_write + kept_reads + exchanges


@inline
def observe_memory(memory: Record, observation: Array) -> None:
    """Fill the start of an observation with `MEMORY_FEATURES`."""
    context = memory.context
    observation[0] = counted(memory.turns_since_read)
    observation[1] = counted(memory.turns_since_write)
    observation[2] = counted(memory.notes)
    observation[3] = counted(context)
    observation[4] = min(memory.exchanges, context) / context
    observation[5] = counted(max(context - memory.exchanges_since_read, 0))
    observation[6] = min(memory.exchanges_since_write, context) / context


@inline
def counted(count: int) -> float:
    return min(count, COUNT_CAP) / COUNT_CAP
