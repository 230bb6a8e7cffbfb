"""Reading a results folder's CSV files into scenarios and their learners."""

import csv
import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bearsword.errors import UserError
from bearsword.experiments.columns import COLUMNS, NAMES
from bearsword.experiments.csv_text import Row, read_rows
from bearsword.experiments.run import OK
from bearsword.experiments.statistics import Interval, bootstrap_interval
from bearsword.kernels import Array

_TEXT = {*NAMES, "other_agent", "other_bandit", "kind", "status", "error", "reference", "schedule"}
_FLAGS = {"clear", "best", "learnable"}

Key = tuple[str, str]
"""An agent's name and a bandit's."""


@dataclass(frozen=True)
class Entrant:
    """One learner with one agent, in one scenario. Only its finished runs are measured."""

    key: Key
    name: str
    summary: Row
    runs: list[Row]
    curve: list[Row]
    arms: list[Row]

    @cached_property
    def finished(self) -> list[Row]:
        return [run for run in self.runs if run["status"] == OK]

    @property
    def unfinished(self) -> list[Row]:
        return [run for run in self.runs if run["status"] != OK]

    @cached_property
    def reward(self) -> Interval:
        return self._over_seeds("mean_reward")

    @cached_property
    def score(self) -> Interval:
        return self._over_seeds("score")

    @property
    def scored(self) -> bool:
        return not math.isnan(self.score.mean)

    @property
    def has_running_score(self) -> bool:
        return not np.isnan(column(self.curve, "score_so_far")).all()

    def _over_seeds(self, name: str) -> Interval:
        return bootstrap_interval(column(self.finished, name)) if self.finished else Interval(*[math.nan] * 3)


@dataclass(frozen=True)
class ScenarioResults:
    name: str
    entrants: list[Entrant]
    """Best first."""
    pairs: list[Row]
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

    def entrant(self, key: Key) -> Entrant | None:
        return next((entrant for entrant in self.entrants if entrant.key == key), None)


def column(rows: list[Row], name: str) -> Array:
    return np.array([row[name] for row in rows], np.float64)


def read_folder(folder: Path) -> list[ScenarioResults]:
    if not (folder / "summary.csv").is_file():
        raise UserError(
            f"{folder} {'has no summary.csv' if folder.is_dir() else 'is not a folder'}. "
            "Give the folder that a finished `bearsword run` wrote, such as results/default."
        )
    summary = _grouped(folder, "summary", "scenario")
    if not summary:
        raise UserError(f"{folder / 'summary.csv'} has no rows.")
    of_entrants = [_grouped(folder, table, *NAMES) for table in ("runs", "curves", "arms")]
    of_scenarios = [_grouped(folder, table, "scenario") for table in ("pairs", "references", "landscape")]
    several_agents = len({row["agent"] for rows in summary.values() for row in rows}) > 1

    def entrant(row: Row) -> Entrant:
        names = scenario, agent, bandit = row["scenario"], row["agent"], row["bandit"]
        name = f"{bandit} [{agent}]" if several_agents else bandit
        found = Entrant((agent, bandit), name, row, *(table[names] for table in of_entrants))
        if len(found.finished) != row["runs"] or (found.finished and not found.curve):
            raise UserError(f"The CSV files in {folder} disagree about {name!r} in {scenario!r}. {_REWRITE}")
        return found

    return [
        ScenarioResults(
            key[0],
            [entrant(row) for row in sorted(rows, key=lambda row: row["rank"])],
            *(table[key] for table in of_scenarios),
        )
        for key, rows in summary.items()
    ]


_REWRITE = "Run the sweep's command again to rewrite them; finished runs are kept."


def _grouped(folder: Path, table: str, *by: str) -> dict[tuple[str, ...], list[Row]]:
    path = folder / f"{table}.csv"
    groups = defaultdict(list)
    try:
        for row in read_rows(path, _TEXT):
            row |= {name: _cell(row, name) for name in COLUMNS[table]}
            groups[tuple(row[name] for name in by)].append(row)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. {_REWRITE}") from None
    except KeyError as error:
        raise UserError(f"{path} has no column {error}. {_REWRITE}") from None
    except (ValueError, TypeError, AttributeError, csv.Error) as error:
        raise UserError(f"{path} is not as a sweep writes it ({error}). {_REWRITE}") from None
    return groups


def _cell(row: Row, name: str) -> Any:
    if name in _FLAGS:
        return str(row[name]).casefold() == "true"
    return row[name] if name in _TEXT else float(row[name])
