"""A sweep's model runs: free ones in worker processes, and paid ones side by side under one budget."""

import errno
import heapq
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path

from rich.progress import Progress

from bearsword.agents.llm.budget import Budget
from bearsword.agents.llm.messages import ModelError
from bearsword.agents.llm.tapes.tape import Tape
from bearsword.experiments.config.plan import Group, Plan
from bearsword.experiments.results.files import remove_results
from bearsword.experiments.results.store import ResultStore, open_store
from bearsword.experiments.results.tables import SweepResult, write_tables
from bearsword.experiments.running.jobs import FAILED, STOPPED, Job, RunResult
from bearsword.experiments.running.models.run import ModelRun, failure, run_free_job
from bearsword.experiments.running.models.shelf import Shelf, open_tape
from bearsword.experiments.running.workers import Task, run_in_processes
from bearsword.support.errors import SetupError

PARTIAL = "partial"
MOST_LEAD = 8
FAILURES_IN_A_ROW = 10

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Keep = Callable[[list[RunResult]], None]


@dataclass(frozen=True)
class Stop:
    reason: str
    plan: Plan
    store: ResultStore

    def partial(self) -> SweepResult | None:
        """Replay the turns that every model run has played, and write them as a sweep of their own."""
        plan, folder = self.plan, self.store.folder
        groups = [group for group in plan.groups if plan.is_limited(group)]
        runs = [(group, run) for group in groups for run in self.store.results(group, plan.seeds)]
        turns = min((run.extra["turns"] for _, run in runs if run.status == STOPPED), default=0)
        if not turns:
            return None
        agents = [agent for agent in plan.agents if any(group.agent.name == agent.name for group in groups)]
        scenarios = [one for one in plan.scenarios if one.scenario.takes_models]
        short = replace(plan, scenarios=scenarios, agents=agents, turns=turns)
        shelf = Shelf(folder)
        with open_store(folder / PARTIAL) as store:
            store.adopt(short)
            for group, run in runs:
                path = shelf.path(group, run.seed)
                if run.status != FAILED and path.exists():
                    job = _job(short, replace(group, turns=min(turns, group.turns)), run.seed)
                    store.add([ModelRun(job, Tape(path, replay_only=True)).play()])
                elif run.status == FAILED:
                    store.add([run])
            return write_tables(short, store, {})


def run_models(
    plan: Plan, left: list[tuple[Group, int]], store: ResultStore, workers: int, bar: Progress, keep: Keep
) -> Stop | None:
    """Play these runs. The answer is None unless some had to stop."""
    folder = store.folder.resolve()
    shelf = Shelf(folder)
    remove_results(folder / PARTIAL)  # From an earlier stop, which this sweep goes beyond.
    runs = [(_job(plan, group, seed), shelf.path(group, seed)) for group, seed in left]
    if free := [(job, folder, tape if plan.tapes else None) for job, tape in runs if not plan.is_limited(job.group)]:
        run_in_processes((Task(run_free_job, arguments, keep) for arguments in free), min(workers, len(free)))
    if paid := [(job, tape) for job, tape in runs if plan.is_limited(job.group)]:
        budget = shelf.budget(plan)
        if _Lockstep(paid, folder, budget, plan.concurrency, bar, keep).run():
            return Stop(budget.stopped, plan, store)
    return None


def _job(plan: Plan, group: Group, seed: int) -> Job:
    return Job(group, (seed,), plan.episodes_csv, plan.turns_csv)


class _Lockstep:
    """Runs take turns, the furthest behind first, so that wherever the money ends they can be compared."""

    def __init__(
        self, jobs: list[tuple[Job, Path]], folder: Path, budget: Budget, width: int, bar: Progress, keep: Keep
    ) -> None:
        """Each job is one run, and comes with the path of its tape."""
        self._jobs, self._folder, self._budget, self._width, self._keep = jobs, folder, budget, width, keep
        self._runs: dict[int, ModelRun] = {}
        self._idle = [(0, index) for index in range(len(jobs))]
        """A heap of each waiting run's turns so far, and its index."""
        self._playing: dict[Future[RunResult | None], tuple[int, int]] = {}
        self._failures = 0
        self._stopped_any = False
        self._bar, self._turns_bar = bar, bar.add_task("Model turns", total=sum(job.group.turns for job, _ in jobs))

    def run(self) -> bool:
        """Whether any run was stopped."""
        with ThreadPoolExecutor(self._width) as executor:
            try:
                while self._idle or self._playing:
                    while self._idle and len(self._playing) < self._width and self._may_play(self._idle[0][0]):
                        turn, index = heapq.heappop(self._idle)
                        self._playing[executor.submit(self._play, index)] = turn, index
                    for future in wait(self._playing, return_when=FIRST_COMPLETED).done:
                        self._settle(*self._playing.pop(future), future.result())
            except BaseException:
                self._budget.stop("Interrupted.")  # Calls in flight are paid for, so they are awaited and taped.
                raise
        return self._stopped_any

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
            if isinstance(error, SetupError) or (isinstance(error, OSError) and error.errno in _NO_ROOM):
                raise
            return result

    def _settle(self, turn: int, index: int, result: RunResult | None) -> None:
        if index in self._runs:
            self._bar.advance(self._turns_bar, self._runs[index].turn - turn)
        if result is None:
            heapq.heappush(self._idle, (self._runs[index].turn, index))
        else:
            self._runs.pop(index, None)
            self._stopped_any |= result.status == STOPPED
            self._keep([result])
