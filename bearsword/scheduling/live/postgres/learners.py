"""A worker's copies of the learners, and the thread that keeps them up to date."""

import math
import os
import secrets
from collections.abc import Callable
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any
from weakref import WeakSet, ref

from bearsword.bandits.saved import SavedLearner
from bearsword.scheduling.live import copies
from bearsword.scheduling.live.changes import Edit, apply
from bearsword.scheduling.live.copies import Specs
from bearsword.scheduling.live.learners import Learners
from bearsword.scheduling.live.logged import Logged
from bearsword.scheduling.live.policy import LivePolicy
from bearsword.scheduling.live.postgres import learning
from bearsword.scheduling.live.postgres.store import PostgresStore
from bearsword.scheduling.live.postgres.tables import require_shareable
from bearsword.scheduling.live.records import DECIDE, Call
from bearsword.scheduling.live.settings import SchedulerSetup, stored
from bearsword.support.errors import UserError
from bearsword.support.postgres.database import NOW
from bearsword.support.telemetry import fault_logger

# A young learner changes quickly, so the seconds between two models grow with the calls that it has learned from.
SHORTEST_INTERVAL, LONGEST_INTERVAL, _CALLS_A_SECOND = 0.1, 5.0, 20_000

_logger = fault_logger(__name__)


