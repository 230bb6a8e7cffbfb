"""A lock for each user, among the threads and processes of one machine. A process that dies lets go of its own."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from weakref import WeakValueDictionary, finalize


class UserLocks:
    """Each user has one byte of a file that stays empty. Without a file, only threads are kept apart."""

    def __init__(self, path: Path | None) -> None:
        self._file = None if path is None else os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        if self._file is not None:
            finalize(self, os.close, self._file).atexit = False
        self.restart()

    def restart(self) -> None:
        self._held, self._guard = set[int](), Lock()

    @contextmanager
    def tried(self, key: bytes) -> Iterator[bool]:
        """Hold the lock if it is free, and yield whether it was."""
        place = int.from_bytes(key[:4]) >> 1
        with self._guard:
            if is_ours := place not in self._held and self._set(place, locked=True):
                self._held.add(place)
        try:
            yield is_ours
        finally:
            if is_ours:
                with self._guard:
                    self._set(place, locked=False)
                    self._held.remove(place)

    def _set(self, place: int, *, locked: bool) -> bool:
        if self._file is None:
            return True
        try:
            if sys.platform == "win32":
                import msvcrt

                os.lseek(self._file, place, os.SEEK_SET)
                msvcrt.locking(self._file, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)
            else:
                import fcntl

                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN, 1, place)
        except (BlockingIOError, PermissionError):
            return False
        return True


# The system's locks belong to a whole process, so that has one object for each file.
_by_path = WeakValueDictionary[Path, UserLocks]()
_opening = Lock()


def locks_at(path: Path | None) -> UserLocks:
    if path is None:
        return UserLocks(None)
    with _opening:
        locks = _by_path[path] = _by_path.get(path) or UserLocks(path)
        return locks
