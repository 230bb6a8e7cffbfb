"""`hold` and `arm_set`, which wrap any learner so that none is handicapped by choosing afresh each turn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any, Literal

import numpy as np

from bearsword.bandits.arms import ARM_COUNT, ARM_SHAPE, checked_choice
from bearsword.bandits.default.plans import LASTING_READS
from bearsword.bandits.discovery.rules import SCHEDULES as RULES
from bearsword.bandits.features import Features, named_context, places_in, require
from bearsword.bandits.learner import NO_CONTEXT, Learner, checked_context, checked_reward
from bearsword.bandits.own import UserLearner
from bearsword.bandits.pending import Pending, Select, numbers_of
from bearsword.bandits.schedules import SCHEDULE, by_periods, by_rates, scheduled_arm
from bearsword.support.chance import Purpose, new_stream
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array, entry

ArmSet = Literal["joint", "factored", "rates", "periods", "rules", "plans"]
Part = Learner | UserLearner

# The levels of reading and of writing. An arm of the set is a pair of them.
LEVELS: dict[str, tuple[Sequence[Any], Sequence[Any]]] = {
    "rates": ((0, 0.25, 0.5, 1), (0, 0.1, 0.25, 0.5)),
    "periods": ((0, 2, 4, 8), (0, 4, 8)),
}
_SCHEDULES = {
    "rates": [by_rates(*pair) for pair in product(*LEVELS["rates"])],
    "periods": [by_periods(*pair) for pair in product(*LEVELS["periods"])],
    "rules": RULES,
    "plans": [plan.schedule for plan in LASTING_READS],
}


@lru_cache(64)
def schedules_of(arm_set: ArmSet, features: Features) -> Array:
    """A task that lacks `been_here` has no revisits, and so goes without the rules that wait for them."""
    usable = [one for one in _SCHEDULES.get(arm_set, ()) if "been_here" in features or "been_here" not in one.needs()]
    require((name for one in usable for name in one.needs()), features, f"arm_set {arm_set!r}")
    return np.array(usable, SCHEDULE)


def part_arms(arm_set: ArmSet, shape: tuple[int, ...], features: Features) -> tuple[int, ...]:
    """How many arms each learner inside the wrapper has."""
    count = math.prod(shape)
    if arm_set == "joint":
        return (count,)
    if arm_set == "factored" and len(shape) > 1:
        return shape
    if count != ARM_COUNT:
        raise UserError(f"arm_set {arm_set!r} needs the {ARM_COUNT} memory arms, not {count} plain ones.")
    return ARM_SHAPE if arm_set == "factored" else (len(schedules_of(arm_set, features)),)


@entry
def _scheduled_arm(schedules: Array, choice: int, turn: int, stream: Array, context: Array, places: Array) -> int:
    return scheduled_arm(schedules[choice], turn, stream, context, places[0])


@dataclass(slots=True)
class Block:
    choice: int
    context: bytes
    unsettled: int
    """Its turns that are still to be played or rewarded."""
    rewards: int = 0
    total: float = 0.0


class Wrapped:
    """One select for each block of `hold` turns, then one update with the block's mean reward. Blocks span episodes.

    A block stays open until its last reward has come. A pending select's record is the number of its block.
    """

    is_informed = False

    def __init__(
        self, parts: Sequence[Part], arms: int, seed: int, hold: int, arm_set: ArmSet, features: Features
    ) -> None:
        self.parts, self.arms, self.hold, self.arm_set = list(parts), arms, hold, arm_set
        self.features, self.schedules, self._places = features, schedules_of(arm_set, features), places_in(features)
        self.stream = new_stream(seed, Purpose.SCHEDULE)
        self.turn, self.choice = 0, 0
        self.blocks: dict[int, Block] = {}
        self.pending = Pending()

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.parts[0], Learner)

    @property
    def compiles(self) -> bool:
        return isinstance(self.parts[0], Learner) and not self.parts[0].kind.reads_text

    def plainest(self) -> "Part | Wrapped":
        """The learner inside, where the wrapper adds nothing."""
        return self.parts[0] if self.hold == 1 and self.arm_set == "joint" else self

    def take_states(self, states: Array) -> None:
        """Make these the states of the built-in learners inside."""
        for index, part in enumerate(self.parts):
            assert isinstance(part, Learner)
            part.move_to(states[index : index + 1])

    def select(self, context: Any = None) -> int:
        # Taken first, and copied, since a user's learner may change the one that it is given.
        watched = NO_CONTEXT
        if self.arm_set in ("rules", "plans"):
            watched = named_context(
                checked_context(context).copy(), self.features, f"arm_set {self.arm_set!r}", needed=True
            )
        kept = _kept(context)
        if self.turn % self.hold == 0:
            choice = 0
            for part in self.parts:
                choice = choice * part.arms + part.select(context)
            self.choice = choice
        arm = self.choice
        if len(self.schedules):
            arm = _scheduled_arm(self.schedules, self.choice, self.turn, self.stream, watched, self._places)
        self.pending.follow_with(b"")
        if given_up := self.pending.add(self._take_turn(arm, kept)):
            self._settle(given_up)
        return arm

    def update(self, arm: int, reward: float, context: Any = None) -> None:
        arm, reward = checked_choice(arm, self.arms), checked_reward(reward)
        named = None if context is None else _kept(context)
        if (select := self.pending.take(arm, named)) is None:
            if named is not None and (self.hold > 1 or len(self.schedules)):
                raise ValueError(f"No select of arm {arm} with this context is waiting for a reward.")
            select = self._take_turn(arm, named or b"")
        block = self.blocks[select.record]
        block.total += reward
        block.rewards += 1
        if not len(self.schedules):
            block.choice = arm
        self._settle(select)

    def give_up(self, arm: int, context: Any = None) -> None:
        if select := self.pending.take(arm, None if context is None else _kept(context)):
            self._settle(select)

    def end_episode(self) -> None:
        if not self.pending.defer_end():
            self._end_episode_now()

    def _end_episode_now(self) -> None:
        for part in self.parts:
            part.end_episode_now()

    def _take_turn(self, arm: int, context: bytes) -> Select:
        number, held = divmod(self.turn, self.hold)
        if held == 0:
            self.blocks[number] = Block(self.choice, context, self.hold)
        self.turn += 1
        return Select(arm, context, number)

    def _settle(self, select: Select) -> None:
        block = self.blocks[select.record]
        block.unsettled -= 1
        if block.unsettled == 0:
            del self.blocks[select.record]
            rest, context = block.choice, numbers_of(block.context) if block.context else None
            for part in reversed(self.parts):
                rest, choice = divmod(rest, part.arms)
                if block.rewards:
                    part.update(choice, block.total / block.rewards, context)
                else:
                    part.give_up(choice, context)
        if select.ends_episode:
            self._end_episode_now()

    @property
    def probability(self) -> float:
        """That of the block's arm. An arm that a schedule gave has none."""
        return math.nan if len(self.schedules) else math.prod(part.probability for part in self.parts)

    @property
    def values(self) -> Any:
        """The inner learner's values or, with `factored`, a list of each one's."""
        values = [part.values for part in self.parts]
        return values if len(values) > 1 else values[0]


def _kept(context: Any) -> bytes:
    """Learners that ignore the context, and users' own, may be given one that is not numbers."""
    try:
        return checked_context(context).tobytes()
    except (TypeError, ValueError):
        return b""
