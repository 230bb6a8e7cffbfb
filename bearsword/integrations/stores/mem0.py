"""A mem0 `Memory` or `AsyncMemory`, with a `user_id` for each user."""

import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing, nullcontext
from datetime import datetime
from functools import partial
from threading import Lock
from typing import Any
from urllib.parse import quote

from bearsword.support.awaiting import synchronous

_PAGE = 1000


class Mem0Store:
    """Notes in a mem0 `Memory` or `AsyncMemory`, with a `user_id` for each user."""

    def __init__(self, memory: Any, infer: bool = False) -> None:
        """With `infer`, mem0 calls its own model at each write, to pick out the facts."""
        self._memory, self._infer = memory, infer
        # mem0's default is a Qdrant inside this process, which has no lock of its own.
        in_process = getattr(getattr(memory, "vector_store", None), "is_local", False)
        self._lock = Lock() if in_process else nullcontext()

    def search(self, user: str, query: str, count: int) -> list[tuple[str, str, float | None, datetime | None]]:
        found = self._call("search", query, filters={"user_id": _user_id(user)}, top_k=count)["results"]
        return [(note["id"], note["memory"], note.get("score"), _time_of(note)) for note in found]

    def notes(self, user: str) -> list[tuple[str, str, None, datetime | None]]:
        """mem0 has no offset, so it is asked for more until it has no more to give."""
        listing, count = partial(self._call, "get_all", filters={"user_id": _user_id(user)}), _PAGE
        while len(found := listing(top_k=count)["results"]) >= count:
            count *= 8
        return [(note["id"], note["memory"], None, _time_of(note)) for note in found]

    def add(self, user: str, text: str) -> list[str]:
        return self.add_many(user, [text])

    def add_many(self, user: str, texts: Sequence[str]) -> list[str]:
        messages = [{"role": "user", "content": text} for text in texts]
        made = self._call("add", messages, user_id=_user_id(user), infer=self._infer)
        # The hosted service may answer that the write is pending, with no ids.
        return [note["id"] for note in made.get("results") or () if "id" in note]

    def forget(self, user: str) -> None:
        history, name = getattr(self._memory, "db", None), _user_id(user)
        if history is None:  # It is the hosted service.
            self._call("delete_all", user_id=name)
            return
        listing = partial(self._call, "get_all", filters={"user_id": name}, top_k=_PAGE, show_expired=True)
        while True:  # Each note's id is needed, and `delete_all` gives none.
            ids = [note["id"] for note in listing()["results"]]
            for id in ids:
                self._call("delete", id)
            _wipe_history(history, name, ids)
            if not ids:
                return

    def _call(self, method: str, *positional: Any, **keys: Any) -> Any:
        with self._lock:
            return synchronous(getattr(self._memory, method))(*positional, **keys)


def _wipe_history(history: Any, user_id: str, ids: list[str]) -> None:
    """mem0 has no call for this. It keeps deleted notes, and shows its model old messages at the next write."""
    scope = "user_id=" + re.sub("[%&=]", lambda sign: quote(sign[0]), user_id)
    in_memory = history.db_path == ":memory:"
    with nullcontext(history.connection) if in_memory else closing(sqlite3.connect(history.db_path, 30)) as db:
        db.execute("PRAGMA secure_delete = ON")
        with db:
            db.execute("DELETE FROM history WHERE memory_id IN (SELECT value FROM json_each(?))", [json.dumps(ids)])
            db.execute("DELETE FROM messages WHERE session_scope = ?", [scope])
        db.execute("VACUUM")


def _time_of(note: dict[str, Any]) -> datetime | None:
    written = note.get("updated_at") or note.get("created_at")
    return datetime.fromisoformat(written) if written else None


def _user_id(user: str) -> str:
    """mem0 takes * for every user, trims outer spaces and refuses inner ones.

    >>> _user_id("ann@example.org"), _user_id("*"), _user_id("Ann Lee")
    ('ann@example.org', '%2A', 'Ann%20Lee')
    """
    return re.sub(r"[%*\s\0]", lambda sign: quote(sign[0]), user)
