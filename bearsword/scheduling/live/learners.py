"""A Scheduler's setup and learners, and the transaction within which they may be used.

A learner is too large to write at each decision. So every process that shares a store holds a copy of it, logs each
call that it makes to its copy, and first repeats the calls that others have logged. Snapshots keep that log short.
No text is logged, so the decisions of a class that is told the text are not repeated: it is rebuilt by `learn` alone.
"""

import gc
import logging
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from bearsword.bandits.candidates import CANDIDATE
from bearsword.bandits.informed import Outcome, Turn
from bearsword.bandits.saved import SavedLearner
from bearsword.bandits.spec import LearnerSpec
from bearsword.scheduling.live.policy import LivePolicy
from bearsword.scheduling.live.records import DECIDE, FINISH, GIVE_UP, LEARN, OBSERVE, SET_UP, SIDES, Call
from bearsword.scheduling.live.settings import SchedulerSetup, spec_of, stored
from bearsword.scheduling.live.store import SharedStore
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array

SNAPSHOT_CALLS = 8000
_BYTES_A_CALL = 100  # A larger snapshot is made less often, so that it never takes much of the time.

_logger = logging.getLogger(__name__)

Specs = Sequence[LearnerSpec | None]
"""The learner and the baseline, where they are given."""


@contextmanager
def _without_collection() -> Iterator[None]:
    """Loading kernels or making a snapshot makes so many objects that collections would take much of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Learners:
    """Those of one process."""

    def __init__(self, given: dict[str, Any], specs: Specs) -> None:
        self.transaction: AbstractContextManager[Any] = threading.Lock()
        self.policies: Sequence[LivePolicy | _Logged]
        self.setup, self.policies = _new(given, specs)

    def change(self, setup: SchedulerSetup) -> None:
        self.setup = setup
        for policy in self.policies:
            policy.follow(setup)

    def close(self) -> None:
        pass


class SharedLearners(Learners):
    def __init__(self, store: SharedStore, given: dict[str, Any], specs: Specs) -> None:
        self.transaction, self._store, self._given, self._specs = self, store, given, specs
        self._copies: list[LivePolicy] = []
        self._calls, self._snapshot_due = 0, math.inf
        # Whether the copies may differ from the store's, as they do after a transaction that failed midway.
        self._unsure = True
        # Loading kernels and repeating calls takes a while, so it is first done without holding others up.
        self._begin(writing=False)
        store.end(None)
        with self:
            if (setup := self.setup.reopened(given, specs)) != self.setup:
                self.change(setup)

    def change(self, setup: SchedulerSetup) -> None:
        self.log(Call(SET_UP))
        self._store.put_setup(setup.model_dump_json())
        super().change(setup)

    def close(self) -> None:
        self._store.close()

    def log(self, call: Call) -> None:
        self._unsure, self._calls = True, self._calls + 1
        self._store.add_call(self._calls, call)

    def __enter__(self) -> None:
        self._begin(writing=True)

    def _begin(self, writing: bool) -> None:
        self._store.begin(writing)
        try:
            if self._unsure:
                if self._store.setup() is None:
                    if not writing:
                        return
                    self._start()
                self._load()
            self._unsure = True
            self._catch_up()
            self._unsure = False
        except BaseException as error:
            self._store.end(error)
            raise

    def __exit__(self, _: object, failure: BaseException | None, __: object) -> None:
        try:
            if failure is None:
                if self._calls >= self._snapshot_due:
                    self._snapshot()
                self._store.commit()
                self._unsure = False
        except BaseException as error:
            failure = error
            raise
        finally:
            self._store.end(failure)

    def _catch_up(self) -> None:
        for number, call in self._store.calls_after(self._calls):
            if number != self._calls + 1:  # This process was idle for so long that the calls between are gone.
                self._load()
                return self._catch_up()
            self._repeat(call)
            self._calls = number
        if self._calls >= self._snapshot_due:  # Then another process has made it.
            self._plan_snapshot(*self._store.snapshots())
        return None

    def _start(self) -> None:
        self.setup, self._copies = _new(self._given, self._specs)
        self._store.put_setup(self.setup.model_dump_json())
        self._snapshot()

    @_without_collection()
    def _load(self) -> None:
        self.setup = stored(SchedulerSetup, self._store.setup() or "")
        self._calls, snapshots = self._store.snapshots()
        if snapshots:
            self._plan_snapshot(self._calls, snapshots)
            self._copies = self._resumed(snapshots)
        else:
            self.setup.reopened({}, self._specs)
            known = zip(SIDES, self._specs, self.setup.learners, strict=False)
            specs = [spec or identity.spec(side) for side, spec, identity in known]
            self._copies = [LivePolicy.new(spec, self.setup, side) for side, spec in enumerate(specs)]
        self.policies = [_Logged(copy, side, self) for side, copy in enumerate(self._copies)]

    def _repeat(self, call: Call) -> None:
        policy = self._copies[call.side]
        if call.kind == DECIDE:
            features, words = np.frombuffer(call.observation, np.float32), np.frombuffer(call.more, np.uint16)
            policy.decide(Turn(features, None, words, call.state, call.flag, int(call.cost)))
        elif call.kind == OBSERVE:
            policy.observe(call.state, np.frombuffer(bytearray(call.more), CANDIDATE))
        elif call.kind == LEARN:
            records = (call.more[at : at + len(call.state)] for at in range(0, len(call.more), len(call.state)))
            recalled = [record if any(record) else None for record in records]
            outcome = Outcome(call.reward - call.cost, call.reward, call.cost, recalled, bool(call.flag))
            policy.learn(call.state + call.observation, outcome)
        elif call.kind == GIVE_UP:
            policy.give_up(call.state + call.observation)
        elif call.kind == FINISH:
            policy.finish(call.state, call.reward)
        else:
            super().change(stored(SchedulerSetup, self._store.setup() or ""))

    @_without_collection()
    def _snapshot(self) -> None:
        """A user's class cannot be saved, so it is rebuilt from all of its calls."""
        if any(learner.is_class for learner in self.setup.learners):
            return
        snapshots = [copy.saved().model_dump_json() for copy in self._copies]
        self._plan_snapshot(self._calls, snapshots)
        try:
            self._resumed(snapshots)
        except UserError as error:  # The file would never open again. The last snapshot and the calls since still do.
            _logger.warning("The learner has overflowed. Keep features near the range 0 to 1. %s", error)
        else:
            self._store.put_snapshots(self._calls, snapshots)

    def _resumed(self, snapshots: list[str]) -> list[LivePolicy]:
        return [LivePolicy.resumed(stored(SavedLearner, one), self.setup) for one in snapshots]

    def _plan_snapshot(self, call: int, snapshots: list[str]) -> None:
        self._snapshot_due = call + max(SNAPSHOT_CALLS, sum(map(len, snapshots)) // _BYTES_A_CALL)


class _Logged:
    def __init__(self, policy: LivePolicy, side: int, learners: SharedLearners) -> None:
        self._policy, self._side, self._log = policy, side, learners.log
        self.learns, self.is_informed = policy.learns, policy.is_informed
        self.takes_episode_reward = policy.takes_episode_reward
        self.offer, self.is_built_in, self.observes = policy.offer, policy.is_built_in, policy.observes
        self.pick, self.check, self.follow = policy.pick, policy.check, policy.follow
        self.overruled, self.read_probabilities, self.saved = policy.overruled, policy.read_probabilities, policy.saved

    def decide(self, turn: Turn) -> tuple[int, bytes]:
        if self._policy.is_built_in or not self.is_informed:
            words = turn.words.tobytes() if self.is_informed and turn.words is not None else b""
            features = turn.features.tobytes()
            self._log(Call(DECIDE, self._side, turn.episode, features, words, cost=turn.tokens, flag=turn.safeguard))
        return self._policy.decide(turn)

    def observe(self, record: bytes, candidates: Array) -> None:
        self._log(Call(OBSERVE, self._side, record, more=candidates.tobytes()))
        self._policy.observe(record, candidates)

    def learn(self, record: bytes, outcome: Outcome) -> None:
        # Records are logged at one width. A user's are floats, so their padding reads as NaN.
        width, pad = max(len(one or b"") for one in (record, *outcome.recalled)), b"\0" if self.is_built_in else b"\xff"
        state, *recalled = (one.ljust(width, pad) if one else bytes(width) for one in (record, *outcome.recalled))
        self._log(Call(LEARN, self._side, state, b"", b"".join(recalled), outcome.gross, outcome.cost, outcome.imputed))
        self._policy.learn(record, outcome)

    def give_up(self, record: bytes) -> None:
        self._log(Call(GIVE_UP, self._side, record))
        self._policy.give_up(record)

    def finish(self, episode: bytes, reward: float) -> None:
        self._log(Call(FINISH, self._side, episode, reward=reward))
        self._policy.finish(episode, reward)


def _new(given: dict[str, Any], specs: Specs) -> tuple[SchedulerSetup, list[LivePolicy]]:
    named = [specs[0] or spec_of("default", "learner"), *filter(None, specs[1:])]
    setup = SchedulerSetup.new(given, named)
    return setup, [LivePolicy.new(spec, setup, side) for side, spec in enumerate(named)]
