"""The names of the numbers in the maze's observation."""

from enum import IntEnum


class Feature(IntEnum):
    """Each number lies in [0, 1] and is known for any agent, a language model included."""

    SINCE_READ = 0
    """Turns since the last read, up to 32, over 32. 1 before an episode's first read."""
    SINCE_WRITE = 1
    """The same for writes."""
    NOTES = 2
    """Notes in the store, the map included, up to 32, over 32."""
    CONTEXT_SIZE = 3
    """`context`, up to 32, over 32."""
    CONTEXT_FILL = 4
    """The share of the context that is in use."""
    READ_HELD = 5
    """Exchanges until the last read leaves the context, up to 32, over 32. 0 once it has left."""
    UNSAVED = 6
    """Exchanges since the last write, as a share of the context. At 1, an unsaved view is about to be lost."""
    BEEN_HERE = 7
    """Whether the player stood on this cell earlier in the episode."""
    ARMED = 8
    MOVED = 9
    """This and the next three say what came of the last action."""
    BLOCKED = 10
    DIED = 11
    GAINED = 12
    """A sword was taken or a bear slain."""
    EPISODE_TIME = 13
    """The share of `episode_turns` that has passed."""
