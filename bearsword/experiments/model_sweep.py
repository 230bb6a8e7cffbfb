"""A sweep's model runs: free ones in worker processes, and paid ones side by side under one budget."""

import errno
import heapq
import shutil
import traceback
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path

from rich.progress import Progress

from bearsword.agents.llm.budget import Budget, LimitError, Limits
from bearsword.agents.llm.messages import ModelError
from bearsword.agents.llm.settings import MOCK
from bearsword.agents.llm.tape import Tape, replies_on
from bearsword.agents.llm.tape_format import read_header, tapes_of
from bearsword.envs.scenario import Scenario
from bearsword.errors import SetupError
from bearsword.experiments import workers as pools
from bearsword.experiments.model_run import ModelRun, open_tape, run_free_job, tape_path
from bearsword.experiments.plan import Group, Plan
from bearsword.experiments.run import FAILED, STOPPED, Job, RunResult
from bearsword.experiments.store import ResultStore, open_store
from bearsword.experiments.tables import SweepResult, write_tables
from bearsword.experiments.workers import Task, run_tasks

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
        agents = [agent for agent in plan.agents if any(group.agent is agent for group in groups)]
        mazes = [one for one in plan.scenarios if isinstance(one.scenario, Scenario)]
        short = replace(plan, scenarios=mazes, agents=agents, turns=turns)
        with open_store(folder / PARTIAL) as store:
            store.adopt(short)
            for group, run in runs:
                path = tape_path(folder, group, run.seed)
                if run.status != FAILED and path.exists():
                    job = _job(short, replace(group, turns=turns), run.seed)
                    store.add([ModelRun(job, run.seed, Tape(path, replay_only=True)).play()])
                elif run.status == FAILED:
                    store.add([run])
            return write_tables(short, store, {})


def run_models(
    plan: Plan, left: list[tuple[Group, int]], store: ResultStore, workers: int, bar: Progress, keep: Keep
) -> Stop | None:
    """Play these runs. The answer is None unless some had to stop."""
    folder = store.folder
    if (folder / PARTIAL / "results.db").exists():  # From an earlier stop, which this sweep goes beyond.
        shutil.rmtree(folder / PARTIAL)
    if free := [_job(plan, group, seed) for group, seed in left if not plan.is_limited(group)]:
        count = min(workers, len(free))
        with pools.processes(count) if count > 1 else pools.threads(1) as executor:
            run_tasks(executor, (Task(run_free_job, (job, folder.resolve(), plan.tapes), keep) for job in free), count)
    if paid := [_job(plan, group, seed) for group, seed in left if plan.is_limited(group)]:
        budget = budget_of(plan, folder)
        if (most := budget.limits.calls) is not None and len(paid) * plan.turns > most:
            bar.console.print(
                f"{len(paid) * plan.turns:,} turns will not fit in the limit of {most:,} calls. See --dry-run."
            )
        if _Lockstep(paid, folder, budget, plan.concurrency, bar, keep).run():
            return Stop(budget.stopped, plan, store)
    return None


def budget_of(plan: Plan, folder: Path) -> Budget:
    """The plan's limits, less what the folder's tapes have spent."""
    budget = Budget(plan.limits or Limits())
    for path in tapes_of(folder):
        agent = read_header(path).get("agent", {})
        if plan.limits or agent.get("model") != MOCK or agent.get("embedder"):
            for reply in replies_on(path):
                budget.add(reply)
    return budget


def _job(plan: Plan, group: Group, seed: int) -> Job:
    return Job(group, (seed,), plan.episodes_csv, plan.turns_csv)


class _Lockstep:
    """Runs take turns, the furthest behind first, so that wherever the money ends they can be compared."""

    def __init__(self, jobs: list[Job], folder: Path, budget: Budget, width: int, bar: Progress, keep: Keep) -> None:
        self._jobs, self._folder, self._budget, self._width, self._keep = jobs, folder, budget, width, keep
        self._runs: dict[int, ModelRun] = {}
        self._idle = [(0, index) for index in range(len(jobs))]
        """A heap of each waiting run's turns so far, and its index."""
        self._playing: dict[Future[RunResult | None], tuple[int, int]] = {}
        self._failures = 0
        self._stopped_any = False
        self._bar, self._turns_bar = bar, bar.add_task("Model turns", total=sum(job.group.turns for job in jobs))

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
        job, run = self._jobs[index], self._runs.get(index)
        (seed,) = job.seeds
        try:
            if run is None:
                run = self._runs[index] = ModelRun(job, seed, open_tape(self._folder, job.group, seed), self._budget)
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
            if run is None:
                result = RunResult(job.group.names, seed, FAILED, error=traceback.format_exc())
            else:
                result = run.unfinished(failed=not isinstance(error, LimitError))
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
