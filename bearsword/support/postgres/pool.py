"""A process's connections to one database, and a circuit breaker, so that an outage costs one wait and no more."""

from contextlib import suppress
from threading import Event, Lock, Semaphore, Thread

import psycopg

from bearsword.support.errors import DatabaseError
from bearsword.support.postgres.address import Address
from bearsword.support.postgres.connection import Connection, RefusedError, Statement
from bearsword.support.telemetry import fault_logger

RETRY = 0.5
_PROBE_PATIENCE = 3.0

_logger = fault_logger(__name__)


class Pool:
    def __init__(self, address: Address) -> None:
        self._address, self._closed, self._lock = address, Event(), Lock()
        # Work in the background has its own share of the connections, so that it never holds up a turn.
        self._places = {urgent: Semaphore(address.connections) for urgent in (False, True)}
        self._idle: list[Connection] = []
        self.outage: str | None = None
        """Why the server cannot be reached. Until it answers a probe, every call fails at once."""
        self.probes = False
        """Whether it has ever been reached. Until then, a failure is likelier a wrong URL than an outage."""

    def take(self, urgent: bool, patience: float) -> Connection:
        if self.outage or not self._places[urgent].acquire(timeout=patience):
            raise unusable(self._address, self.outage or "every connection is busy")
        try:
            if outage := self.outage:
                raise unusable(self._address, outage)
            return self._reused() or Connection(self._address)
        except BaseException as error:
            self._places[urgent].release()
            if isinstance(error, psycopg.Error):
                raise self.failed(error) from None
            raise

    def give_back(self, connection: Connection, urgent: bool, *, is_sound: bool) -> None:
        with self._lock:
            if is_sound and not self._closed.is_set():
                self._idle.append(connection)
            else:
                connection.close()
        self._places[urgent].release()

    def failed(self, error: psycopg.Error) -> DatabaseError:
        """Begin an outage, unless the server has answered or has only turned one more connection away."""
        is_full = "too many" in str(error) or "connection slots" in str(error)
        with self._lock:
            if self.probes and not (isinstance(error, RefusedError) or is_full or self.outage or self._closed.is_set()):
                self.outage = str(error)
                self._close_idle()
                Thread(target=self._probe, name="bearsword probe", daemon=True).start()
        return unusable(self._address, error)

    def close(self) -> None:
        """Work that is still under way may go on, with a new connection for each transaction."""
        with self._lock:
            self._closed.set()
            self._close_idle()

    def _reused(self) -> Connection | None:
        with self._lock:
            while self._idle:
                if not (connection := self._idle.pop()).is_broken():
                    return connection
                connection.close()
        return None

    def _close_idle(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _probe(self) -> None:
        _logger.error("%s It will be tried until it answers.", unusable(self._address, self.outage))
        while not self._answers():
            if self._closed.wait(RETRY):
                return
        self.outage = None
        _logger.warning("%s answers again.", self._address)

    def _answers(self) -> bool:
        with suppress(psycopg.Error):
            connection = Connection(self._address)
            try:
                connection.exchange([Statement("SELECT 1")], _PROBE_PATIENCE)
                return True
            finally:
                connection.close()
        return False


def unusable(address: Address, cause: object) -> DatabaseError:
    return DatabaseError(f"Cannot use {address}: {' '.join(str(cause).split()).rstrip('.')}.")
