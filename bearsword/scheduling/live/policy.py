"""A learner as the Scheduler calls it. All that goes in or out is bytes and numbers, which a store can keep."""

from copy import deepcopy
from typing import Protocol

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE, FORCED, MAX_READS
from bearsword.bandits.informed import MAX_RECALLED, MAX_WORDS, Host
from bearsword.bandits.learner import Learner, Made
from bearsword.bandits.progress import progress_of
from bearsword.bandits.saved import SavedLearner, snapshot
from bearsword.bandits.scheduled import RatesSettings, Scheduled
from bearsword.bandits.spec import LearnerSpec
from bearsword.bandits.threads import Threads
from bearsword.bandits.wrapping import Wrapped
from bearsword.scheduling.live.settings import Setup
from bearsword.support.kernels import Array

CERTAIN = [np.eye(MAX_READS + 1, dtype=np.float32)[reads].tobytes() for reads in FORCED[:, 0]]
"""For each arm, the chances of each count of reads if no other arm could have been chosen."""
UNKNOWN = b""


class Policy(Protocol):
    learns: bool
    is_informed: bool
    """Whether it uses words, the notes that were read, and a reward for a whole conversation."""
    no_ticket: bytes
    """Stands for a note that none of its decisions wrote."""

    def decide(
        self, thread: bytes, observation: bytes, words: bytes, safeguard: int
    ) -> tuple[int, bytes, bytes, bytes]:
        """The arm, the conversation's new thread, a ticket, and the chances of each count of reads.

        A conversation's first thread is empty.
        """

    def overruled(self, ticket: bytes, arm: int) -> bytes:
        """The ticket of a decision in whose place this arm was played."""

    def learn(
        self, ticket: bytes, observation: bytes, recalled: bytes, reward: float, cost: float, is_default: bool
    ) -> None:
        """`recalled` joins the tickets of the decisions whose notes were read. The reward is before prices."""

    def give_up(self, ticket: bytes, observation: bytes) -> None:
        """No reward will come for this decision."""

    def finish(self, thread: bytes, reward: float) -> None: ...

    def saved(self) -> SavedLearner:
        """All of its state."""


def new_policy(spec: LearnerSpec, setup: Setup, side: int) -> Policy:
    return _policy(spec.build(ARM_SHAPE, setup.settings.seed + side, setup.layout, _host(setup)), frozen=spec.frozen)


def resumed_policy(saved: SavedLearner, setup: Setup) -> Policy:
    assert saved.progress is not None
    spec = LearnerSpec(saved.kind, saved.settings, saved.hold, saved.arm_set, saved=saved)
    return _policy(spec.resume(ARM_SHAPE, saved.progress, _host(setup)), frozen=saved.progress.frozen)


def _host(setup: Setup) -> Host:
    return Host(tuple(setup.settings.charges()), steps_stay=False)


def _policy(bandit: Made, *, frozen: bool) -> Policy:
    return _Informed(bandit, frozen) if isinstance(bandit, Learner) and bandit.is_informed else _Plain(bandit, frozen)


def _whole(bandit: Made) -> SavedLearner:
    return snapshot(bandit).model_copy(update={"progress": progress_of(bandit)})


