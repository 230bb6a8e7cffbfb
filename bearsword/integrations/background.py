"""Calls to code that is not ours, which may fail, hang, be async, or be under way when the process forks."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from threading import Condition
from typing import Any, TypeVar

from bearsword.support.awaiting import synchronous
from bearsword.support.telemetry import fault_logger

T = TypeVar("T")
Loop = asyncio.AbstractEventLoop | None

_FORK_WAIT = 2.0

log = fault_logger("bearsword.integrations")
_blocked_loops: list[Loop] = []


class LoopStoppedError(Exception):
    """An async call was cut short, and may or may not have had its effect."""


@contextmanager
def logged(fault: str) -> Iterator[None]:
    """Log an error, and go on."""
    try:
        yield
    except Exception:
        log.exception(fault)


def outcome(future: Future[T], timeout: float, fault: str) -> T | None:
    """The result of a call, or None if it fails or takes too long."""
    try:
        future.exception(timeout)  # This raises only for the wait, and not for a call's own TimeoutError.
    except TimeoutError:
        future.cancel()
        log.error(fault + " It took too long.")
        return None
    with logged(fault):
        return future.result()
    return None


def running_loop() -> Loop:
    with suppress(RuntimeError):
        return asyncio.get_running_loop()
    return None


@contextmanager
def blocking() -> Iterator[bool]:
    """Around a wait for other threads, so that they do not count on this thread's loop. Yields whether it has one."""
    _blocked_loops.append(loop := running_loop())
    try:
        yield loop is not None
    finally:
        _blocked_loops.remove(loop)


def call(loop: Loop, function: Callable[..., Any], *arguments: object) -> Any:
    """An async function runs on `loop`, to which its client may be bound. If that is not running, it runs on ours."""
    with _calls.one_more():
        if loop is None or not is_running(loop):
            return synchronous(function)(*arguments)
        result = function(*arguments)
        return _awaited(loop, result) if inspect.isawaitable(result) else result


def _awaited(loop: asyncio.AbstractEventLoop, awaitable: Awaitable[T]) -> T:
    is_wanted = True

    async def unless_abandoned() -> Any:  # A task that is cancelled from another thread still takes its first step.
        return await awaitable if is_wanted else None

    future = asyncio.run_coroutine_threadsafe(unless_abandoned(), loop)
    while not future.done() and is_running(loop):
        wait([future], 0.05)
    is_wanted = False
    if future.cancel():
        if inspect.iscoroutine(awaitable) and inspect.getcoroutinestate(awaitable) == inspect.CORO_CREATED:
            awaitable.close()
        raise LoopStoppedError
    result: T = future.result()
    return result


def is_running(loop: asyncio.AbstractEventLoop) -> bool:
    return loop.is_running() and loop not in _blocked_loops


class _Calls:
    """A child would inherit the locks of a call that is under way, and no thread to release them. So a fork waits."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._count, self._changed = 0, Condition()

    @contextmanager
    def one_more(self) -> Iterator[None]:
        with self._changed:
            self._count += 1
        try:
            yield
        finally:
            with self._changed:
                self._count -= 1
                self._changed.notify_all()

    def pause(self) -> None:
        self._changed.acquire()
        self._changed.wait_for(lambda: not self._count, _FORK_WAIT)

    def resume(self) -> None:
        self._changed.release()


_calls = _Calls()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_calls.pause, after_in_parent=_calls.resume, after_in_child=_calls.restart)
