"""Calls a user's code on a thread of its own, so that a call which hangs can be left behind.

To hand each call to that thread would take longer than a quick turn, so a whole run can be handed over at once.
"""

import ctypes
import sys
import traceback
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from threading import Thread, get_ident
from typing import Any, TypeVar

from bearsword.support.errors import UserError

T = TypeVar("T")
_LOOKS = 20
_Jobs = SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]


class CallError(UserError):
    """A user's code raised an error, or hung."""


class _AbandonedError(BaseException):
    """Ends the thread's work, once nobody waits for it."""


class Watchdog:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._calls, self._calling = seconds, 0, ""
        self.has_given_up = False
        self._jobs = _Jobs()
        # Always the same thread, as some environments hold things that only their own thread may use.
        thread = Thread(target=_work, args=(self._jobs,), name="bearsword-environment", daemon=True)
        thread.start()
        self._thread = thread.ident or 0
        weakref.finalize(self, self._jobs.put, None)

    def call(self, name: str, function: Callable[..., T], *arguments: Any) -> T:
        """The function's result, or a `CallError` that says what became of `name`."""
        if get_ident() != self._thread:
            return self.watching(lambda: self.call(name, function, *arguments))
        self._calls, self._calling = self._calls + 1, name
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            raise CallError(f"{name} raised {type(error).__name__}: {' '.join(str(error).split())[:500]}") from error
        finally:
            self._calling = ""
            if self.has_given_up:
                raise _AbandonedError

    def watching(self, work: Callable[[], T]) -> T:
        """Do `work` on the thread. Only its `call`s are timed."""
        if self.has_given_up:
            raise CallError("An earlier call never returned, so this run cannot go on.")
        future, seen, looks = Future[T](), -1, 0
        self._jobs.put((future, work))
        try:
            # Looks are counted, not timed, so that a sweep which was suspended has lost nothing.
            while not wait([future], self._seconds / _LOOKS).done:
                name, before, seen = self._calling, seen, self._calls
                looks = looks + 1 if name and seen == before else 0
                if looks == _LOOKS:
                    raise CallError(self._hang_in_words(name))
        except BaseException:  # Such as Ctrl-C.
            self._give_up()
            raise
        return future.result()

    def _hang_in_words(self, name: str) -> str:
        place = traceback.extract_stack(sys._current_frames()[self._thread])[-1]
        return (
            f"{name} timed out: it hung for {self._seconds:g} seconds, at line {place.lineno} of {place.filename}. "
            "If it is only slow, raise the scenario's `timeout`."
        )

    def _give_up(self) -> None:
        self.has_given_up = True
        if self._calling:  # An endless loop would go on taking time from the other runs.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread), ctypes.py_object(_AbandonedError))


def _work(jobs: _Jobs) -> None:
    try:
        while job := jobs.get():
            _do(*job)
            del job  # It holds the watchdog, whose end is this thread's.
    except _AbandonedError:
        pass


def _do(future: Future[T], work: Callable[[], T]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)
