"""A program that is ended, with all that it started, when its turn is over."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def running(command: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                _end(process.pid)


def _end(pid: int) -> None:
    """Each process is stopped before its children are listed, so that it starts no more."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.suspend()
        for child in process.children():
            _end(child.pid)
        process.kill()
