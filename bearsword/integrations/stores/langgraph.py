"""A LangGraph store, with a namespace for each user."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import datetime
from threading import Lock
from typing import TYPE_CHECKING, Any
from urllib.parse import quote
from uuid import uuid4

from bearsword.integrations.background import call, is_running, running_loop
from bearsword.support.errors import UserError, require_extra

if TYPE_CHECKING:
    from langgraph.store.base import BaseStore, Op, SearchItem

USER = "{user}"
_PAGE = 500

Row = tuple[str, str, float | None, datetime]


class LangGraphStore:
    """Notes in a LangGraph store, with a namespace for each user. Make it on the same event loop as an async store."""

    def __init__(
        self, store: "BaseStore", namespace: tuple[str, ...] = ("bearsword", USER, "notes"), field: str = "text"
    ) -> None:
        require_extra("langchain", "langgraph")
        from langgraph.store.base.batch import AsyncBatchedBaseStore
        from langgraph.store.memory import InMemoryStore

        if USER not in tuple(namespace):
            raise UserError(f"One part of namespace must be {USER!r}, or users would share notes. Got {namespace!r}.")
        if not getattr(store, "index_config", True):
            raise UserError("This store has no index, so it would ignore each query. Give it index={'embed': ...}.")
        self._store, self._namespace, self._field = store, namespace, field
        self._loop = running_loop() if isinstance(store, AsyncBatchedBaseStore) else None
        # An InMemoryStore has no lock of its own, and an async store's works only on its loop.
        self._lock = Lock() if self._loop or isinstance(store, InMemoryStore) else nullcontext()
        self._expiry = store.ttl_config or {}

    def search(self, user: str, query: str, count: int) -> list[Row]:
        return self._rows(user, self._found(user, query, count))

    def notes(self, user: str) -> list[Row]:
        items: list[SearchItem] = []
        while page := self._found(user, None, _PAGE, len(items)):
            items += page
        return self._rows(user, items)

    def add(self, user: str, text: str) -> str:
        return self.add_many(user, [text])[0]

    def add_many(self, user: str, texts: Sequence[str]) -> list[str]:
        from langgraph.store.base import PutOp

        namespace, ttl = self._namespace_of(user), self._expiry.get("default_ttl")
        puts = [PutOp(namespace, str(uuid4()), {self._field: text}, [self._field], ttl) for text in texts]
        self._batch(puts)
        return [put.key for put in puts]

    def forget(self, user: str) -> None:
        from langgraph.store.base import PutOp

        kept = 0
        while page := self._found(user, None, _PAGE, kept):
            own = self._own(user, page)
            self._batch([PutOp(item.namespace, item.key, None) for item in own])
            kept += len(page) - len(own)

    def _found(self, user: str, query: str | None, limit: int, offset: int = 0) -> list["SearchItem"]:
        from langgraph.store.base import SearchOp

        refresh = self._expiry.get("refresh_on_read", True)
        items: list[SearchItem] = self._batch(
            [SearchOp(self._namespace_of(user), None, limit, offset, query, refresh)]
        )[0]
        return items

    def _rows(self, user: str, items: list["SearchItem"]) -> list[Row]:
        return [
            (item.key, str(item.value[self._field]), item.score, item.updated_at) for item in self._own(user, items)
        ]

    def _own(self, user: str, items: list["SearchItem"]) -> list["SearchItem"]:
        """LangGraph searches by prefix, which takes in the namespaces below this one."""
        namespace = self._namespace_of(user)
        return [item for item in items if item.namespace == namespace and self._field in item.value]

    def _batch(self, operations: Sequence["Op"]) -> Any:
        if self._loop:  # Its own `batch` would wait for ever for a loop that is blocked or has stopped.
            with nullcontext() if is_running(self._loop) else self._lock:
                return call(self._loop, self._store.abatch, operations)
        with self._lock:
            return self._store.batch(operations)

    def _namespace_of(self, user: str) -> tuple[str, ...]:
        label = re.sub("[%\0]", lambda sign: quote(sign[0]), user).replace(".", "%2E")  # LangGraph refuses a dot.
        return tuple(label if part == USER else part for part in self._namespace)
