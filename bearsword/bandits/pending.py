"""Selects whose rewards have not come yet, and which of them a reward belongs to."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from bearsword.support.kernels import Array

MAX_PENDING = 10_000


@dataclass(slots=True, eq=False)
class Select:
    """Contexts are kept as bytes, which their caller cannot change and which compare quickly."""

    arm: int
    context: bytes
    record: Any
    """Its owner's decision record."""
    following: bytes | None = None
    """The context of the next select, once there is one."""
    ends_episode: bool = False


def numbers_of(context: bytes | None) -> Array:
    return np.frombuffer(context or b"", np.float32).copy()


class Pending(deque[Select]):
    """Oldest first."""

    lossy = False
    """Whether a select was ever given up. Old selects are then likelier to be lost than late."""

    def add(self, select: Select) -> Select | None:
        """Return the select that was given up to make room, if any."""
        self.append(select)
        if len(self) <= MAX_PENDING:
            return None
        self.lossy = True
        return self.popleft()

    def take(self, arm: int, context: bytes | None) -> Select | None:
        """Remove the select that a reward is for. A lone one may be of any arm: its caller played another instead."""
        for select in reversed(self) if self.lossy else self:
            if (select.arm == arm or len(self) == 1) and context in (None, select.context):
                self.remove(select)
                return select
        return None

    def follow_with(self, context: bytes) -> None:
        if self and self[-1].following is None:
            self[-1].following = context

    def defer_end(self) -> bool:
        """If the latest select still waits, have its reward end the episode, and say so."""
        if waits := bool(self) and self[-1].following is None:
            self[-1].ends_episode = True
        return waits
