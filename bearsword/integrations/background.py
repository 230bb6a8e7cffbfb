"""The threads on which the Scheduler and the store are called, so that neither can hold up a reply for long."""

import asyncio
import inspect
import logging
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from threading import Condition
from typing import Any, TypeVar

from bearsword.support.awaiting import synchronous

T = TypeVar("T")
Loop = asyncio.AbstractEventLoop | None

THREADS = 32
MAX_BACKLOG = 10_000

log = logging.getLogger("bearsword.integrations")


@contextmanager
def logged(fault: str) -> Iterator[None]:
    """Log an error, and go on."""
    try:
        yield
    except Exception:
        log.exception(fault)


def outcome(future: Future[T], fault: str) -> T | None:
    """The result of a call that has had its time, or None if it has failed or is still not done."""
    if future.cancel() or not future.done():
        log.error("%s It took too long.", fault)
        return None
    with logged(fault):
        return future.result()
    return None


class Background:
    def __init__(self) -> None:
        # A pool for each job, so that a store that hangs cannot starve the Scheduler. A fork inherits no threads.
        self._pool = cache(lambda job, process: ThreadPoolExecutor(THREADS, f"bearsword {job}"))
        self._lanes: dict[str, deque[Callable[[], None]]] = {}
        self._backlog = 0
        self._changed = Condition()
        self._blocked_loops: list[Loop] = []

    def start(self, job: str, work: Callable[[], T]) -> Future[T]:
        return self._pool(job, os.getpid()).submit(work)

    def queue(self, lane: str, write: Callable[[], None]) -> None:
        """Run a write after the others of its lane. Python finishes those that are queued before it exits."""
        with self._changed:
            if self._backlog >= MAX_BACKLOG:
                raise RuntimeError(f"{MAX_BACKLOG:,} writes are already waiting for the store.")
            if lane not in self._lanes:
                self.start("write", lambda: self._drain(lane))
            self._lanes.setdefault(lane, deque()).append(write)
            self._backlog += 1

    def flush(self, timeout: float | None) -> bool:
        own_loop = None
        with suppress(RuntimeError):
            own_loop = asyncio.get_running_loop()
        self._blocked_loops.append(own_loop)
        try:
            with self._changed:
                return self._changed.wait_for(lambda: not self._backlog, timeout)
        finally:
            self._blocked_loops.remove(own_loop)

    def call(self, loop: Loop, function: Callable[..., Any], *arguments: object) -> Any:
        """An async function runs on the loop of its turn, to which its client may be bound, while that loop runs."""
        if loop and self._is_running(loop):
            if not inspect.isawaitable(result := function(*arguments)):
                return result
            future = asyncio.run_coroutine_threadsafe(asyncio.wait_for(result, None), loop)
            while not future.done() and self._is_running(loop):
                wait([future], 0.05)
            if not future.cancel():
                return future.result()
        return synchronous(function)(*arguments)

    def _is_running(self, loop: asyncio.AbstractEventLoop) -> bool:
        return loop.is_running() and loop not in self._blocked_loops

    def _drain(self, lane: str) -> None:
        while write := self._next(lane):
            with logged("A write failed."):
                write()
            with self._changed:
                self._backlog -= 1
                self._changed.notify_all()

    def _next(self, lane: str) -> Callable[[], None] | None:
        with self._changed:
            if self._lanes[lane]:
                return self._lanes[lane].popleft()
            del self._lanes[lane]
            return None
