"""A whole sweep, from a config to a folder of CSV files."""

import math
import traceback
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from bearsword.experiments.config.plan import Group, NamedScenario, Names, SweepPlan
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.results.run_result import FAILED, RunResult
from bearsword.experiments.results.store import Detail, Outdated, ResultStore, open_store
from bearsword.experiments.results.tables import SweepResult, write_tables
from bearsword.experiments.results.terminal import tell
from bearsword.experiments.running import workers as pools
from bearsword.experiments.running.compiling import compile_ahead
from bearsword.experiments.running.jobs import RunJob, run_job
from bearsword.experiments.running.workers import Task, run_tasks
from bearsword.experiments.scoring.references import References, cached_references, find_references, remember_references
from bearsword.support.errors import UserError
from bearsword.support.kernels import on_first_compile

MAX_WORKERS = 1024
_TURNS_IN_A_JOB = 400_000  # About a tenth of a second of compiled turns, which is all that a kill can lose.
_RUNS_IN_A_JOB = 512


def run_sweep(
    config: str | Path | Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
    **keys: Any,
) -> SweepResult:
    """Run a sweep, or what is left of it, and write its CSV files.

    `config` is a YAML file or a mapping, and `keys` override its keys. `out` defaults to `results/` and the config
    file's name. `workers` defaults to all cores. `cluster` is the address of a Dask scheduler.
    """
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise UserError(f"workers is a number from 1 to {MAX_WORKERS}, not {workers}.")
    folder = Path(out) if out is not None else default_folder(config)
    console = Console(stderr=True, quiet=not progress)
    compiling = "Compiling kernels. This takes up to a minute, and happens once."
    with on_first_compile(lambda: console.print(compiling)):
        plan = load_plan(config, **keys)
        for notice in plan.notices():
            tell(console, notice)
        if plan.has_model:
            from bearsword.experiments.running.models.admission import admit  # Slow, and most sweeps do without.

            if warning := admit(plan, folder):
                tell(console, warning)
        with open_store(folder) as store:
            require_adoptable(plan, folder, outdated := store.outdated(plan))
            store.adopt(plan, outdated)
            # A file that the folder has stays complete.
            episodes, turns = plan.episodes_csv or store.has("episodes"), plan.turns_csv or store.has("turns")
            plan = replace(plan, episodes_csv=episodes, turns_csv=turns)
            with Progress(
                *Progress.get_default_columns(), MofNCompleteColumn(), console=console, disable=not progress
            ) as bar:
                sweep = _Sweep(plan, store, bar)
                sweep.run(workers or pools.all_cores(), cluster)
            result = write_tables(plan, store, sweep.references, sweep.failed_searches)
            if sweep.stopped is not None:
                from bearsword.experiments.running.models.partial import write_partial

                result.stopped, result.partial = sweep.stopped, write_partial(plan, store)
            return result


def default_folder(config: Any) -> Path:
    return Path("results") / (Path(config).stem if isinstance(config, str | Path) else "default")


def require_adoptable(plan: SweepPlan, folder: Path, outdated: list[Outdated]) -> None:
    if outdated and plan.has_model:
        from bearsword.experiments.running.models.admission import require_replayable

        require_replayable(plan, folder, outdated)
    elif outdated:
        raise outdated[0].refusal


class _Searched(NamedTuple):
    name: str
    """Not the scenario itself, which would come back from a worker as a copy."""
    found: References | str
    """The traceback, where a user's task fails."""


_Outcome = list[RunResult] | _Searched | None


