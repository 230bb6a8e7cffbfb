"""A learner as the Scheduler calls it."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE, FORCED, MAX_READS, Write
from bearsword.bandits.candidates import Offer, as_records
from bearsword.bandits.informed import Host, Outcome, Turn
from bearsword.bandits.learner import Learner, Made
from bearsword.bandits.progress import learners_of, progress_of
from bearsword.bandits.saved import SavedLearner, snapshot
from bearsword.bandits.scheduled import RatesSettings, Scheduled
from bearsword.bandits.spec import LearnerSpec
from bearsword.bandits.wrapping import Wrapped
from bearsword.scheduling.live.settings import SchedulerSetup
from bearsword.support.chance import Purpose, new_stream
from bearsword.support.kernels import Array

CERTAIN = [np.eye(MAX_READS + 1, dtype=np.float32)[reads].tobytes() for reads in FORCED[:, 0]]
"""For each arm, the probabilities of each count of reads if no other arm could have been chosen."""
UNKNOWN = b""


class LivePolicy:
    """A `Policy`, with what a Scheduler must know of it."""

    def __init__(self, bandit: Any, *, frozen: bool) -> None:
        self.bandit, self.is_informed, self.is_built_in = bandit, bandit.is_informed, isinstance(bandit, Learner)
        self.learns = not frozen and not (self.is_built_in and not bandit.kind.learned)
        self.takes_episode_reward = self.is_informed and (self.is_built_in or hasattr(bandit.own, "finish"))
        if self.is_built_in or (isinstance(bandit, Wrapped) and bandit.is_built_in):
            # So that its kernels are compiled now, and not while a user waits for a reply.
            deepcopy(bandit).select(np.zeros(len(bandit.features), np.float32))
        policy = self._policy = bandit if self.is_informed else _Simple(bandit, self.learns)
        self.decide, self.overruled = policy.decide, policy.overruled
        self.learn, self.finish = policy.learn, policy.finish
        self.offer: Offer = bandit.offer if self.is_informed else Offer.TOP
        self.observes = self.is_informed and bandit.observes and not frozen
        has_drawn = self.is_built_in and self.is_informed
        if has_drawn and self.offer == Offer.CANDIDATES:
            bandit.pick(b"", as_records([]))  # To compile it.
        checks = has_drawn and "check" in bandit.state.dtype["decision"].names
        self._check = bandit.state["decision"]["check"].data if checks else (0.0,)
        self._drawn = bandit.state["decision"]["read_probabilities"][0].data if has_drawn else None

    @classmethod
    def new(cls, spec: LearnerSpec, setup: SchedulerSetup, offset: int) -> "LivePolicy":
        """`offset` is added to the seed."""
        return cls(spec.build(ARM_SHAPE, setup.settings.seed + offset, setup.layout, _host(setup)), frozen=spec.frozen)

    @classmethod
    def resumed(cls, saved: SavedLearner, setup: SchedulerSetup) -> "LivePolicy":
        assert saved.progress is not None
        spec = LearnerSpec(saved.kind, saved.settings, saved.hold, saved.arm_set, saved=saved)
        policy = cls(spec.resume(ARM_SHAPE, saved.progress, _host(setup)), frozen=saved.progress.frozen)
        policy.follow(setup)
        return policy

    def follow(self, setup: SchedulerSetup) -> None:
        """Take up the prices and the target for recall, and keep what was learned."""
        if self.is_built_in and self.is_informed:
            self.bandit.kind.configure(self.bandit.state, self.bandit.features, _host(setup))

    def reseed(self, seed: int) -> None:
        for part, learner in enumerate(learners_of(self.bandit)):
            learner.state["stream"] = new_stream(seed, Purpose.LEARNER, part)
        if isinstance(self.bandit, Wrapped):
            self.bandit.stream[:] = new_stream(seed, Purpose.SCHEDULE)

    def pick(self, record: bytes, candidates: Array, texts: Iterable[str], text: str) -> bytes:
        picked: bytes = self.bandit.pick(record, candidates, texts, text)
        return picked

    def observe(self, record: bytes, candidates: Array) -> None:
        self.bandit.observe(record, candidates)

    def propensities(self) -> tuple[bytes, float]:
        """`Entry.probabilities` and `Entry.check`, of the decision that it has just made."""
        drawn = self._drawn.tobytes() if self._drawn else UNKNOWN if self.is_informed else self._policy.drawn
        return drawn, self._check[0]

    def give_up(self, record: bytes) -> None:
        """No reward will come. Only a learner that is not informed keeps anything for a decision."""
        self.bandit.give_up(record[0], _context_in(record))

    def saved(self) -> SavedLearner:
        """All of its state."""
        return snapshot(self.bandit).model_copy(update={"progress": progress_of(self.bandit)})


class EachTurn:
    """Has the turns while a learner with no baseline is paused. It needs no kernel, and so no time to compile."""

    is_informed, arm = False, ARM_SHAPE[1] * MAX_READS + Write.APPEND

    def select(self, context: object) -> int:
        return self.arm

    def update(self, arm: int, reward: float) -> None:
        pass

    def end_episode(self) -> None:
        pass


def _host(setup: SchedulerSetup) -> Host:
    settings = setup.settings
    keys: dict[str, Any] = {"token_cost": settings.token_cost, "recall": settings.recall}
    return Host(tuple(settings.charges()), steps_stay=False, searches=True, replies=True, **keys)


class _Simple:
    """A learner with `select` and `update`, as a `Policy`. It counts its waiting selects, so it keeps their records.

    Its record here is the arm that it chose. The Scheduler adds the observation, by which `update` finds the select.
    """

    def __init__(self, bandit: Made, learns: bool) -> None:
        self._bandit, self._learns = bandit, learns
        self._stream = self._turn = None
        self.drawn = self._fixed = UNKNOWN
        if isinstance(bandit, Learner):
            self._stream, self._fixed = bandit.state["stream"], _fixed_probabilities(bandit)
            self._turn = bandit.state["turn"] if isinstance(bandit.settings, Scheduled) else None

    def decide(self, turn: Turn) -> tuple[int, bytes]:
        context, stream = turn.features.copy(), self._stream
        drawn_to = None if stream is None else stream.item()
        if self._turn is None:
            arm = self._bandit.select(context)
        else:
            # A period counts its own conversation's turns, from where the count of all turns stood at its start.
            all_turns = self._turn.item()
            self._turn[0] = int.from_bytes(turn.episode) if turn.episode else all_turns
            arm = self._bandit.select(context)
            turn.episode, self._turn[0] = self._turn.item().to_bytes(8), all_turns + 1
        if not self._learns:
            self._bandit.update(arm, 0.0)  # Or it would keep the select until a reward came.
        self.drawn = CERTAIN[arm] if stream is not None and stream.item() == drawn_to else self._fixed
        return arm, arm.to_bytes()

    def overruled(self, record: bytes, arm: int) -> bytes:
        """It waits for a reward for its own arm, so it is paid whatever came of choosing that."""
        return record

    def learn(self, record: bytes, outcome: Outcome) -> None:
        self._bandit.update(record[0], outcome.reward, _context_in(record))

    def finish(self, episode: bytes, reward: float) -> None:
        self._bandit.end_episode()


def _context_in(record: bytes) -> Array:
    return np.frombuffer(bytearray(record[1:]), np.float32)


def _fixed_probabilities(learner: Learner) -> bytes:
    probabilities = np.zeros(MAX_READS + 1, np.float32)
    if isinstance(learner.settings, RatesSettings):
        probabilities[0] = 1 - learner.settings.read
        probabilities[learner.settings.read_count] += learner.settings.read
    elif learner.name == "uniform":
        probabilities += 1 / len(probabilities)
    return probabilities.tobytes() if probabilities.any() else UNKNOWN
