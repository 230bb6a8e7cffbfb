"""One connection, which sends any number of statements in one round trip and waits only until a deadline.

It uses psycopg's wrapper of libpq, since a cursor has no deadline and takes several times as long for each statement.
"""

import re
import selectors
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import count
from time import monotonic
from typing import Any

import psycopg
from psycopg.adapt import Transformer
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import DiagnosticField, ExecStatus, Format

from bearsword.support.errors import UserError
from bearsword.support.postgres.address import MALFORMED, Address

_DEFAULTS = {"connect_timeout": "3", "application_name": "bearsword", "keepalives_idle": "30"}
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)  # These hold no file descriptor.
_FAILED, _ROWS, _SYNC = ExecStatus.FATAL_ERROR, ExecStatus.TUPLES_OK, ExecStatus.PIPELINE_SYNC


class RefusedError(psycopg.Error):
    """The server has answered, with an error."""


@dataclass(slots=True, eq=False)
class Statement:
    """Its parameters are written as SQLite's are, ? or ?1. Booleans are sent as whole numbers."""

    sql: str
    arguments: Sequence[Any] = ()
    rows: list[tuple[Any, ...]] | None = None
    """None until it has been answered."""
    changed: int = 0


def connect(address: Address) -> psycopg.Connection[Any]:
    try:
        keys: dict[str, Any] = _DEFAULTS | conninfo_to_dict(address.url) | {"client_encoding": "UTF8"}
    except (psycopg.Error, ValueError):
        keys = {}
    if not keys:  # Outside the handler, since the first error quotes the URL.
        raise UserError(f"{MALFORMED} Its options are libpq's, and schema and connections.")
    return psycopg.connect(autocommit=True, **keys)


class Connection:
    """After any error it can only be closed."""

    def __init__(self, address: Address) -> None:
        self._connection = connect(address)
        self._pq, self._prepared = self._connection.pgconn, set[bytes]()
        self._loader, self._selector = Transformer(self._connection), _Selector()
        self._selector.register(self._pq.socket, selectors.EVENT_READ)
        self._pq.enter_pipeline_mode()

    def is_broken(self) -> bool:
        """An idle connection has something to read only if the server has hung up."""
        return bool(self._selector.select(0))

    def exchange(self, statements: Sequence[Statement], patience: float) -> None:
        pq, deadline, answered = self._pq, monotonic() + patience, list[Statement | None]()
        for statement in statements:
            name, sql = _translated(statement.sql)
            if name not in self._prepared:
                pq.send_prepare(name, sql)
                self._prepared.add(name)
                answered.append(None)
            values, formats = _encoded(statement.arguments)
            pq.send_query_prepared(name, values, formats, Format.BINARY)
            answered.append(statement)
        pq.pipeline_sync()
        while pq.flush():
            self._selector.modify(pq.socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            self._wait(deadline)
            self._selector.modify(pq.socket, selectors.EVENT_READ)
        for asked, result in zip(answered, self._results(deadline), strict=True):
            if asked is None:
                continue
            if result.status == _ROWS and result.ntuples:
                self._loader.set_pgresult(result)
                asked.rows = self._loader.load_rows(0, result.ntuples, tuple)
            else:
                asked.rows = []
            asked.changed = result.command_tuples or 0

    def close(self) -> None:
        self._connection.close()

    def _results(self, deadline: float) -> Iterator[Any]:
        pq = self._pq
        while True:
            while pq.is_busy():
                self._wait(deadline)
            if (result := pq.get_result()) is None:
                if pq.status != psycopg.pq.ConnStatus.OK:
                    raise psycopg.OperationalError("the connection was lost")
            elif result.status == _SYNC:
                return
            elif result.status == _FAILED:
                # The rest of an error may quote a row, with a user's text in it.
                if result.error_field(DiagnosticField.SEVERITY_NONLOCALIZED) != b"ERROR":
                    raise psycopg.OperationalError(result.get_error_message().partition("\n")[0])
                raise RefusedError(
                    (result.error_field(DiagnosticField.MESSAGE_PRIMARY) or b"").decode(errors="replace")
                )
            else:
                yield result

    def _wait(self, deadline: float) -> None:
        if not self._selector.select(max(deadline - monotonic(), 0)):
            raise psycopg.OperationalError("the server did not answer in time")
        self._pq.consume_input()


@lru_cache(512)
def _translated(sql: str) -> tuple[bytes, bytes]:
    """A name to prepare it under, and its text.

    >>> _translated("SELECT ?, ?")[1], _translated("SELECT ?2, ?1, ?2")[1]
    (b'SELECT $1, $2', b'SELECT $2, $1, $2')
    """
    places = count(1)
    text = re.sub(r"\?(\d*)", lambda found: f"${found[1] or next(places)}", sql).encode()
    return blake2b(text, digest_size=8).hexdigest().encode(), text


def _encoded(arguments: Sequence[Any]) -> tuple[list[bytes | None], list[int]]:
    """The server infers each type. Text is sent as its bytes, which suits a column of either `text` or `bytea`."""
    values, formats = list[bytes | None](), list[int]()
    for value in arguments:
        if value is None or isinstance(value, bytes | str):
            values.append(value.encode() if isinstance(value, str) else value)
            formats.append(1)
        else:
            values.append(b"%d" % value if isinstance(value, int) else b"%r" % float(value))
            formats.append(0)
    return values, formats
