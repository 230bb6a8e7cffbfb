"""Writing a sweep's CSV files and its resolved config from the store."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from platform import python_version
from typing import Any

from bearsword import __version__
from bearsword.envs.scenario import SIMULATION_VERSION, Scenario
from bearsword.envs.suite import SUITE_VERSION
from bearsword.experiments.columns import COLUMNS, MODEL_COLUMNS
from bearsword.experiments.csv_text import Row, line, row_writer
from bearsword.experiments.details import unpack
from bearsword.experiments.plan import Group, Plan
from bearsword.experiments.references import References
from bearsword.experiments.rows import GroupRows, pair_rows
from bearsword.experiments.run import FAILED, RunResult
from bearsword.experiments.store import FORMAT_VERSION, Detail, ResultStore
from bearsword.files import replacing
from bearsword.yamlfile import dump_yaml


@dataclass
class SweepResult:
    """Rows are dicts with the columns of the file of the same name, ready for `pandas.DataFrame`."""

    folder: Path
    runs: list[Row] = field(default_factory=list, repr=False)
    summary: list[Row] = field(default_factory=list, repr=False)
    pairs: list[Row] = field(default_factory=list, repr=False)
    references: list[Row] = field(default_factory=list, repr=False)
    failures: list[RunResult] = field(default_factory=list, repr=False)
    stopped: str = ""
    """Why some runs are unfinished, if any are."""
    partial: "SweepResult | None" = field(default=None, repr=False)
    """After a stop: the turns that every model run has played, as a sweep of their own."""


def write_tables(plan: Plan, store: ResultStore, references: Mapping[Scenario, References]) -> SweepResult:
    result, settings = SweepResult(store.folder), _SettingColumns(plan)
    landscape: list[Row] = []
    with ExitStack() as files:
        write_curve = files.enter_context(row_writer(store.folder / "curves.csv", COLUMNS["curves"]))
        write_arms = files.enter_context(row_writer(store.folder / "arms.csv", COLUMNS["arms"]))
        for scenario, groups in groupby(plan.groups, key=lambda group: group.scenario):
            found = references.get(scenario.scenario) if isinstance(scenario.scenario, Scenario) else None
            standings = []
            for group in groups:
                rows = GroupRows(group, store.results(group, plan.seeds), found if group.agent.scripted else None)
                result.runs += rows.runs(settings.of(group))
                result.failures += [run for run in rows.results if run.status == FAILED]
                write_curve(rows.curve())
                write_arms(rows.arm_shares())
                standings.append((rows.summary(), rows.names, rows.rewards_by_seed()))
            standings.sort(key=lambda one: -one[0].get("mean_reward", -float("inf")))
            result.summary += [row | {"rank": rank} for rank, (row, _, _) in enumerate(standings, start=1)]
            result.pairs += pair_rows([(names, rewards) for _, names, rewards in standings if rewards])
            if found is not None:
                result.references += _reference_rows(scenario.name, found)
                landscape += [
                    dict(zip(COLUMNS["landscape"], (scenario.name, *one), strict=True)) for one in found.landscape
                ]
    counted = MODEL_COLUMNS if any(agent.model for agent in plan.agents) else ()
    columns = COLUMNS | {name: (*COLUMNS[name], *counted) for name in ("runs", "summary")}
    columns["runs"] += tuple(settings.columns)
    tables = {"summary": result.summary, "pairs": result.pairs, "references": result.references, "landscape": landscape}
    for name, table in (tables | {"runs": result.runs}).items():
        with row_writer(store.folder / f"{name}.csv", columns[name]) as write:
            write(table)
    if plan.episodes_csv:
        _write_details("episodes", plan, store)
    if plan.turns_csv:
        _write_details("turns", plan, store)
    _write_failures(store.folder / "errors.log", result.failures)
    with replacing(store.folder / "config.yaml") as file:
        file.write(dump_yaml(plan.resolved() | {"versions": _versions()}))
    return result


class _SettingColumns:
    """A column for each setting that the config gives anywhere. It holds each run's value, given or default."""

    def __init__(self, plan: Plan) -> None:
        self._scenario = {key: key for scenario in plan.scenarios for key in scenario.given}
        self._agent = list(dict.fromkeys(key for agent in plan.agents for key in agent.given))
        taken = {*COLUMNS["runs"], *MODEL_COLUMNS, *Scenario.model_fields, *self._agent, "means"}
        self._bandit = {key: f"bandit_{key}" if key in taken else key for one in plan.bandits for key in one.given}
        self.columns = [*self._scenario.values(), *self._agent, *self._bandit.values()]

    def of(self, group: Group) -> Row:
        scenario, spec = group.scenario.resolved(), group.learner
        bandit = group.bandit.resolved() | spec.settings
        bandit |= {"arm_set": spec.arm_set_for(group.scenario.shape), "frozen": spec.frozen}
        bandit = {} if group.bandit.is_workflow else bandit
        row = {column: scenario.get(key) for key, column in self._scenario.items()}
        row |= {key: getattr(group.agent.model, key, None) for key in self._agent}
        return row | {column: bandit.get(key) for key, column in self._bandit.items()}


def _reference_rows(scenario: str, references: References) -> Iterable[Row]:
    for name, measured in references.measured.items():
        schedule = ", ".join(f"{key}: {value}" for key, value in ({"kind": measured.kind} | measured.settings).items())
        yield {
            "scenario": scenario,
            "reference": name,
            "schedule": f"{{{schedule}}}",
            "reward": measured.reward,
            "reward_error": measured.error,
            "final_reward": measured.final_reward,
            "best": name == references.best_family,
            "learnable": references.learnable,
        }


def _write_details(detail: Detail, plan: Plan, store: ResultStore) -> None:
    with replacing(store.folder / f"{detail}.csv") as file:
        file.buffer.write(f"{line(COLUMNS[detail])}\r\n".encode())
        for group in plan.groups:
            for seed in plan.seeds:
                file.buffer.writelines(unpack(store.lines(detail, group, seed)))


def _write_failures(path: Path, failures: list[RunResult]) -> None:
    if not failures:
        path.unlink(missing_ok=True)
        return
    with replacing(path) as file:
        file.writelines(f"{' / '.join(run.names)} / seed {run.seed}\n{run.error}\n" for run in failures)


def _versions() -> dict[str, Any]:
    ours = {
        "bearsword": __version__,
        "simulation": SIMULATION_VERSION,
        "suite": SUITE_VERSION,
        "results": FORMAT_VERSION,
    }
    return ours | {"python": python_version()} | {name: version(name) for name in ("numpy", "numba", "gymnasium")}
