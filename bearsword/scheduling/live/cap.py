"""`max_ops`: a conversation's reads and writes never come to more than that for each of its turns.

The one exception is a write without which a message would be lost.
"""

from bearsword.bandits.arms import ARM_SHAPE, Write
from bearsword.scheduling.live.records import ConversationState

_ROUNDING = 1e-9  # Or 0.29 × 100 would allow 28.


def allowance(max_ops: float, conversation: ConversationState) -> int:
    """The operations that its next turn may take."""
    return max(int(max_ops * (conversation.turns + 1) + _ROUNDING) - conversation.reads - conversation.writes, 0)


def within(allowed: int, arm: int, conversation: ConversationState, *, one_search: bool, must_write: bool) -> int:
    """The arm, cut down. A last operation goes to whichever of reading and writing the conversation has had less of."""
    reads, write = divmod(arm, ARM_SHAPE[1])
    if not must_write and (not allowed or (allowed == 1 and reads and conversation.reads < conversation.writes)):
        write = Write.NONE
    left = max(allowed - bool(write), 0)
    return ARM_SHAPE[1] * (reads if one_search and left else min(reads, left)) + write
