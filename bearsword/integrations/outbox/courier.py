"""When items fall due, and the threads that deliver them until the store has them all."""

import atexit
import inspect
import math
import os
from collections.abc import Callable, Iterable
from threading import Condition, Event, Thread
from time import monotonic, sleep
from typing import Any, NamedTuple

from bearsword.bandits.arms import Write
from bearsword.integrations.background import Loop, LoopStoppedError, blocking, call, log, logged, running_loop
from bearsword.integrations.outbox.database import Outbox
from bearsword.integrations.outbox.delivery import Delivery, Summarise, as_items
from bearsword.integrations.outbox.errands import Errands
from bearsword.integrations.outbox.records import Item, Stage
from bearsword.integrations.stores import Store
from bearsword.scheduling.live.scheduler import Scheduler
from bearsword.support.daemon_pool import DaemonPool
from bearsword.support.errors import DatabaseError

PATIENCE = 30.0
"""The seconds that `close`, `forget` and Python's exit wait for a store that has stopped answering."""
KEPT_TURNS = 30 * 24 * 3600
ROUND = 1.0
_LONGEST_BACKOFF = 60.0
_THREADS = 32


class Failure(NamedTuple):
    began: float
    backoff: float


class Courier:
    """Any worker's courier delivers any user's items, whoever put them in the outbox."""

    def __init__(
        self, outbox: Outbox, store: Store, scheduler: Scheduler, summarise: Summarise | None, idle: float
    ) -> None:
        self._outbox, self._scheduler, self._idle, self.summarises = outbox, scheduler, idle, summarise is not None
        self._delivery = Delivery(outbox, store, scheduler, summarise, self._call)
        self.loop: Loop = running_loop()
        """That of the latest turn."""
        self._retired = self._closed = False
        self._restart()
        _couriers.add(self)
        # An async client belongs to the loop that uses it first, which should be the user's.
        if self.loop or not inspect.iscoroutinefunction(store.add):
            self.start()

    def _restart(self) -> None:
        self._pool, self._changed, self._woken = DaemonPool(_THREADS, "bearsword write"), Condition(), Event()
        self._again: dict[bytes, bool] = {}
        """For each user with a delivery under way, whether more has fallen due since it began."""
        self._failures: dict[bytes, Failure] = {}
        self._rounds: Thread | None = None
        self.errands = Errands()
        self._progress, self._is_clean = 0.0, False

    def start(self) -> None:
        with self._changed:
            if self._rounds is None:
                self._rounds = Thread(target=self._make_rounds, name="bearsword outbox", daemon=True)
                self._rounds.start()

    def release(self, items: Iterable[Item], write: int) -> bool:
        """Within a transaction, make one conversation's waiting items due. Return whether any were."""
        released = False
        for item in (item for item in items if item.stage == Stage.WAITING):
            if self.summarises and write == Write.SUMMARY:
                item.stage, released = Stage.TO_SUMMARISE, True
                self._outbox.update_item(item)
                continue
            for note in as_items(item, item.notes()):
                self._outbox.add_item(note)
                released = True
            if not self.summarises:
                self._outbox.delete_items([item])
            elif not item.appended:
                item.appended = True
                self._outbox.update_item(item)
        return released

    def force(self, user_key: bytes, conversation: bytes) -> None:
        """Write a conversation's waiting items though no decision said to, and charge its latest decision for that."""
        with self._outbox.transaction(user_key, durable=False):
            items = [item for item in self._outbox.items(user_key) if item.conversation == conversation]
            if not self.release(items, Write.SUMMARY):
                return
            latest = self._outbox.recent_turns(conversation, 1)
        self.send(user_key)
        with logged("The Scheduler was not charged for a write."), self._outbox.together():
            if latest and latest[0].decision:
                self._scheduler.charge(latest[0].decision, self._scheduler.settings.charges()[Write.SUMMARY])

    def send(self, user_key: bytes, failed_before: float | None = None) -> None:
        """Begin to deliver what is due. After a failure, that waits for its backoff, unless it was before then."""
        with self._changed:
            failure = self._failures.get(user_key)
            if failure and failure.began > (failed_before or monotonic() - failure.backoff):
                return
            if user_key not in self._again:
                self._pool.submit(self._deliver, user_key)
            self._again[user_key] = True

    def wait(self, users: set[bytes], timeout: float, patience: float = math.inf, *, retry: bool = True) -> bool:
        """Deliver these users' due items, with one more try for any that have failed. False if some are left.

        It gives up after `timeout` seconds, or when no call has ended for `patience`.
        """
        began, left = monotonic(), set(users)
        while True:
            with self._outbox.transaction(writing=False):
                due = self._outbox.users_due()
            with self._changed:
                left &= due | self._again.keys()
                failed = {key for key in left if (one := self._failures.get(key)) and (one.began > began or not retry)}
                time_left = min(began + timeout, max(began, self._progress) + patience) - monotonic()
                for key in left - failed - self._again.keys():
                    self.send(key, began)
                if left == failed or time_left <= 0:
                    return not left
                self._changed.wait(min(time_left, 0.05))

    def flush(self, timeout: float, on_a_loop: float, patience: float = math.inf, user: bytes | None = None) -> bool:
        """`on_a_loop` is the patience if this blocks an event loop, which the store may be waiting for."""
        if not self.errands.wait(user, min(timeout, PATIENCE)):
            return False
        with self._outbox.transaction(writing=False):
            due = self._outbox.users_due()
        with self._changed:  # Not within the transaction: `_close_if_done` takes the two in the other order.
            users = {user} if user else due | self._again.keys()
        with blocking() as has_loop:
            is_done = self.wait(users, timeout, min(patience, on_a_loop) if has_loop else patience)
        self._is_clean = False  # Another worker may have done the deleting.
        for _ in range(10):
            if self._scrub():
                break
        return is_done

    def drain(self, on_a_loop: float = PATIENCE) -> bool:
        """Write all that is waiting, as no one may be left to do it later."""
        self.errands.wait(timeout=PATIENCE)
        self._force_idle(0.0)
        return self.flush(math.inf, on_a_loop, PATIENCE)

    def close(self, on_a_loop: float) -> None:
        """What the store has not taken stays in a file for the next worker. In memory, it is still tried."""
        try:
            if not self._retired and not self.drain(on_a_loop):
                log.error("The store has not taken every note. The rest stay in the outbox.")
        except DatabaseError as error:
            log.error("What is pending stays in the outbox. %s", error)
        self._retired = True
        self._close_if_done()

    def retire(self) -> None:
        """`close`, without waiting, for the garbage collector."""
        self._retired = True

    def _close_if_done(self) -> None:
        with self._changed:
            if self._closed or self._again:
                return
            if not self._outbox.is_lasting:
                with self._outbox.transaction(writing=False):
                    if self._outbox.users_due() or self._outbox.idle_conversations(0.0, 0.0):
                        return
            self._closed = True
        self._woken.set()
        _couriers.discard(self)
        self._outbox.close()

    def _make_rounds(self) -> None:
        while not self._closed:
            try:
                self._make_round()
            except Exception:
                if not self._closed and not self._outbox.is_down:
                    log.exception("The outbox could not be checked.")
            self._woken.wait(self._pause())

    def _pause(self) -> float:
        return min(ROUND, self._idle / 2)

    def _make_round(self) -> None:
        if self._retired:
            self._close_if_done()
        self._outbox.keep_locks()
        if not self._outbox.claim_round(self._pause()):
            return
        self._force_idle(0.0 if self._retired else self._idle)
        with self._outbox.transaction(durable=False):
            self._outbox.prune_turns(self._scheduler.clock(), KEPT_TURNS)
            due = self._outbox.users_due()
        for user_key in due:
            self.send(user_key)
        self._scrub()

    def _force_idle(self, idle: float) -> None:
        with self._outbox.transaction(writing=False):
            conversations = self._outbox.idle_conversations(self._scheduler.clock(), idle)
        for keys in conversations:
            self.force(*keys)
            self._outbox.keep_locks()

    def _scrub(self) -> bool:
        self._is_clean, was_clean = True, self._is_clean
        if not was_clean and not self._outbox.scrub():
            self._is_clean = False
        return self._is_clean

    def _deliver(self, user_key: bytes) -> None:
        while True:
            with self._changed:
                self._again[user_key], began = False, monotonic()
            failure = self._try(user_key, began)
            with self._changed:
                self._failures.pop(user_key, None)
                if failure:
                    self._failures[user_key] = failure
                if failure or not self._again[user_key]:
                    del self._again[user_key]
                    return self._changed.notify_all()

    def _try(self, user_key: bytes, began: float) -> Failure | None:
        try:
            with self._outbox.lock(user_key) as is_ours:
                while is_ours and self._delivery.step(user_key):
                    self._progress, self._is_clean = monotonic(), False
            sleep(0 if is_ours else 0.02)  # Another worker is at it, and `wait` would ask again at once.
        except LoopStoppedError:
            return self._try(user_key, began)
        except DatabaseError:
            if not self._outbox.is_down:
                log.exception("The outbox failed, so what is in it waits.")
            return Failure(began, ROUND)
        except Exception:
            log.exception("The store failed, so what was for it stays in the outbox.")
            self._is_clean, last = False, self._failures.get(user_key)
            return Failure(began, min(2 * last.backoff, _LONGEST_BACKOFF) if last else ROUND)
        return None

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        return call(self.loop, function, *arguments)

    def _after_fork(self) -> None:
        self.loop = None
        self._outbox.after_fork()
        self._restart()


_couriers: set[Courier] = set()


@atexit.register
def _drain_all() -> None:
    for courier in list(_couriers):
        with logged("The outbox could not be emptied before the exit."):
            if courier._rounds:
                courier.drain()


def _after_fork() -> None:
    for courier in _couriers:
        courier._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
