"""A mem0 `Memory` or `AsyncMemory`, with a `user_id` for each user."""

import re
from contextlib import nullcontext
from threading import Lock
from typing import Any
from urllib.parse import quote

from bearsword.support.awaiting import synchronous


class Mem0Store:
    """Notes in a mem0 `Memory` or `AsyncMemory`, with a `user_id` for each user."""

    def __init__(self, memory: Any, infer: bool = False) -> None:
        """With `infer`, mem0 calls its own model at each write, to pick out the facts."""
        self._search, self._add, self._infer = synchronous(memory.search), synchronous(memory.add), infer
        # mem0's default is a Qdrant inside this process, which has no lock of its own.
        in_process = getattr(getattr(memory, "vector_store", None), "is_local", False)
        self._lock = Lock() if in_process else nullcontext()

    def search(self, user: str, query: str, count: int) -> list[tuple[str, str]]:
        with self._lock:
            found = self._search(query, filters={"user_id": _user_id(user)}, top_k=count)
        return [(note["id"], note["memory"]) for note in found["results"]]

    def add(self, user: str, text: str) -> list[str]:
        with self._lock:
            made = self._add(text, user_id=_user_id(user), infer=self._infer)
        return [note["id"] for note in made["results"]]


def _user_id(user: str) -> str:
    """mem0 takes * for every user, trims outer spaces and refuses inner ones.

    >>> _user_id("ann@example.org"), _user_id("*"), _user_id("Ann Lee")
    ('ann@example.org', '%2A', 'Ann%20Lee')
    """
    return re.sub(r"[%*\s]", lambda sign: quote(sign[0]), user)
