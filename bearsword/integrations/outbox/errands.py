"""What is left of a turn once its prompt is ready. With a server, it is done while the model is called."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Lock, Semaphore

from bearsword.integrations.background import log, logged
from bearsword.support.daemon_pool import DaemonPool

BACKLOG = 256
"""Past so many, a turn waits for a place. The server is then overloaded, and more would only be later still."""
_THREADS = 8


class Errands:
    """One user's are run in order. A fork needs a new one."""

    def __init__(self) -> None:
        self._pool, self._lock, self._places = DaemonPool(_THREADS, "bearsword errand"), Lock(), Semaphore(BACKLOG)
        self._latest: dict[object, Future[None]] = {}

    def add(self, user_key: bytes, decision: str | None, errand: Callable[[], None], patience: float) -> None:
        """One that finds no place is dropped. Its turn's message is then written once the conversation is idle."""

        def run() -> None:
            try:
                wait([before] if before else [])
                with logged("A turn's records could not be completed."):
                    errand()
            finally:
                self._places.release()
                with self._lock:
                    for key in (user_key, decision):
                        if self._latest.get(key) is future:
                            del self._latest[key]

        if not self._places.acquire(timeout=patience):
            return log.error("Too many turns are unfinished, so nothing is learned from this one.")
        with self._lock:
            before = self._latest.get(user_key)
            future = self._latest[user_key] = self._latest[decision] = self._pool.submit(run)
        return None

    def wait(self, key: bytes | str | None = None, timeout: float | None = None) -> bool:
        """For those of one user or one decision, or else for all. False if the time was not enough."""
        if not self._latest:
            return True
        with self._lock:
            futures = [future for one, future in self._latest.items() if key in (None, one)]
        return not wait(futures, timeout).not_done
