"""A learner as the Scheduler calls it. All that goes in or out is bytes and numbers, which a store can keep."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE, FORCED, MAX_READS
from bearsword.bandits.learner import Learner, Made
from bearsword.bandits.progress import progress_of
from bearsword.bandits.saved import SavedLearner, snapshot
from bearsword.bandits.scheduled import RatesSettings, Scheduled
from bearsword.bandits.spec import LearnerSpec
from bearsword.scheduling.live.settings import Setup

CERTAIN = [np.eye(MAX_READS + 1)[reads].tobytes() for reads in FORCED[:, 0]]
"""For each arm, the chances of each count of reads if no other arm could have been chosen."""
UNKNOWN = b""


class Policy(Protocol):
    learns: bool

    def decide(self, thread: bytes, observation: bytes, words: bytes) -> tuple[int, bytes, bytes, bytes]:
        """The arm, the conversation's new thread, a ticket, and the chances of each count of reads.

        A conversation's first thread is empty.
        """

    def learn(self, ticket: bytes, observation: bytes, recalled: bytes, reward: float, cost: float) -> None:
        """`recalled` joins the tickets of the decisions whose notes were read. The reward is before prices."""

    def finish(self, thread: bytes, reward: float) -> None: ...

    def saved(self) -> SavedLearner:
        """All of its state."""


def new_policy(spec: LearnerSpec, setup: Setup, side: int) -> Policy:
    return _Plain(spec.build(ARM_SHAPE, setup.settings.seed + side, setup.layout), spec)


def resumed_policy(saved: SavedLearner, setup: Setup) -> Policy:
    assert saved.progress is not None
    spec = LearnerSpec(saved.kind, saved.settings, saved.hold, saved.arm_set, saved=saved)
    return _Plain(spec.resume(ARM_SHAPE, saved.progress), replace(spec, frozen=saved.progress.frozen))


class _Plain:
    """A learner with `select` and `update`. Its ticket is the arm that it chose."""

    def __init__(self, bandit: Made, spec: LearnerSpec) -> None:
        self._bandit, self.learns = bandit, not spec.frozen
        self._stream = self._turn = None
        self._chances = UNKNOWN
        if isinstance(bandit, Learner):
            self.learns &= bool(bandit.kind.learned)
            self._stream, self._chances = bandit.state["stream"], _fixed_chances(bandit)
            self._turn = bandit.state["turn"] if isinstance(bandit.settings, Scheduled) else None

    def decide(self, thread: bytes, observation: bytes, words: bytes) -> tuple[int, bytes, bytes, bytes]:
        context, stream = _numbers(observation), self._stream
        drawn_to = None if stream is None else stream.item()
        if self._turn is None:
            arm = self._bandit.select(context)
        else:
            # A period counts its own conversation's turns, from where the count of all turns stood at its start.
            all_turns = self._turn.item()
            self._turn[0] = int.from_bytes(thread) if thread else all_turns
            arm = self._bandit.select(context)
            thread, self._turn[0] = self._turn.item().to_bytes(8), all_turns + 1
        if not self.learns:
            self._bandit.update(arm, 0.0)  # Or it would keep the select until a reward came.
        is_certain = stream is not None and stream.item() == drawn_to
        return arm, thread, arm.to_bytes(), CERTAIN[arm] if is_certain else self._chances

    def learn(self, ticket: bytes, observation: bytes, recalled: bytes, reward: float, cost: float) -> None:
        self._bandit.update(ticket[0], reward - cost, _numbers(observation))

    def finish(self, thread: bytes, reward: float) -> None:
        self._bandit.end_episode()

    def saved(self) -> SavedLearner:
        return snapshot(self._bandit).model_copy(update={"progress": progress_of(self._bandit)})


def _numbers(observation: bytes) -> np.ndarray[tuple[int], np.dtype[np.float32]]:
    return np.frombuffer(bytearray(observation), np.float32)


def _fixed_chances(learner: Learner) -> bytes:
    chances = np.zeros(MAX_READS + 1)
    if isinstance(learner.settings, RatesSettings):
        chances[0] = 1 - learner.settings.read
        chances[learner.settings.read_count] += learner.settings.read
    elif learner.name == "uniform":
        chances += 1 / len(chances)
    return chances.tobytes() if chances.any() else UNKNOWN
