"""Worker processes that are lost one at a time: a task that kills or freezes its process costs no other task."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any, Generic, NamedTuple

from bearsword.experiments.running.workers import Outcome, Task, new_processes, run_in_processes, run_tasks, threads

_BEAT_SECONDS = 0.25
_GRACE_SECONDS = 5


class Risky(NamedTuple, Generic[Outcome]):
    task: Task[Outcome]
    if_lost: Callable[[str], Outcome]
    """Its outcome, given what became of its process."""
    timeout: float | None = None
    """How long it may keep every other thread of its process from running, as a hang in native code does."""


def run_isolated(tasks: Iterable[Risky[Outcome]], count: int) -> Iterator[Outcome]:
    """One worker is this process itself."""
    if count == 1:
        yield from run_in_processes((risky.task for risky in tasks), 1)
        return
    with ExitStack() as stack:
        folder, idle = Path(stack.enter_context(TemporaryDirectory())), SimpleQueue[_Worker]()
        for number in range(count):
            idle.put(worker := _Worker(folder / str(number)))
            stack.callback(worker.stop)

        def attend(risky: Risky[Outcome]) -> Outcome:
            worker = idle.get()
            try:
                return worker.do(risky)
            finally:
                idle.put(worker)

        yield from run_tasks(stack.enter_context(threads(count)), (partial(attend, one) for one in tasks), count)


class _Worker:
    def __init__(self, pulse: Path) -> None:
        self._pulse, self._process, self._is_stopped = pulse, new_processes(1), False

    def do(self, risky: Risky[Outcome]) -> Outcome:
        self._pulse.write_bytes(b"")
        try:
            future, beats, missed = self._process.submit(_with_a_pulse, risky.task, self._pulse), 0, 0
            # Missed beats are counted, not timed, so that a sweep which was suspended has lost nothing.
            while not wait([future], _BEAT_SECONDS).done:
                before, beats = beats, self._pulse.stat().st_size
                missed = missed + 1 if beats == before > 0 else 0
                if risky.timeout and missed * _BEAT_SECONDS > risky.timeout + _GRACE_SECONDS:
                    self._replace()
                    return risky.if_lost(
                        f"The run timed out: it hung for {risky.timeout:g} seconds in native code, such as a regular "
                        "expression. If it is only slow, raise the scenario's `timeout`."
                    )
            outcome: Outcome = future.result()
        except BrokenExecutor as error:
            self._replace()
            said = (
                "".join(str(error).partition("The exit codes of the workers are")[2].split()[:1]).strip("{}")
                or "unknown"
            )
            return risky.if_lost(f"The run's process died, by a crash or for lack of memory. Its exit code was {said}.")
        return outcome

    def stop(self) -> None:
        self._is_stopped = True
        self._process.shutdown(kill_workers=True)

    def _replace(self) -> None:
        self._process.shutdown(kill_workers=True)
        if not self._is_stopped:
            self._process = new_processes(1)


def _with_a_pulse(task: Task[Any], pulse: Path) -> Any:
    """A thread adds a byte to the file for as long as it gets to run."""
    done = Event()
    pulse.write_bytes(b".")

    def beat() -> None:
        with pulse.open("ab", buffering=0) as file:
            while not done.wait(_BEAT_SECONDS):
                file.write(b".")

    (heart := Thread(target=beat, daemon=True)).start()
    try:
        return task()
    finally:
        done.set()
        heart.join()