class PostgresLearners(Learners):
    def __init__(self, store: PostgresStore, given: dict[str, Any], specs: Specs, now: float) -> None:
        self.transaction, self._store, self._database, self._specs = self, store, store.database, specs
        self._copies: list[LivePolicy] = []
        self._setup_text, self._closed, self._clock_set = "", False, monotonic()
        self.settle: Callable[[], bool] = lambda: False
        """Settles some overdue decisions, and says whether there are more."""
        self._restart()
        self._open(given, specs, now)
        store.on_setup = self._see_setup
        self.make_round(at_once=True)
        _all.add(self)

    def _restart(self) -> None:
        self._in_round, self._woken, self._stopped = Lock(), Event(), Event()
        self._thread: Thread | None = None
        self._worker, self._calls, self._taught = secrets.randbits(62), 0, -math.inf
        # Whether the copies hold calls that the database does not, as they may after a transaction that failed.
        self._unsure = True

    def _open(self, given: dict[str, Any], specs: Specs, now: float) -> None:
        """Kernels may have to be compiled, so no lock is held while the learners are built."""
        with self._database.transaction(atomic=False) as session:
            known = session.run("SELECT setup FROM scheduler").fetchone()[0]
        if known is None:
            setup, policies = copies.new(given, specs)
            require_shareable(setup)
            snapshots = [] if setup.has_class else copies.snapshots_of(policies)
            with self._database.transaction(durable=True) as session:
                claim = session.run("UPDATE scheduler SET setup = ? WHERE setup IS NULL", (setup.model_dump_json(),))
                if claim.rowcount:
                    learning.put_snapshots(session, snapshots)
                    session.run(f"UPDATE learning SET published = {NOW}")
            return self._open(given, specs, now)
        self._see_setup(known)
        if self.setup.reopened(given, specs) != self.setup:
            with self._store.transaction():
                self.change(lambda setup: setup.reopened(given, specs), now)
        return None

    def change(self, edit: Edit, now: float) -> None:
        self._see_setup(apply(self._store, edit, now).model_dump_json())

    def log(self, call: Call) -> None:
        self._store.add_event(self._worker, call)
        if call.kind != DECIDE:
            self._taught = monotonic()

    def saved(self) -> SavedLearner:
        self.make_round(at_once=True, wait=True)
        return super().saved()

    def close(self) -> None:
        self._closed = True
        self._stopped.set()
        self._woken.set()
        self._database.close()

    def __enter__(self) -> None:
        if self._closed:
            raise UserError(f"The Scheduler on {self._database.address} is closed.")
        self._store.begin()
        if self._thread is None:
            self._thread = Thread(target=_keep_up, args=(ref(self),), name="bearsword learning", daemon=True)
            self._thread.start()

    def __exit__(self, _: object, failure: BaseException | None, __: object) -> None:
        is_committed = False
        try:
            self._store.end(commit=failure is None)
            is_committed = failure is None
        finally:
            if self._store.unit.has_logged:
                self._unsure |= not is_committed
                self._woken.set()

    def make_round(self, *, at_once: bool = False, wait: bool = False) -> bool:
        """Learn if that is due and nobody else is at it, and take up the latest model. Say if there were events."""
        with self._in_round:
            if monotonic() - self._clock_set > 2 * LONGEST_INTERVAL:
                self._database.set_clock()
                self._clock_set = monotonic()
            state, deadline = learning.state_of(self._database), monotonic() + LONGEST_INTERVAL
            with self._store.lock:
                self._see_setup(state.setup)
            while self.settle() and monotonic() < deadline:
                pass
            # Decisions alone teach next to nothing, so only a worker that has had a reply or a reward is in a hurry.
            pace = self._interval() if monotonic() - self._taught < LONGEST_INTERVAL else LONGEST_INTERVAL
            count, model, least_age = 0, None, 0.0 if at_once else pace
            is_due = wait or (state.has_events and not 0 <= state.age < least_age)
            while is_due:
                count, model = learning.learn(self._database, least_age, wait=wait)
                is_due, least_age = count == learning.BATCH and (wait or monotonic() < deadline), 0.0
            if count or self._unsure or state.calls != self._calls or wait:
                self._follow_calls() if self.setup.has_class else self._take_up(model)
            return state.has_events

    def _interval(self) -> float:
        return min(max(self._calls / _CALLS_A_SECOND, SHORTEST_INTERVAL), LONGEST_INTERVAL)

    def _take_up(self, model: learning.Model | None) -> None:
        self._unsure, was_unsure = False, self._unsure
        try:
            calls, policies = model or learning.published(self._database, self.setup)
        except BaseException:
            self._unsure |= was_unsure
            raise
        for policy in policies:
            policy.reseed(secrets.randbits(62))  # Or every worker would draw the same numbers.
        if not was_unsure:  # One that does not learn logs nothing, and so keeps its own counts.
            policies = [new if new.learns else old for new, old in zip(policies, self._copies, strict=True)]
        with self._store.lock:
            self._adopt(calls, policies)

    def _follow_calls(self) -> None:
        if self._unsure:
            worker, calls = secrets.randbits(62), 0
            policies = copies.built(self.setup, self._specs, worker % 2**31)
            for batch in learning.calls_after(self._database, 0):
                calls += learning.repeat(policies, (call for _, _, call in batch))
            with self._store.lock:
                self._worker, self._unsure = worker, False
                return self._adopt(calls, policies)
        for batch in learning.calls_after(self._database, self._calls):
            with self._store.lock:
                learning.repeat(self._copies, (call for _, worker, call in batch if worker != self._worker))
                self._calls = batch[-1][0]
        return None

    def _adopt(self, calls: int, policies: list[LivePolicy]) -> None:
        self._calls, self._copies = calls, policies
        self._use([Logged(one, side, self.log) if one.learns else one for side, one in enumerate(policies)])
        self._follow(self.setup)

    def _see_setup(self, text: str) -> None:
        if text != self._setup_text:
            self._follow(stored(SchedulerSetup, text))
            self._setup_text = text


def _keep_up(weak: "ref[PostgresLearners]") -> None:
    """It ends when the Scheduler is closed or dropped."""
    while (learners := weak()) and not learners._closed:
        woken, stopped, interval = learners._woken, learners._stopped, learners._interval()
        del learners
        if stopped.wait(interval) or (woken.wait(LONGEST_INTERVAL - interval) and stopped.is_set()):
            return
        woken.clear()
        if learners := weak():
            _try_round(learners)


def _try_round(learners: PostgresLearners) -> None:
    try:
        if learners.make_round():
            learners._woken.set()
    except Exception:
        if not learners._closed and not learners._database.is_down:
            _logger.exception("The learner could not be brought up to date. This worker keeps the one that it has.")


_all: WeakSet[PostgresLearners] = WeakSet()


def _after_fork() -> None:
    for learners in _all:
        learners._store.after_fork()
        learners._restart()
        for policy in () if learners.setup.has_class else learners._copies:
            policy.reseed(secrets.randbits(62))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
