"""A file of `NoteStore`s, with a namespace for each user."""

import os
import re
from contextlib import closing
from functools import lru_cache
from hashlib import sha256
from threading import Lock
from typing import get_args
from weakref import finalize

from bearsword.memory import embedders
from bearsword.memory.forgetting import forget_namespace
from bearsword.memory.namespaces import is_name
from bearsword.memory.search import By, Searcher
from bearsword.memory.store import NoteStore
from bearsword.support.databases import local_path
from bearsword.support.errors import UserError, suggest

OPEN_USERS = 64
_ALIAS = re.compile("sha256:[0-9a-f]{64}")


class NoteFile:
    """Notes in an SQLite file, with a namespace for each user. `by` is `words`, `meaning` or `both`."""

    def __init__(
        self, path: str | os.PathLike[str], by: By = "words", embedder: embedders.Embedder = embedders.local
    ) -> None:
        if by not in get_args(By):
            raise UserError(f"Unknown search {by!r}. {suggest(by, get_args(By))}")
        if str(path) == ":memory:":
            raise UserError("NoteFile needs the path of a file, as each user has a connection of their own.")
        self._path, self._by, self._embedder = local_path(path).absolute(), by, embedder
        NoteStore(self._path).close()  # A wrong path is an error now, rather than a line in the log at each turn.
        self._searcher_of = lru_cache(OPEN_USERS)(self._open)

    def search(self, user: str, query: str, count: int) -> list[tuple[int, str, float]]:
        searcher, lock = self._searcher_of(user, os.getpid())  # No connection may pass to a fork.
        with lock:
            return [(hit.note.id, hit.note.text, score) for hit, score in searcher.scored(query, count, self._by)]

    def notes(self, user: str) -> list[tuple[int, str]]:
        with closing(NoteStore(self._path, namespace=namespace_of(user))) as store:
            return [(note.id, note.text) for note in store]

    def add(self, user: str, text: str) -> int:
        # Not through the searcher's connection, so that a search never queues behind a write that waits for the file.
        with closing(NoteStore(self._path, namespace=namespace_of(user))) as store:
            return store.new("", text).id

    def forget(self, user: str) -> None:
        with closing(NoteStore(self._path, namespace=namespace_of(user))) as store:
            forget_namespace(store)
        self._searcher_of.cache_clear()

    def _open(self, user: str, process: int) -> tuple[Searcher, Lock]:
        searcher = Searcher(store := NoteStore(self._path, namespace=namespace_of(user)), self._embedder)
        finalize(searcher, store.close)
        return searcher, Lock()


def namespace_of(user: str) -> str:
    """A name that no namespace can have gets an alias. So does one that looks like an alias, to keep the two apart.

    >>> namespace_of("Ann Lee"), namespace_of("山田\u3000花子")[:12]
    ('Ann Lee', 'sha256:6a369')
    """
    return user if is_name(user) and not _ALIAS.fullmatch(user) else f"sha256:{sha256(user.encode()).hexdigest()}"
