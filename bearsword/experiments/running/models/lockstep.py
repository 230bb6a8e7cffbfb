"""A sweep's model runs: free ones in worker processes, and paid ones side by side under one budget."""

import errno
import heapq
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

from rich.progress import Progress

from bearsword.agents.llm.budget import Budget
from bearsword.agents.llm.messages import ModelError
from bearsword.experiments.config.plan import Group, SweepPlan
from bearsword.experiments.results.files import remove_results
from bearsword.experiments.results.run_result import FAILED, STOPPED, RunResult
from bearsword.experiments.running.isolation import Risky, run_isolated
from bearsword.experiments.running.jobs import RunJob
from bearsword.experiments.running.models.partial import PARTIAL
from bearsword.experiments.running.models.run import ModelRun, failure, run_free_job
from bearsword.experiments.running.models.tape_index import TapeIndex, open_tape
from bearsword.support.errors import SetupError

MOST_LEAD = 8
FAILURES_IN_A_ROW = 10

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def run_models(
    plan: SweepPlan, left: list[tuple[Group, int]], folder: Path, workers: int, bar: Progress
) -> Generator[list[RunResult], None, str | None]:
    """These runs' results as they come. If some had to stop, it returns the reason."""
    tapes = TapeIndex(folder)
    remove_results(folder / PARTIAL)  # From an earlier stop, which this sweep goes beyond.
    details = plan.episodes_csv, plan.turns_csv
    runs = [(RunJob(group, (seed,), *details), tapes.path(group, seed)) for group, seed in left]
    if free := [(job, tape) for job, tape in runs if not plan.is_limited(job.group)]:
        tasks = (_free_run(job, folder, tape if plan.is_taped(job.group) else None) for job, tape in free)
        yield from run_isolated(tasks, min(workers, len(free)))
    if paid := [(job, tape) for job, tape in runs if plan.is_limited(job.group)]:
        return (yield from _Lockstep(paid, folder, tapes.budget(plan), plan.concurrency, bar).run())
    return None


def _free_run(job: RunJob, folder: Path, tape: Path | None) -> Risky[list[RunResult]]:
    def lost(cause: str) -> list[RunResult]:
        return [RunResult(job.group.names, job.seeds[0], FAILED, error=cause)]

    return Risky(partial(run_free_job, job, folder, tape), lost, job.group.scenario.scenario.call_timeout)


class _Lockstep:
    """Runs take turns, the furthest behind first, so that wherever the money ends they can be compared."""

    def __init__(
        self, jobs: list[tuple[RunJob, Path]], folder: Path, budget: Budget, width: int, bar: Progress
    ) -> None:
        """Each job is one run, and comes with the path of its tape."""
        self._jobs, self._folder, self._budget, self._width = jobs, folder, budget, width
        self._runs: dict[int, ModelRun] = {}
        self._idle = [(0, index) for index in range(len(jobs))]
        """A heap of each waiting run's turns so far, and its index."""
        self._playing: dict[Future[RunResult | None], tuple[int, int]] = {}
        self._failures = 0
        self._stopped_any = False
        self._bar, self._turns_bar = bar, bar.add_task("Model turns", total=sum(job.group.turns for job, _ in jobs))

    def run(self) -> Generator[list[RunResult], None, str | None]:
        with ThreadPoolExecutor(self._width) as executor:
            try:
                while self._idle or self._playing:
                    while self._idle and len(self._playing) < self._width and self._may_play(self._idle[0][0]):
                        turn, index = heapq.heappop(self._idle)
                        self._playing[executor.submit(self._play, index)] = turn, index
                    for future in wait(self._playing, return_when=FIRST_COMPLETED).done:
                        yield from self._settle(*self._playing.pop(future), future.result())
            except BaseException:
                self._budget.stop("Interrupted.")  # Calls in flight are paid for, so they are awaited and taped.
                raise
        return self._budget.stopped if self._stopped_any else None

    def _may_play(self, turn: int) -> bool:
        """A run may lead the slowest by half the turns that the rest of the budget looks likely to buy."""
        slowest = min([turn, *(playing for playing, _ in self._playing.values())])
        spent = self._budget.share_spent
        affordable = slowest * (1 - spent) / max(spent, 1e-9)
        return turn - slowest <= min(affordable / 2, MOST_LEAD)

    def _play(self, index: int) -> RunResult | None:
        """Advance a run, on a thread of the pool. The answer is its result, once it has one."""
        (job, tape), run = self._jobs[index], self._runs.get(index)
        try:
            if run is None:
                run = self._runs[index] = ModelRun(job, open_tape(tape, job.group, *job.seeds), self._budget)
            run.advance()
            self._failures = 0
            if not run.finished:
                return None
            run.save_workflow(self._folder)
            return run.result()
        except (Exception, SystemExit) as error:
            self._failures += isinstance(error, ModelError)
            if self._failures >= FAILURES_IN_A_ROW:
                self._budget.stop(
                    f"Stopped after {FAILURES_IN_A_ROW} runs in a row failed. Run again to go on. {error}"
                )
            result = run.unfinished(error) if run else failure(job, error)
            if isinstance(error, SetupError) or (isinstance(error, OSError) and error.errno in _DISK_FULL):
                raise
            return result

    def _settle(self, turn: int, index: int, result: RunResult | None) -> Iterator[list[RunResult]]:
        if index in self._runs:
            self._bar.advance(self._turns_bar, self._runs[index].turn - turn)
        if result is None:
            heapq.heappush(self._idle, (self._runs[index].turn, index))
        else:
            self._runs.pop(index, None)
            self._stopped_any |= result.status == STOPPED
            yield [result]
