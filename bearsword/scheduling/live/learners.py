"""A Scheduler's setup and learners, and the transaction within which they may be used.

A learner is too large to write at each decision. So every process that shares a store holds a copy of it, logs each
call that it makes to its copy, and first repeats the calls that others have logged. Snapshots keep that log short.
"""

import gc
import logging
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from bearsword.bandits.saved import SavedLearner
from bearsword.bandits.spec import LearnerSpec
from bearsword.scheduling.live.policy import Policy, new_policy, resumed_policy
from bearsword.scheduling.live.records import DECIDE, FINISH, GIVE_UP, LEARN, SET_UP, SIDES, Call
from bearsword.scheduling.live.settings import Setup, spec_of, stored
from bearsword.scheduling.live.store import SharedStore
from bearsword.support.errors import UserError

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
        self.setup, self.policies = _new(given, specs)

    def change(self, setup: Setup) -> None:
        self.setup = setup

    def close(self) -> None:
        pass


class SharedLearners(Learners):
    def __init__(self, store: SharedStore, given: dict[str, Any], specs: Specs) -> None:
        self.transaction, self._store, self._given, self._specs = self, store, given, specs
        self._copies: list[Policy] = []
        self._calls, self._snapshot_due = 0, math.inf
        # Whether the copies may differ from the store's, as they do after a transaction that failed midway.
        self._unsure = True
        # Loading kernels and repeating calls takes a while, so it is first done without holding others up.
        self._begin(writing=False)
        store.end(None)
        with self:
            if (setup := self.setup.reopened(given, specs)) != self.setup:
                self.change(setup)

    def change(self, setup: Setup) -> None:
        self.log(Call(SET_UP))
        self._store.put_setup(setup.model_dump_json())
        self.setup = setup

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
        self._read_setup()
        self._calls, snapshots = self._store.snapshots()
        if snapshots:
            self._plan_snapshot(self._calls, snapshots)
            self._copies = self._resumed(snapshots)
        else:
            self.setup.reopened({}, self._specs)
            known = zip(SIDES, self._specs, self.setup.learners, strict=False)
            specs = [spec or identity.spec(side) for side, spec, identity in known]
            self._copies = [new_policy(spec, self.setup, side) for side, spec in enumerate(specs)]
        self.policies = [_Logged(copy, side, self) for side, copy in enumerate(self._copies)]

    def _read_setup(self) -> None:
        self.setup = stored(Setup, self._store.setup() or "")

    def _repeat(self, call: Call) -> None:
        policy = self._copies[call.side]
        if call.kind == DECIDE:
            policy.decide(call.state, call.observation, call.more, call.flag)
        elif call.kind == LEARN:
            policy.learn(call.state, call.observation, call.more, call.reward, call.cost, bool(call.flag))
        elif call.kind == GIVE_UP:
            policy.give_up(call.state, call.observation)
        elif call.kind == FINISH:
            policy.finish(call.state, call.reward)
        else:
            self._read_setup()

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

    def _resumed(self, snapshots: list[str]) -> list[Policy]:
        return [resumed_policy(stored(SavedLearner, one), self.setup) for one in snapshots]

    def _plan_snapshot(self, call: int, snapshots: list[str]) -> None:
        self._snapshot_due = call + max(SNAPSHOT_CALLS, sum(map(len, snapshots)) // _BYTES_A_CALL)


class _Logged:
    def __init__(self, policy: Policy, side: int, learners: SharedLearners) -> None:
        self._policy, self._side, self._log = policy, side, learners.log
        self.learns, self.is_informed, self.no_ticket = policy.learns, policy.is_informed, policy.no_ticket

    def decide(
        self, thread: bytes, observation: bytes, words: bytes, safeguard: int
    ) -> tuple[int, bytes, bytes, bytes]:
        self._log(Call(DECIDE, self._side, thread, observation, words, flag=safeguard))
        return self._policy.decide(thread, observation, words, safeguard)

    def overruled(self, ticket: bytes, arm: int) -> bytes:
        return self._policy.overruled(ticket, arm)

    def learn(
        self, ticket: bytes, observation: bytes, recalled: bytes, reward: float, cost: float, is_default: bool
    ) -> None:
        self._log(Call(LEARN, self._side, ticket, observation, recalled, reward, cost, is_default))
        self._policy.learn(ticket, observation, recalled, reward, cost, is_default)

    def give_up(self, ticket: bytes, observation: bytes) -> None:
        self._log(Call(GIVE_UP, self._side, ticket, observation))
        self._policy.give_up(ticket, observation)

    def finish(self, thread: bytes, reward: float) -> None:
        self._log(Call(FINISH, self._side, thread, reward=reward))
        self._policy.finish(thread, reward)

    def saved(self) -> SavedLearner:
        return self._policy.saved()


def _new(given: dict[str, Any], specs: Specs) -> tuple[Setup, list[Policy]]:
    named = [specs[0] or spec_of("default", "learner"), *filter(None, specs[1:])]
    setup = Setup.new(given, named)
    return setup, [new_policy(spec, setup, side) for side, spec in enumerate(named)]
