"""A thread pool that still takes work while Python exits, and that a call which hangs cannot keep from exiting."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Condition, Thread
from typing import Any, TypeVar

T = TypeVar("T")

_IDLE_SECONDS = 10


class DaemonPool(ThreadPoolExecutor):
    """It inherits only because an event loop accepts no other kind of executor. A fork needs a new one."""

    def __init__(self, threads: int, name: str) -> None:
        super().__init__(threads)
        self._name, self._unstarted, self._idle, self._changed = name, threads, 0, Condition()
        self._jobs = deque[tuple[Future[Any], Callable[[], Any]]]()

    def submit(self, function: Callable[..., T], /, *positional: Any, **keys: Any) -> Future[T]:
        future = Future[T]()
        with self._changed:
            self._jobs.append((future, lambda: function(*positional, **keys)))
            self._changed.notify()
            if len(self._jobs) > self._idle and self._unstarted:
                Thread(target=self._work, name=self._name, daemon=True).start()
                self._unstarted -= 1
        return future

    def _work(self) -> None:
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        with self._changed:
            self._idle += 1
            self._changed.wait_for(lambda: self._jobs, _IDLE_SECONDS)
            self._idle -= 1
            if not self._jobs:
                self._unstarted += 1
                return False
            future, job = self._jobs.popleft()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)
        return True
