"""Reading a results folder's CSV files into scenarios and their learners."""

import csv
import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from bearsword.experiments.config.plan import NAMES
from bearsword.experiments.report.setup import About, SweepSetup
from bearsword.experiments.results.columns import COLUMNS, LEARNED, USER_COLUMNS
from bearsword.experiments.results.csv_text import Row, read_rows
from bearsword.experiments.results.run_result import OK
from bearsword.experiments.scoring.recall import Entry, recall_rows
from bearsword.experiments.scoring.statistics import Interval
from bearsword.experiments.scoring.verdicts import Key, Sample, judge, key_of, label
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array

_TEXT = {*NAMES, "kind", "status", "error", "reference", "schedule", LEARNED}
_FLAGS = {"best", "learnable"}
_ADDED_SINCE_RELEASE = {"mean_reward_resolution": 0.0, "score_resolution": 0.0}


@dataclass(frozen=True)
class Entrant:
    """One learner with one agent, in one scenario. Only its finished runs are measured."""

    key: Key
    name: str
    summary: Row
    runs: list[Row]
    curve: list[Row]
    arms: list[Row]
    users: list[Row] = field(default_factory=list)

    @cached_property
    def finished(self) -> list[Row]:
        return [run for run in self.runs if run["status"] == OK]

    @property
    def unfinished(self) -> list[Row]:
        return [run for run in self.runs if run["status"] != OK]

    @property
    def typical(self) -> Row | None:
        """The run with the median reward, if it says what it learned."""
        runs = sorted((run for run in self.finished if run.get(LEARNED)), key=lambda run: run["mean_reward"])
        return runs[len(runs) // 2] if runs else None

    @cached_property
    def reward(self) -> Interval:
        return self.sample("mean_reward").interval()

    @cached_property
    def score(self) -> Interval:
        return self.sample("score").interval()

    @property
    def scored(self) -> bool:
        return not math.isnan(self.score.mean)

    @property
    def has_running_score(self) -> bool:
        return not np.isnan(column(self.curve, "score_so_far")).all()

    def sample(self, measure: str) -> Sample:
        return Sample({int(run["seed"]): run[measure] for run in self.finished}, self.summary[f"{measure}_resolution"])


@dataclass(frozen=True)
class ScenarioResults:
    name: str
    entrants: list[Entrant]
    """Best first."""
    pairs: list[Row]
    description: About
    references: list[Row]
    landscape: list[Row]

    @property
    def ranked(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if entrant.finished]

    @property
    def plain_arms(self) -> bool:
        return any(isinstance(run.get("means"), str) for entrant in self.entrants for run in entrant.runs)

    @property
    def nothing_to_learn(self) -> bool:
        return any(not row["learnable"] for row in self.references)

    @cached_property
    def recall(self) -> list[list[Row]]:
        """For each agent, its rows of recall.csv."""
        unit = self.description.words.unit
        rows = recall_rows([Entry(one.finished, one.users) for one in self.ranked], unit) if unit else []
        return [list(group) for _, group in groupby(rows, key=lambda row: row["agent"])]

    @property
    def source(self) -> tuple[str, str]:
        """Where its episodes come from. Without a config.yaml that is unknown, and each scenario stands alone."""
        return self.description.task or self.name, self.description.words.source

    def name_of(self, key: Key) -> str:
        return next(entrant.name for entrant in self.entrants if entrant.key == key)

    def entrant(self, key: Key) -> Entrant | None:
        return next((entrant for entrant in self.entrants if entrant.key == key), None)


def column(rows: list[Row], name: str) -> Array:
    return np.array([row[name] for row in rows], np.float64)


def read_folder(folder: Path, setup: SweepSetup) -> list[ScenarioResults]:
    """Ranks and pairs are judged afresh from the runs, so that older results get today's statistics."""
    if not (folder / "summary.csv").is_file():
        raise UserError(
            f"{folder} {'has no summary.csv' if folder.is_dir() else 'is not a folder'}. "
            "Give the folder that a finished `bearsword run` wrote, such as results/default."
        )
    summary = _grouped(folder, "summary", "scenario")
    if not summary:
        raise UserError(f"{folder / 'summary.csv'} has no rows.")
    of_entrants = [_grouped(folder, table, *NAMES) for table in ("runs", "curves", "arms")]
    of_entrants += [_grouped(folder, "users", *NAMES)] if (folder / "users.csv").exists() else []
    of_scenarios = [_grouped(folder, table, "scenario") for table in ("references", "landscape")]
    several_agents = len({row["agent"] for rows in summary.values() for row in rows}) > 1

    def entrant(row: Row) -> Entrant:
        scenario, key = row["scenario"], key_of(row)
        name = label(key, several_agents)
        found = Entrant(key, name, row, *(table[scenario, *key] for table in of_entrants))
        lacks_users = found.users and not math.isclose(column(found.users, "turns").sum(), row["turns"], abs_tol=1e-3)
        if len(found.finished) != row["runs"] or (found.finished and not found.curve) or lacks_users:
            raise UserError(f"The CSV files in {folder} disagree about {name!r} in {scenario!r}. {_REWRITE}")
        return found

    def scenario(name: str, rows: list[Row]) -> ScenarioResults:
        entrants = {one.key: one for one in map(entrant, rows)}
        ranked, pairs = judge([(one.summary, one.sample("mean_reward")) for one in entrants.values()])
        ordered, description = [entrants[key_of(row)] for row in ranked], setup.scenarios.get(name, About())
        return ScenarioResults(name, ordered, pairs, description, *(table[name,] for table in of_scenarios))

    return [scenario(name, rows) for (name,), rows in summary.items()]


_REWRITE = "Move any CSV file that was changed away, and run the sweep's command again. Finished runs are kept."


def _grouped(folder: Path, table: str, *by: str) -> dict[tuple[str, ...], list[Row]]:
    path = folder / f"{table}.csv"
    groups = defaultdict(list)
    try:
        for number, row in enumerate(read_rows(path, _TEXT), start=2):
            if table == "summary":
                row = _ADDED_SINCE_RELEASE | row
            row |= {name: _cell(row, name, number) for name in (USER_COLUMNS if table == "users" else COLUMNS[table])}
            if table == "runs" and row["status"] == OK and not math.isfinite(row["mean_reward"]):
                raise ValueError(f"row {number} is a finished run with no mean_reward")
            if table == "users" and not all(math.isfinite(row[name]) for name in USER_COLUMNS[len(NAMES) :]):
                raise ValueError(f"row {number} lacks a number")
            groups[tuple(row[name] for name in by)].append(row)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. {_REWRITE}") from None
    except KeyError as error:
        raise UserError(f"{path} has no column {error} in a first row parted by commas. {_REWRITE}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not as a sweep writes it (not UTF-8). {_REWRITE}") from None
    except (TypeError, AttributeError):
        raise UserError(f"{path} has a row with more or fewer cells than its first. {_REWRITE}") from None
    except (ValueError, csv.Error) as error:
        raise UserError(f"{path} is not as a sweep writes it ({error}). {_REWRITE}") from None
    return groups


def _cell(row: Row, name: str, number: int) -> Any:
    if name in _FLAGS:
        return str(row[name]).casefold() == "true"
    if name not in _TEXT and isinstance(row[name], str):
        raise ValueError(f"row {number} has {row[name][:40]!r} under {name}, which holds numbers")
    return row[name]
