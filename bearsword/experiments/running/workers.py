"""Who does the jobs. Every kind of worker is a `concurrent.futures` executor that is handed the same functions."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, TypeVar

import cloudpickle
import loky

from bearsword.bandits.registry import KINDS, module_of
from bearsword.support.errors import UserError, require_extra
from bearsword.support.plugins import own_modules
from bearsword.support.sources import code_version
from bearsword.tasks.registry import tasks
from bearsword.version import __version__

_CONNECT_SECONDS = 10

Outcome = TypeVar("Outcome")
Task = Callable[[], Outcome]


def all_cores() -> int:
    return int(loky.cpu_count())


def run_tasks(executor: Executor, tasks: Iterable[Task[Outcome]], width: int) -> Iterator[Outcome]:
    """Each outcome as it comes. Only a few tasks are ahead of the workers, so that outcomes never pile up in memory."""
    waiting, running = iter(tasks), set[Future[Outcome]]()
    try:
        while True:
            running.update(map(executor.submit, islice(waiting, 2 * width + 2 - len(running))))
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    except BrokenExecutor as error:
        raise UserError("A worker process died. Finished runs are safe; the same command carries on.") from error
    finally:
        for future in running:
            future.cancel()


@contextmanager
def threads(count: int) -> Iterator[Executor]:
    """For compiled runs, which release the interpreter's lock."""
    executor = ThreadPoolExecutor(count)
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def run_in_processes(tasks: Iterable[Task[Outcome]], count: int) -> Iterator[Outcome]:
    """For runs in Python. One worker is this process itself."""
    with _processes(count) if count > 1 else threads(1) as executor:
        yield from run_tasks(executor, tasks, count)


def new_processes(count: int) -> Any:
    """Loky needs no `__main__` guard, and can send a class defined in a notebook."""
    return loky.ProcessPoolExecutor(count, initializer=_leave_with_parent, initargs=(os.getpid(),))


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    executor = new_processes(count)
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def _leave_with_parent(parent: int) -> None:
    """A worker ignores Ctrl-C, which the sweep handles, and ends if the sweep is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster(address: str, user_classes: Iterable[Any]) -> Iterator[tuple[Executor, int]]:
    """A Dask cluster, and its number of threads. Users' classes travel with the jobs, so no disk need be shared."""
    require_extra("cluster", "distributed")
    from distributed import Client

    with ExitStack() as stack:
        for module in {module for found in user_classes for module in own_modules(found.__module__)}:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
            stack.enter_context(client)
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        yield _ClusterExecutor(client.get_executor(pure=False)), max(sum(client.nthreads().values()), 4)


class _ClusterExecutor(Executor):
    def __init__(self, inner: Executor) -> None:
        self._inner = inner

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._inner.submit(_call_packed, _code_version(), cloudpickle.dumps((fn, args, kwargs)))


def _call_packed(version: str, packed: bytes) -> Any:
    if version != _code_version():
        raise UserError(f"A cluster worker has bearsword {_code_version()}, and this machine has {version}.")
    function, arguments, keywords = cloudpickle.loads(packed)
    return function(*arguments, **keywords)


def _code_version() -> str:
    modules = [*map(module_of, KINDS), *(task.__module__ for task in tasks())]
    return f"{__version__} ({code_version('bearsword.experiments.sweep', *modules)})"
