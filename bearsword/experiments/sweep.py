"""A whole sweep, from a config to a folder of CSV files."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from bearsword.envs.memory_env import MemoryEnv
from bearsword.envs.scenario import Scenario
from bearsword.errors import UserError
from bearsword.experiments import workers as pools
from bearsword.experiments.config import load_plan
from bearsword.experiments.loop import compiled_loop
from bearsword.experiments.plan import Group, Plan
from bearsword.experiments.references import References, cached_references, find_references, remember_references
from bearsword.experiments.run import Job, RunResult, run_job
from bearsword.experiments.store import Detail, ResultStore, open_store
from bearsword.experiments.tables import SweepResult, write_tables
from bearsword.experiments.workers import Task, run_tasks
from bearsword.kernels import on_first_compile

if TYPE_CHECKING:
    from bearsword.experiments.model_sweep import Stop

MAX_WORKERS = 1024
_TURNS_IN_A_JOB = 400_000  # About a tenth of a second of compiled turns, which is all that a kill can lose.
_RUNS_IN_A_JOB = 64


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
    notice = "Compiling kernels. This takes up to a minute, and happens once."
    with on_first_compile(lambda: console.print(notice)):
        plan = load_plan(config, **keys)
        for scenario, bandit in plan.left_out():
            console.print(f"{bandit!r} needs the memory arms, so it sits out {scenario!r}.", markup=False)
        with open_store(folder) as store:
            store.adopt(plan)
            # A file that the folder has stays complete.
            episodes, turns = plan.episodes_csv or store.has("episodes"), plan.turns_csv or store.has("turns")
            plan = replace(plan, episodes_csv=episodes, turns_csv=turns)
            with Progress(
                *Progress.get_default_columns(), MofNCompleteColumn(), console=console, disable=not progress
            ) as bar:
                sweep = _Sweep(plan, store, bar)
                sweep.run(workers or pools.all_cores(), cluster)
            result = write_tables(plan, store, sweep.references)
            if sweep.stop is not None:
                result.stopped, result.partial = sweep.stop.reason, sweep.stop.partial()
            return result


def default_folder(config: Any) -> Path:
    return Path("results") / (Path(config).stem if isinstance(config, str | Path) else "default")


class _Sweep:
    def __init__(self, plan: Plan, store: ResultStore, bar: Progress) -> None:
        self.plan, self.store, self.bar = plan, store, bar
        self.references: dict[Scenario, References] = {}
        wanted: dict[Detail, bool] = {"episodes": plan.episodes_csv, "turns": plan.turns_csv}
        self.left: list[tuple[Group, list[int]]] = []
        for group in plan.groups:
            done = store.finished(group, [detail for detail, on in wanted.items() if on])
            if seeds := [seed for seed in plan.seeds if seed not in done]:
                self.left.append((group, seeds))
        self.searches = self._searches()
        self.stop: Stop | None = None
        total = len(plan.groups) * len(plan.seeds)
        self.runs_bar = bar.add_task("Runs", total=total, completed=total - sum(len(seeds) for _, seeds in self.left))

    def run(self, workers: int, cluster: str | None) -> None:
        self._run_without_models(workers, cluster)
        if any(agent.model for agent in self.plan.agents):
            from bearsword.experiments.model_sweep import run_models  # A slow import, which most sweeps do without.

            left = [(group, seed) for group, seeds in self.left if group.agent.model for seed in seeds]
            self.stop = run_models(self.plan, left, self.store, workers, self.bar, self._keep_runs)

    def _run_without_models(self, workers: int, cluster: str | None) -> None:
        if cluster is not None:
            classes = [one.spec.user_class for one in self.plan.bandits] + [one.policy for one in self.plan.agents]
            with pools.cluster(cluster, filter(None, classes)) as (executor, width):
                run_tasks(executor, chain(self.searches, self._runs(compiled=True), self._runs(compiled=False)), width)
            return
        with pools.threads(workers) as executor:
            run_tasks(executor, chain([self._compiling()], self.searches, self._runs(compiled=True)), workers)
        if slow := [(group, seeds) for group, seeds in self.left if not group.compiled and not group.agent.model]:
            if any(group.agent.scripted and isinstance(group.scenario.scenario, Scenario) for group, _ in slow):
                MemoryEnv().reset()  # Compile here, and not once in each process.
            count = min(workers, sum(len(seeds) for _, seeds in slow))
            with pools.processes(count) if count > 1 else pools.threads(1) as executor:
                run_tasks(executor, self._runs(compiled=False), count)

    def _searches(self) -> list[Task]:
        """References belong to the scripted agent: a search must never spend a user's money or time."""
        scored = [group.scenario.scenario for group in self.plan.groups if group.agent.scripted and self.plan.scores]
        missing = []
        for scenario in dict.fromkeys(one for one in scored if isinstance(one, Scenario)):
            if (found := cached_references(scenario, self.plan.turns)) is None:
                missing.append(scenario)
            else:
                self.references[scenario] = found
        if missing:
            self.searches_bar = self.bar.add_task("References", total=len(missing))
        return [Task(find_references, (one, self.plan.turns), partial(self._keep_references, one)) for one in missing]

    def _compiling(self) -> Task:
        """Compiling can use only one core, so it is one task, beside the searches."""
        loops = {(group.learner.kind, type(group.scenario.scenario)): None for group, _ in self.left if group.compiled}
        return Task(lambda: list(starmap(compiled_loop, loops)), (), lambda _: None)

    def _runs(self, *, compiled: bool) -> Iterator[Task]:
        size = min(math.ceil(_TURNS_IN_A_JOB / self.plan.turns), _RUNS_IN_A_JOB)
        size = size if compiled and not self.plan.turns_csv else 1
        for group, seeds in self.left:
            for start in range(0, len(seeds) if group.compiled == compiled and not group.agent.model else 0, size):
                job = Job(group, tuple(seeds[start : start + size]), self.plan.episodes_csv, self.plan.turns_csv)
                yield Task(run_job, (job,), self._keep_runs)

    def _keep_references(self, scenario: Scenario, references: References) -> None:
        self.references[scenario] = references
        remember_references(scenario, self.plan.turns, references)
        self.bar.advance(self.searches_bar)

    def _keep_runs(self, results: list[RunResult]) -> None:
        self.store.add(results)
        self.bar.advance(self.runs_bar, len(results))
