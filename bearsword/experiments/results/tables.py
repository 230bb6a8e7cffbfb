"""Writing a sweep's CSV files and its resolved config from the store."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from platform import python_version
from typing import Any

from bearsword.experiments.config.plan import NAMES, Group, SweepPlan
from bearsword.experiments.results.columns import (
    COLUMNS,
    LEARNED,
    MODEL_COLUMNS,
    RECALL_COLUMNS,
    USER_COLUMNS,
    task_columns,
)
from bearsword.experiments.results.csv_text import Row, line, row_writer
from bearsword.experiments.results.details import unpack
from bearsword.experiments.results.files import KINDS
from bearsword.experiments.results.rows import GroupRows
from bearsword.experiments.results.run_result import FAILED, OK, RunResult
from bearsword.experiments.results.store import SCHEMA, Detail, ResultStore
from bearsword.experiments.results.users import mean_rows
from bearsword.experiments.scoring.recall import Entry, recall_rows
from bearsword.experiments.scoring.references import References
from bearsword.experiments.scoring.verdicts import judge
from bearsword.support.files import FileKind, remove, replacing
from bearsword.support.yamlfile import dump_yaml
from bearsword.tasks.protocol import Column
from bearsword.tasks.registry import SUITE_VERSION, make_scenario
from bearsword.version import __version__


@dataclass
class SweepResult:
    """Rows are dicts with the columns of the file of the same name, ready for `pandas.DataFrame`."""

    folder: Path
    runs: list[Row] = field(default_factory=list, repr=False)
    summary: list[Row] = field(default_factory=list, repr=False)
    pairs: list[Row] = field(default_factory=list, repr=False)
    references: list[Row] = field(default_factory=list, repr=False)
    recall: list[Row] = field(default_factory=list, repr=False)
    failures: list[RunResult] = field(default_factory=list, repr=False)
    shown: dict[str, Column | None] = field(default_factory=dict, repr=False)
    """For each scenario, the column that its ranking shows beside the reward."""
    stopped: str = ""
    """Why some runs are unfinished, if any are."""
    partial: "SweepResult | None" = field(default=None, repr=False)
    """After a stop: the turns that every model run has played, as a sweep of their own."""


def write_tables(
    plan: SweepPlan, store: ResultStore, references: Mapping[str, References], failures: Iterable[RunResult] = ()
) -> SweepResult:
    """`references` are by the scenario's name. `failures` are those of their searches."""
    scenarios = [one.scenario for one in plan.scenarios]
    measured = task_columns("runs", scenarios)
    result, settings = SweepResult(store.folder, failures=list(failures)), _SettingColumns(plan, measured)
    result.shown = {one.name: one.scenario.shown for one in plan.scenarios}
    landscape: list[Row] = []
    with ExitStack() as files:
        write_curve = files.enter_context(row_writer(*_file(store, "curves.csv"), COLUMNS["curves"]))
        write_arms = files.enter_context(row_writer(*_file(store, "arms.csv"), COLUMNS["arms"]))
        for scenario, groups in groupby(plan.groups, key=lambda group: group.scenario.name):
            found = references.get(scenario)
            standings = []
            for group in groups:
                rows = GroupRows(group, store.results(group, plan.seeds), found if plan.scored_on(group) else None)
                result.runs += rows.runs(settings.of(group))
                result.failures += [run for run in rows.results if run.status == FAILED]
                write_curve(rows.curve())
                write_arms(rows.arm_shares())
                standings.append((rows.summary(), rows.sample()))
            summary, pairs = judge(standings)
            result.summary += summary
            result.pairs += pairs
            if found is not None:
                result.references += _reference_rows(scenario, found)
                landscape += [dict(zip(COLUMNS["landscape"], (scenario, *one), strict=True)) for one in found.landscape]
    counted = MODEL_COLUMNS if plan.has_model else ()
    columns = COLUMNS | {name: (*COLUMNS[name], *measured, *counted) for name in ("runs", "summary")}
    columns["runs"] += (*settings.columns, *[LEARNED] * any(LEARNED in row for row in result.runs))
    tables = {"summary": result.summary, "pairs": result.pairs, "references": result.references, "landscape": landscape}
    for name, table in (tables | {"runs": result.runs}).items():
        with row_writer(*_file(store, f"{name}.csv"), columns[name]) as write:
            write(table)
    if any(scenario.counts_users for scenario in scenarios):
        result.recall = _write_recall(plan, store, result.runs)
    if plan.episodes_csv:
        _write_details("episodes", plan, store)
    if plan.turns_csv:
        _write_details("turns", plan, store)
    _write_failures(*_file(store, "errors.log"), result.failures)
    with replacing(*_file(store, "config.yaml")) as file:
        file.write(dump_yaml(plan.resolved() | {"versions": _versions(plan)}))
    return result


