"""Blocking code that can be paused: it runs on a thread of its own, but never while its caller does."""

from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import Generic, TypeVar

Message = TypeVar("Message")


class _StoppedError(BaseException):
    """Unwinds the paused code, past its own handlers."""


class Handover(Generic[Message]):
    def __init__(self) -> None:
        self._messages: SimpleQueue[Message | None] = SimpleQueue()
        self._replies: SimpleQueue[str | Exception] = SimpleQueue()
        self.is_paused = False

    def start(self, work: Callable[[], str]) -> str:
        """Run `work` until it pauses or ends, and return or raise what it replies."""

        def run() -> None:
            try:
                reply: str | Exception = work()
            except _StoppedError:
                reply = ""
            except Exception as error:
                reply = error
            self._replies.put(reply)

        Thread(target=run, name="bearsword workflow", daemon=True).start()
        return self._reply()

    def resume(self, message: Message | None) -> str:
        assert self.is_paused
        self.is_paused = False
        self._messages.put(message)
        return self._reply()

    def stop(self) -> None:
        if self.is_paused:
            self.resume(None)

    def pause(self, reply: str | Exception) -> Message:
        """For `work` to call."""
        self.is_paused = True
        self._replies.put(reply)
        if (message := self._messages.get()) is None:
            raise _StoppedError
        return message

    def _reply(self) -> str:
        if isinstance(reply := self._replies.get(), Exception):
            raise reply
        return reply