class _Informed:
    """Bytes are copied into arrays that are made once, which is quicker than making an array of each."""

    is_informed = True

    def __init__(self, learner: Learner, frozen: bool) -> None:
        self._learner, self._threads, self.learns = learner, Threads(learner), not frozen
        self._thread, self._ticket = np.zeros(1, self._threads.thread), np.zeros(1, self._threads.ticket)
        self._context = np.zeros(len(learner.features), np.float32)
        recalled, words = np.zeros(MAX_RECALLED, self._ticket.dtype), np.zeros(MAX_WORDS, np.uint16)
        self._recalled, self._words = _starts_of(recalled), _starts_of(words)
        self._thread_bytes, self._ticket_bytes, self._context_bytes, self._chances = map(
            _bytes_of, (self._thread, self._ticket, self._context, self._ticket["read_chances"][0])
        )
        self._new_thread, self.no_ticket = self._thread.tobytes(), self._ticket.tobytes()

    def decide(
        self, thread: bytes, observation: bytes, words: bytes, safeguard: int
    ) -> tuple[int, bytes, bytes, bytes]:
        codes, code_bytes = self._words[len(words)]
        self._thread_bytes[:], self._ticket_bytes[:] = thread or self._new_thread, self.no_ticket
        self._context_bytes[:], code_bytes[:] = observation, words
        arm = self._threads.decide(self._thread, self._context, codes, self._ticket, safeguard)
        return arm, self._thread_bytes.tobytes(), self._ticket_bytes.tobytes(), self._chances.tobytes()

    def overruled(self, ticket: bytes, arm: int) -> bytes:
        self._ticket_bytes[:] = ticket
        self._ticket["arm"] = arm
        return self._ticket_bytes.tobytes()

    def learn(
        self, ticket: bytes, observation: bytes, recalled: bytes, reward: float, cost: float, is_default: bool
    ) -> None:
        tickets, ticket_bytes = self._recalled[len(recalled)]
        self._ticket_bytes[:], ticket_bytes[:] = ticket, recalled
        self._threads.learn(self._ticket, reward, cost, tickets, is_default)

    def give_up(self, ticket: bytes, observation: bytes) -> None:
        """It keeps nothing for a decision."""

    def finish(self, thread: bytes, reward: float) -> None:
        self._thread_bytes[:] = thread
        self._threads.finish(self._thread, reward)

    def saved(self) -> SavedLearner:
        return _whole(self._learner)


def _bytes_of(values: Array) -> memoryview:
    return values.view(np.uint8).data


def _starts_of(values: Array) -> dict[int, tuple[Array, memoryview]]:
    """Each start of an array, and its bytes, by their count."""
    return {end * values.itemsize: (values[:end], _bytes_of(values[:end])) for end in range(len(values) + 1)}


class _Plain:
    """A learner with `select` and `update`. Its ticket is the arm that it chose."""

    is_informed, no_ticket = False, b""

    def __init__(self, bandit: Made, frozen: bool) -> None:
        self._bandit, self.learns = bandit, not frozen
        self._stream = self._turn = None
        self._chances = UNKNOWN
        if isinstance(bandit, Learner) or (isinstance(bandit, Wrapped) and bandit.is_built_in):
            _rehearse(deepcopy(bandit))
        if isinstance(bandit, Learner):
            self.learns &= bool(bandit.kind.learned)
            self._stream, self._chances = bandit.state["stream"], _fixed_chances(bandit)
            self._turn = bandit.state["turn"] if isinstance(bandit.settings, Scheduled) else None

    def decide(
        self, thread: bytes, observation: bytes, words: bytes, safeguard: int
    ) -> tuple[int, bytes, bytes, bytes]:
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

    def overruled(self, ticket: bytes, arm: int) -> bytes:
        """It waits for a reward for its own arm, so it is paid whatever came of choosing that."""
        return ticket

    def learn(
        self, ticket: bytes, observation: bytes, recalled: bytes, reward: float, cost: float, is_default: bool
    ) -> None:
        self._bandit.update(ticket[0], reward - cost, _numbers(observation))

    def give_up(self, ticket: bytes, observation: bytes) -> None:
        self._bandit.give_up(ticket[0], _numbers(observation))

    def finish(self, thread: bytes, reward: float) -> None:
        self._bandit.end_episode()

    def saved(self) -> SavedLearner:
        return _whole(self._bandit)


def _rehearse(bandit: Learner | Wrapped) -> None:
    """So that its kernels are compiled now, and not while a user waits for a reply."""
    context = np.zeros(len(bandit.features), np.float32)
    for at_once in (1, 2):
        for arm in [bandit.select(context) for _ in range(at_once)]:
            bandit.update(arm, 0.0, context)
    bandit.end_episode()


def _numbers(observation: bytes) -> Array:
    return np.frombuffer(bytearray(observation), np.float32)


def _fixed_chances(learner: Learner) -> bytes:
    chances = np.zeros(MAX_READS + 1, np.float32)
    if isinstance(learner.settings, RatesSettings):
        chances[0] = 1 - learner.settings.read
        chances[learner.settings.read_count] += learner.settings.read
    elif learner.name == "uniform":
        chances += 1 / len(chances)
    return chances.tobytes() if chances.any() else UNKNOWN