def _file(store: ResultStore, name: str) -> tuple[Path, FileKind]:
    return store.folder / name, KINDS[name]


class _SettingColumns:
    """A column for each setting that the config gives anywhere. It holds each run's value, given or default."""

    def __init__(self, plan: SweepPlan, measured: Iterable[str]) -> None:
        taken = {*COLUMNS["runs"], LEARNED, *measured, *MODEL_COLUMNS}
        self._scenario = {
            key: f"scenario_{key}" if key in taken else key for one in plan.scenarios for key in one.given
        }
        self._agent = list(dict.fromkeys(key for agent in plan.agents for key in agent.given))
        taken |= {*self._scenario, *self._agent, *(key for one in plan.scenarios for key in one.scenario.key_names())}
        self._bandit = {key: f"bandit_{key}" if key in taken else key for one in plan.bandits for key in one.given}
        self.columns = list(dict.fromkeys([*self._scenario.values(), *self._agent, *self._bandit.values()]))

    def of(self, group: Group) -> Row:
        scenario, spec = group.scenario.scenario.resolved(), group.learner
        bandit = group.bandit.resolved() | spec.settings
        bandit |= {"arm_set": spec.arm_set_for(group.scenario.scenario.shape), "frozen": spec.frozen}
        bandit = {} if group.bandit.is_workflow else bandit
        row = {column: scenario.get(key) for key, column in self._scenario.items()}
        row |= {key: getattr(group.agent.model, key, None) for key in self._agent}
        row |= {"force": group.force} if "force" in row else {}  # A scenario and a model may each give it.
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


def _write_recall(plan: SweepPlan, store: ResultStore, runs: list[Row]) -> list[Row]:
    finished, recall = defaultdict(list), []
    for run in (run for run in runs if run["status"] == OK):
        finished[itemgetter(*NAMES)(run)].append(run)
    with row_writer(*_file(store, "users.csv"), USER_COLUMNS) as write:
        for named in (one for one in plan.scenarios if one.scenario.counts_users):
            entries = []
            for group in (group for group in plan.groups if group.scenario.name == named.name):
                users = list(mean_rows([store.lines("users", group, run["seed"]) for run in finished[group.names]]))
                write(dict(zip(NAMES, group.names, strict=True)) | row for row in users)
                entries.append(Entry(finished[group.names], users))
            recall += recall_rows(entries, named.scenario.describe(named.scenario.resolved()).unit)
    with row_writer(*_file(store, "recall.csv"), RECALL_COLUMNS) as write:
        write(recall)
    return recall


def _write_details(detail: Detail, plan: SweepPlan, store: ResultStore) -> None:
    """With plain arms alone, the file keeps the default task's columns, blank."""
    scenarios = [one.scenario for one in plan.scenarios if one.scenario.features] or [make_scenario()]
    columns = (*COLUMNS[detail], *task_columns(detail, scenarios))
    with replacing(*_file(store, f"{detail}.csv")) as file:
        file.buffer.write(f"{line(columns)}\r\n".encode())
        for group in plan.groups:
            own = (*COLUMNS[detail], *task_columns(detail, [group.scenario.scenario]))
            for seed in plan.seeds:
                pieces = unpack(store.lines(detail, group, seed))
                file.buffer.writelines(pieces if own == columns else [_widened(b"".join(pieces), own, columns)])


def _widened(lines: bytes, own: tuple[str, ...], columns: tuple[str, ...]) -> bytes:
    """One task's lines, under the columns of several."""
    text, pick = io.StringIO(), itemgetter(*(own.index(column) if column in own else -1 for column in columns))
    csv.writer(text).writerows(pick([*cells, ""]) for cells in csv.reader(io.StringIO(lines.decode(), newline="")))
    return text.getvalue().encode()


def _write_failures(path: Path, kind: FileKind, failures: list[RunResult]) -> None:
    if not failures:
        remove(path, kind)
        return
    with replacing(path, kind) as file:
        file.writelines(f"{' / '.join(run.names)} / seed {run.seed}\n{run.error}\n" for run in failures)


def _versions(plan: SweepPlan) -> dict[str, Any]:
    ours = {
        "bearsword": __version__,
        "simulation": max(one.scenario.version for one in plan.scenarios),
        "suite": SUITE_VERSION,
        "results": SCHEMA.version,
    }
    return ours | {"python": python_version()} | {name: version(name) for name in ("numpy", "numba", "gymnasium")}
