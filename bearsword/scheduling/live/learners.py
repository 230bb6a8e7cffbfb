"""A Scheduler's setup and learners, and the transaction within which they may be used.

A learner is too large to write at each decision. So every process that shares a file holds a copy of it, logs each
call that it makes to its copy, and first repeats the calls that others have logged. Snapshots keep that log short.
"""

import math
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from bearsword.bandits.saved import SavedLearner
from bearsword.scheduling.live import copies
from bearsword.scheduling.live.changes import Edit, apply
from bearsword.scheduling.live.copies import Specs
from bearsword.scheduling.live.logged import Logged, repeat
from bearsword.scheduling.live.policy import EachTurn, LivePolicy
from bearsword.scheduling.live.records import LEARNER, SET_UP, SIDES, Call
from bearsword.scheduling.live.settings import SchedulerSetup, stored
from bearsword.scheduling.live.store import SharedStore

SNAPSHOT_CALLS = 8000
_BYTES_A_CALL = 100  # A larger snapshot is made less often, so that it never takes much of the time.


class Learners:
    """Those of one process."""

    policies: Sequence[LivePolicy | Logged] = ()
    """One for each side."""

    def __init__(self, given: dict[str, Any], specs: Specs) -> None:
        self.transaction: AbstractContextManager[Any] = threading.Lock()
        self.setup, policies = copies.new(given, specs)
        self._use(policies)

    def change(self, edit: Edit, now: float) -> None:
        """Within a transaction."""
        self._follow(edit(self.setup))

    def saved(self) -> SavedLearner:
        with self.transaction:
            return self.policies[LEARNER].saved()

    def close(self) -> None:
        pass

    def _use(self, policies: Sequence[LivePolicy | Logged]) -> None:
        self.policies = [*policies, LivePolicy(EachTurn(), frozen=True)][: len(SIDES)]

    def _follow(self, setup: SchedulerSetup) -> None:
        self.setup = setup
        for policy in self.policies:
            policy.follow(setup)


class SharedLearners(Learners):
    def __init__(self, store: SharedStore, given: dict[str, Any], specs: Specs, now: float) -> None:
        self.transaction, self._store, self._given, self._specs = self, store, given, specs
        self._copies: list[LivePolicy] = []
        self._calls, self._snapshot_due = 0, math.inf
        # Whether the copies may differ from the store's, as they do after a transaction that failed midway.
        self._unsure = True
        # Loading kernels and repeating calls takes a while, so it is first done without holding others up.
        self._begin(writing=False)
        store.end(None)
        with self:
            if self.setup.reopened(given, specs) != self.setup:
                self.change(lambda setup: setup.reopened(given, specs), now)

    def change(self, edit: Edit, now: float) -> None:
        setup = apply(self._store, edit, now)
        self.log(Call(SET_UP))
        self._follow(setup)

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
            if call.kind == SET_UP:
                self._follow(stored(SchedulerSetup, self._store.setup() or ""))
            else:
                repeat(self._copies, call)
            self._calls = number
        if self._calls >= self._snapshot_due:  # Then another process has made it.
            self._plan_snapshot(*self._store.snapshots())
        return None

    def _start(self) -> None:
        self.setup, self._copies = copies.new(self._given, self._specs)
        self._store.put_setup(self.setup.model_dump_json())
        self._snapshot()

    def _load(self) -> None:
        self.setup = stored(SchedulerSetup, self._store.setup() or "")
        self._calls, snapshots = self._store.snapshots()
        if snapshots:
            self._plan_snapshot(self._calls, snapshots)
        self._copies = copies.resumed(snapshots, self.setup) if snapshots else copies.built(self.setup, self._specs)
        self._use([Logged(copy, side, self.log) for side, copy in enumerate(self._copies)])

    def _snapshot(self) -> None:
        if not self.setup.has_class:
            self._plan_snapshot(self._calls, snapshots := copies.snapshots_of(self._copies))
            if copies.tried(snapshots, self.setup):
                self._store.put_snapshots(self._calls, snapshots)

    def _plan_snapshot(self, call: int, snapshots: list[str]) -> None:
        self._snapshot_due = call + max(SNAPSHOT_CALLS, sum(map(len, snapshots)) // _BYTES_A_CALL)
