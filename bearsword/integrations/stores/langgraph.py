"""A LangGraph store, with a namespace for each user."""

import re
from contextlib import nullcontext
from threading import Lock
from typing import TYPE_CHECKING
from urllib.parse import quote
from uuid import uuid4

from bearsword.support.errors import UserError, require_extra

if TYPE_CHECKING:
    from langgraph.store.base import BaseStore

USER = "{user}"


class LangGraphStore:
    """An async store needs nothing more: LangGraph passes a call from another thread to the store's own loop."""

    def __init__(
        self, store: "BaseStore", namespace: tuple[str, ...] = ("bearsword", USER, "notes"), field: str = "text"
    ) -> None:
        require_extra("langchain", "langgraph")
        from langgraph.store.memory import InMemoryStore

        if USER not in tuple(namespace):
            raise UserError(f"One part of namespace must be {USER!r}, or users would share notes. Got {namespace!r}.")
        if not getattr(store, "index_config", True):
            raise UserError("This store has no index, so it would ignore each query. Give it index={'embed': ...}.")
        self._store, self._namespace, self._field = store, namespace, field
        self._lock = Lock() if isinstance(store, InMemoryStore) else nullcontext()  # That one has no lock of its own.

    def search(self, user: str, query: str, count: int) -> list[tuple[str, str]]:
        namespace = self._namespace_of(user)
        with self._lock:
            items = self._store.search(namespace, query=query, limit=count)
        # LangGraph searches by prefix, which takes in the namespaces below this one.
        own = (item for item in items if item.namespace == namespace and self._field in item.value)
        return [(item.key, str(item.value[self._field])) for item in own]

    def add(self, user: str, text: str) -> str:
        key = str(uuid4())
        with self._lock:
            self._store.put(self._namespace_of(user), key, {self._field: text}, index=[self._field])
        return key

    def _namespace_of(self, user: str) -> tuple[str, ...]:
        label = re.sub("[%\0]", lambda sign: quote(sign[0]), user).replace(".", "%2E")  # LangGraph refuses a dot.
        return tuple(label if part == USER else part for part in self._namespace)
