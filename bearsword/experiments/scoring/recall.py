"""Recall against tokens and write calls, with intervals over users. docs/statistics.md gives the method."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bearsword.experiments.scoring.aggregates import pseudo_values
from bearsword.experiments.scoring.statistics import Interval, interval
from bearsword.experiments.scoring.verdicts import Row, interval_cells
from bearsword.support.kernels import Array

BASELINE = "each-turn"
TOTALS = ("turns", "questions", "evidence_found", "memory_tokens", "write_calls")
Measure = tuple[str, str]
"""One total over another."""
MEASURES: dict[str, Measure] = {
    "recall": ("evidence_found", "questions"),
    "tokens": ("memory_tokens", "turns"),
    "write_calls": ("write_calls", "turns"),
}

Units = Mapping[int, Row]


class Entry(NamedTuple):
    runs: list[Row]
    """Its finished runs."""
    users: list[Row]
    """Its rows of users.csv."""


def recall_rows(entries: Sequence[Entry], unit: str) -> list[Row]:
    """One scenario's rows of recall.csv. Entries are compared only with those of the same agent.

    `unit` is what a row of users.csv stands for. Where an entry has fewer than two such rows, the seed is the unit.
    """
    entries = [entry for entry in entries if any(run["questions"] for run in entry.runs)]
    agents = dict.fromkeys(entry.runs[0]["agent"] for entry in entries)
    return [row for agent in agents for row in _of_agent([e for e in entries if e.runs[0]["agent"] == agent], unit)]


def _of_agent(entries: list[Entry], unit: str) -> list[Row]:
    if all(len(entry.users) > 1 for entry in entries):
        units = [{int(row["user"]): row for row in entry.users} for entry in entries]
    else:
        unit, units = "seed", [{int(run["seed"]): _totals(run) for run in entry.runs} for entry in entries]
    rows = [{name: entry.runs[0][name] for name in ("scenario", "agent", "bandit", "kind")} for entry in entries]
    baseline = _baseline(rows)
    for row, own in zip(rows, units, strict=True):
        row |= {"unit": unit, "units": len(own), "baseline": None if baseline is None else rows[baseline]["bandit"]}
        for name, measure in MEASURES.items():
            row |= interval_cells(name, estimate(measure, own))
            relative = Interval(*[math.nan] * 3) if baseline is None else estimate(measure, own, units[baseline])
            row |= interval_cells(f"relative_{name}", relative)
    points = np.array([(-row["recall"], row["tokens"], row["write_calls"]) for row in rows]).round(9)
    for row, point in zip(rows, points, strict=True):
        row["frontier"] = not ((points <= point).all(axis=1) & (points < point).any(axis=1)).any()
    return sorted(rows, key=lambda row: (row["tokens"], row["write_calls"], row["bandit"]))


def _totals(run: Row) -> Row:
    """Without users, each write is one call, and runs.csv may have no column of calls."""
    calls = run.get("write_calls", math.nan)
    found = run["questions"] and run["evidence"] * run["questions"]
    return run | {"evidence_found": found, "write_calls": run["writes"] if math.isnan(calls) else calls}


def _baseline(rows: list[Row]) -> int | None:
    """The entry that is called `each-turn`, or else the only one of that kind."""
    of_kind = [place for place, row in enumerate(rows) if row["kind"] == BASELINE]
    named = [place for place in of_kind if rows[place]["bandit"] == BASELINE] or of_kind
    return named[0] if len(named) == 1 else None


def estimate(measure: Measure, units: Units, baseline: Units | None = None) -> Interval:
    """With the jackknife's 95% interval. Against a baseline it is a ratio, and a unit is left out of both at once."""
    shared = [unit for unit in units if baseline is None or unit in baseline]
    with np.errstate(divide="ignore", invalid="ignore"):
        values = _leaving_out(measure, units, shared)
        if baseline is not None:
            values /= _leaving_out(measure, baseline, shared)
    if not np.isfinite(values).all():
        return Interval(values[0] if np.isfinite(values[0]) else math.nan, math.nan, math.nan)
    return interval(pseudo_values(values[0], values[1:]))._replace(mean=values[0])


def _leaving_out(measure: Measure, units: Units, shared: list[int]) -> Array:
    """The measure over all these units, and then without each."""
    above, below = (np.array([0.0, *(units[unit][name] for unit in shared)]) for name in measure)
    values: Array = (above.sum() - above) / (below.sum() - below)
    return values