class _Sweep:
    def __init__(self, plan: SweepPlan, store: ResultStore, bar: Progress) -> None:
        self.plan, self.store, self.bar = plan, store, bar
        self.references: dict[str, References] = {}
        self.failed_searches: list[RunResult] = []
        wanted: dict[Detail, bool] = {"episodes": plan.episodes_csv, "turns": plan.turns_csv}
        self.left: list[tuple[Group, list[int]]] = []
        for group in plan.groups:
            done = store.finished(group, [detail for detail, on in wanted.items() if on])
            if seeds := [seed for seed in plan.seeds if seed not in done]:
                self.left.append((group, seeds))
        self._unsearched = self._find_cached_references()
        self.stopped: str | None = None
        self._failing: set[Names] = set()
        total = len(plan.groups) * len(plan.seeds)
        self.runs_bar = bar.add_task("Runs", total=total, completed=total - sum(len(seeds) for _, seeds in self.left))

    def run(self, workers: int, cluster: str | None) -> None:
        with closing(self._outcomes(workers, cluster)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, _Searched):
                    self._keep_references(*outcome)
                elif outcome:
                    self._keep_runs(outcome)

    def _outcomes(self, workers: int, cluster: str | None) -> Generator[_Outcome]:
        yield from self._without_models(workers, cluster)
        if self.plan.has_model:
            from bearsword.experiments.running.models.lockstep import run_models

            left = [(group, seed) for group, seeds in self.left if group.agent.model for seed in seeds]
            self.stopped = yield from run_models(self.plan, left, self.store.folder.resolve(), workers, self.bar)

    def _without_models(self, workers: int, cluster: str | None) -> Iterator[_Outcome]:
        quick = chain(self._searches(compiled=True), self._runs(compiled=True))
        slow = chain(self._searches(compiled=False), self._runs(compiled=False))
        if cluster is not None:
            plan = self.plan
            classes = [one.spec.user_class for one in plan.bandits] + [one.policy for one in plan.agents]
            classes += [one.scenario.user_class for one in plan.scenarios]
            with pools.cluster(cluster, filter(None, classes)) as (executor, width):
                yield from run_tasks(executor, chain(quick, slow), width)
            return
        with pools.threads(workers) as executor:
            groups = [group for group, _ in self.left if group.agent.scripted]
            searched = [named.scenario for named in self._unsearched if named.scenario.compiled]
            # A process compiles on only one core, so that is one task, beside the searches.
            compiling: Task[_Outcome] = partial(compile_ahead, groups, searched, self.plan.turns, workers)
            yield from run_tasks(executor, chain([compiling], quick), workers)
        count = sum(len(seeds) for group, seeds in self.left if not group.compiled and not group.agent.model)
        if count := min(workers, count + sum(not one.scenario.compiled for one in self._unsearched)):
            yield from pools.run_in_processes(slow, count)

    def _find_cached_references(self) -> list[NamedScenario]:
        """Return those that have none. No model is ever searched with: a search must never spend money."""
        played = ((group.scenario.name, self.plan.scored_on(group)) for group in self.plan.groups)
        scored = {name: NamedScenario(name, scenario) for name, scenario in played if scenario}
        missing = []
        for name, named in scored.items() if self.plan.scores else ():
            if named.scenario.arm_means() is None:
                if found := cached_references(named.scenario, named.scenario.run_length(self.plan.turns)):
                    self.references[name] = found
                else:
                    missing.append(named)
        if missing:
            self.searches_bar = self.bar.add_task("References", total=len(missing))
        return missing

    def _searches(self, *, compiled: bool) -> Iterator[Task[_Outcome]]:
        for named in self._unsearched:
            if named.scenario.compiled == compiled:
                yield partial(_search, named, self.plan.turns)

    def _runs(self, *, compiled: bool) -> Iterator[Task[_Outcome]]:
        size = min(math.ceil(_TURNS_IN_A_JOB / self.plan.turns), _RUNS_IN_A_JOB)
        size = size if compiled and not self.plan.turns_csv else 1
        for group, seeds in self.left:
            for start in range(0, len(seeds) if group.compiled == compiled and not group.agent.model else 0, size):
                job = RunJob(group, tuple(seeds[start : start + size]), self.plan.episodes_csv, self.plan.turns_csv)
                yield partial(run_job, job)

    def _keep_references(self, name: str, found: References | str) -> None:
        named = next(one for one in self._unsearched if one.name == name)
        if isinstance(found, str):
            self.failed_searches.append(RunResult((named.name, "scripted", "references"), 0, FAILED, error=found))
            self._tell_failures(self.failed_searches)
        else:
            self.references[named.name] = found
            remember_references(named.scenario, named.scenario.run_length(self.plan.turns), found)
        self.bar.advance(self.searches_bar)

    def _keep_runs(self, results: list[RunResult]) -> None:
        self.store.add(results)
        self._tell_failures(results)
        self.bar.advance(self.runs_bar, len(results))

    def _tell_failures(self, results: list[RunResult]) -> None:
        for run in results:
            if run.status == FAILED and run.names not in self._failing:
                self._failing.add(run.names)
                tell(self.bar.console, f"{' / '.join(run.names)} failed on seed {run.seed}: {run.cause}")


def _search(named: NamedScenario, turns: int) -> _Searched:
    try:
        return _Searched(named.name, find_references(named.scenario, named.scenario.run_length(turns)))
    except (Exception, SystemExit):
        return _Searched(named.name, traceback.format_exc())
