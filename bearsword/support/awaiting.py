"""Call a user's async tool from code that is not async."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable
from functools import cache, partial, update_wrapper
from threading import Thread, current_thread
from typing import Any

from bearsword.support.daemon_pool import DaemonPool


def synchronous(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with its result awaited if it needs that."""
    return update_wrapper(partial(_call, function), function)  # Unlike a closure, this can be copied.


def _call(function: Callable[..., Any], /, *positional: Any, **arguments: Any) -> Any:
    result = function(*positional, **arguments)
    return _wait_for(result) if inspect.isawaitable(result) else result


def _wait_for(awaitable: Awaitable[Any]) -> Any:
    """Tools share a loop on a thread of its own: the caller's loop is blocked, and a client may outlive one call."""

    async def result() -> Any:
        try:
            return await awaitable
        except (SystemExit, KeyboardInterrupt) as leaving:  # Raised here, it would end the loop and never arrive.
            return leaving

    # An async tool that runs another agent blocks its own loop, so that agent's tools need the next one.
    loop = _loop(os.getpid(), getattr(current_thread(), "depth_of_tools", 0))
    future = asyncio.run_coroutine_threadsafe(result(), loop)
    try:
        if isinstance(value := future.result(), SystemExit | KeyboardInterrupt):
            raise value
        return value
    finally:
        future.cancel()  # After Ctrl-C, the tool must not go on unseen.


@cache
def _loop(process: int, depth: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork inherits no threads."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(DaemonPool(32, "bearsword tools"))  # For work that is finished as Python exits.
    thread = Thread(target=loop.run_forever, name="bearsword tools", daemon=True)
    vars(thread)["depth_of_tools"] = depth + 1
    thread.start()
    return loop
