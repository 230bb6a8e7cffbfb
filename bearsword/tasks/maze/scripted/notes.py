"""Which note a read brings back."""

import numpy as np

from bearsword.support.chance import below, uniform
from bearsword.support.kernels import Array, inline, record

NEVER = -(2**62)
NO_NOTE = -1
HINTS = 2  # A model's store starts with a note on bears and one on swords. They describe no cell.

# Notes are kept oldest first. The map, where there is one, is the first.
NOTE = record(x=np.int32, y=np.int32, is_map=np.bool_, read_at=np.int64)

_SEARCH_DEPTH = 64
_AWAY = 8  # A note made one note's width away ranks like one that is this many notes older.
_IN_CONTEXT = 1 << 30


@inline
def choose_note(
    notes: Array, count: int, x: int, y: int, note_size: int, oldest_held: int, wrong_note: float, stream: Array
) -> int:
    """The index of the note that a search at (x, y) finds. A note is in context if `read_at >= oldest_held`.

    The map comes first, then the 64 newest notes by nearness and recency, and last whatever is already in context.
    """
    if count == 0:
        return NO_NOTE
    if wrong_note > 0.0 and uniform(stream) < wrong_note:
        return below(stream, count)
    best, least = 0, 2 * _IN_CONTEXT
    if notes[0].is_map:
        if notes[0].read_at < oldest_held:
            return 0
        least = _IN_CONTEXT
    for age in range(min(count - notes[0].is_map, _SEARCH_DEPTH)):
        if age * note_size >= least:
            break
        note = notes[np.uint64(count - 1 - age)]
        distance = max(abs(note.x - x), abs(note.y - y))
        rank = age * note_size + distance * _AWAY + (note.read_at >= oldest_held) * _IN_CONTEXT
        if rank < least:
            best, least = count - 1 - age, rank
    return best
