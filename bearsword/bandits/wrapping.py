"""`hold` and `arm_set`, which wrap any learner so that none is handicapped by choosing afresh each turn."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any, Literal

import numpy as np

from bearsword.arms import ARM_COUNT, ARM_SHAPE
from bearsword.bandits.default.rules import RULES
from bearsword.bandits.learner import NO_CONTEXT, Bandit, checked_arm, checked_context, checked_reward
from bearsword.bandits.schedules import SCHEDULE, by_periods, by_rates, scheduled_arm
from bearsword.chance import Purpose, new_stream
from bearsword.errors import UserError
from bearsword.kernels import Array, entry

ArmSet = Literal["joint", "factored", "rates", "periods", "rules"]

# The levels of reading and of writing. An arm of the set is a pair of them.
LEVELS: dict[str, tuple[Sequence[Any], Sequence[Any]]] = {
    "rates": ((0, 0.25, 0.5, 1), (0, 0.1, 0.25, 0.5)),
    "periods": ((0, 2, 4, 8), (0, 4, 8)),
}
_SCHEDULES = {
    "rates": np.array([by_rates(*pair) for pair in product(*LEVELS["rates"])], SCHEDULE),
    "periods": np.array([by_periods(*pair) for pair in product(*LEVELS["periods"])], SCHEDULE),
    "rules": RULES,
}


def part_arms(arm_set: ArmSet, shape: tuple[int, ...]) -> tuple[int, ...]:
    """How many arms each learner inside the wrapper has."""
    count = math.prod(shape)
    if arm_set == "joint":
        return (count,)
    if arm_set == "factored" and len(shape) > 1:
        return shape
    if count != ARM_COUNT:
        raise UserError(f"arm_set {arm_set!r} needs the {ARM_COUNT} memory arms, not {count} plain ones.")
    return ARM_SHAPE if arm_set == "factored" else (len(_SCHEDULES[arm_set]),)


@entry
def _scheduled_arm(schedules: Array, choice: int, turn: int, stream: Array, context: Array) -> int:
    return scheduled_arm(schedules[choice], turn, stream, context)


class Wrapped:
    """One select for each block of `hold` turns, then one update with the block's mean reward. Blocks span episodes."""

    def __init__(self, parts: Sequence[Bandit], arms: int, seed: int, hold: int, arm_set: ArmSet) -> None:
        self.parts, self.arms, self.hold, self.arm_set = list(parts), arms, hold, arm_set
        self.schedules = _SCHEDULES.get(arm_set, np.zeros(0, SCHEDULE))
        self.stream = new_stream(seed, Purpose.SCHEDULE)
        self._turn, self._choice, self._total = 0, 0, 0.0

    def select(self, context: Any = None) -> int:
        # Taken first, and copied, since a user's learner may change the one that it is given.
        watched = checked_context(context).copy() if self.arm_set == "rules" else NO_CONTEXT
        if self._turn % self.hold == 0:
            self._choice = 0
            for part in self.parts:
                self._choice = self._choice * part.arms + part.select(context)
        if len(self.schedules):
            return _scheduled_arm(self.schedules, self._choice, self._turn, self.stream, watched)
        return self._choice

    def update(self, arm: int, reward: float) -> None:
        arm = checked_arm(arm, self.arms)
        self._total += checked_reward(reward)
        self._turn += 1
        if self._turn % self.hold == 0:
            rest = self._choice if len(self.schedules) else arm
            for part in reversed(self.parts):
                rest, choice = divmod(rest, part.arms)
                part.update(choice, self._total / self.hold)
            self._total = 0.0

    def end_episode(self) -> None:
        for part in self.parts:
            part.end_episode()

    @property
    def probability(self) -> float:
        """That of the block's arm. An arm that a schedule gave has none."""
        return math.nan if len(self.schedules) else math.prod(part.probability for part in self.parts)

    @property
    def values(self) -> Any:
        """The inner learner's values or, with `factored`, a list of each one's."""
        values = [part.values for part in self.parts]  # type: ignore[attr-defined]
        return values if len(values) > 1 else values[0]
