"""One group's runs, turned into rows of the CSV files, and finished runs' rows read back."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bearsword.experiments.config.plan import NAMES, Group
from bearsword.experiments.results.columns import MODEL_COLUMNS, task_columns
from bearsword.experiments.results.csv_text import Row, read_rows
from bearsword.experiments.results.run_result import FAILED, OK, RunResult
from bearsword.experiments.scoring.references import References
from bearsword.experiments.scoring.statistics import interval
from bearsword.experiments.scoring.tally import ARM_SUMS, FINAL_POINTS, POINTS, SUMS
from bearsword.experiments.scoring.verdicts import Sample, interval_cells
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array


def saved_rows(folder: Path) -> dict[tuple[Any, ...], Row]:
    """The finished runs in a folder's runs.csv, by their names and seed."""
    if not (folder / "runs.csv").is_file():
        return {}
    try:
        rows = read_rows(folder / "runs.csv", [*NAMES, "kind", "status", "error"])
    except (UnicodeDecodeError, TypeError, AttributeError):
        raise UserError(f"{folder / 'runs.csv'} is not as a sweep writes it. Move it away to do without it.") from None
    return {key_of(row): row for row in rows if row.get("status") == OK}


def key_of(row: Row) -> tuple[Any, ...]:
    return tuple(row.get(column) for column in (*NAMES, "seed"))


def reward_span(group: Group) -> float:
    """From the worst turn's reward to the best's, or 0 if unknown. Over a run's turns, it is its resolution."""
    lowest, highest = group.scenario.scenario.reward_range() or (0.0, 0.0)
    return highest - lowest


class GroupRows:
    """Only finished runs are measured, so a failed one is never averaged in."""

    def __init__(self, group: Group, results: list[RunResult], references: References | None) -> None:
        self.group, self.results, self.references = group, results, references
        self.names: Row = dict(zip(NAMES, group.names, strict=True))
        finished = [run for run in results if run.status == OK]
        self.seeds = [run.seed for run in finished]
        self.curves = np.frombuffer(b"".join(run.curve for run in finished), SUMS).reshape(-1, POINTS)
        arm_count = math.prod(group.scenario.scenario.shape)
        self.arms = np.frombuffer(b"".join(run.arms for run in finished), ARM_SUMS).reshape(-1, arm_count)
        self.measures = self._measures()
        self._reward_span = reward_span(group) or self._seen_span()
        self.training_turns = group.bandit.spec.saved.training_turns if group.bandit.spec.saved else 0

    def _seen_span(self) -> float:
        played = self.curves[self.curves["turns"] > 0]
        means = played["reward"] / played["turns"]
        return float(means.max(initial=0) - means.min(initial=0))

    def _measures(self) -> dict[str, Array]:
        curves, turns, scenario = self.curves, self.group.turns, self.group.scenario.scenario
        reward, final = _row_sums(curves["reward"]) / turns, curves[:, FINAL_POINTS]
        final_reward = _row_sums(final["reward"]) / final["turns"].sum(axis=1)
        measures = {"mean_reward": reward, "final_reward": final_reward}
        measures |= {name: curves[name].sum(axis=1) for name in ("goals", "reads", "writes")}
        if not scenario.has_goals:
            measures["goals"] = reward * math.nan
        extras = [run.extra for run in self.results if run.status == OK]
        measures |= {name: np.array([one[name] for one in extras], float) for name in task_columns("runs", [scenario])}
        if means := scenario.arm_means():
            gaps = _gaps(means)
            measures["regret"] = _row_sums(self.arms["turns"] * gaps)
            measures["score"] = 1 - measures["regret"] / (turns * gaps.mean() or math.nan)
        elif self.references is not None:
            measures["regret"] = (self.references.best.reward - reward) * turns
            measures["score"] = self.references.score(reward)
            measures["final_score"] = self.references.final_score(final_reward)
        return measures

    def runs(self, settings: Row) -> Iterator[Row]:
        measured = dict(
            zip(self.seeds, zip(*(one.tolist() for one in self.measures.values()), strict=True), strict=True)
        )
        common = settings | self.names | {"kind": self.group.bandit.spec.kind, "turns": self.group.turns}
        for run in self.results:
            row = dict(common, seed=run.seed, status=run.status, training_turns=self.training_turns, error=run.cause)
            row.update(zip(self.measures, measured.get(run.seed, ()), strict=False), **run.extra)
            yield row

    def summary(self) -> Row:
        row = self.names | {"runs": len(self.seeds), "failed": sum(run.status == FAILED for run in self.results)}
        row |= {"turns": self.group.turns, "training_turns": self.training_turns}
        if self.seeds:
            row |= {name: float(values.mean()) for name, values in self.measures.items()}
            for name in {"mean_reward", "score"} & set(self.measures):
                sample = self.sample(name)
                row |= interval_cells(name, sample.interval()) | {f"{name}_resolution": sample.resolution}
            row["goals_per_operation"] = row["goals"] / (row["reads"] + row["writes"] or math.nan)
        if self.group.agent.model:
            counts = [[run.extra.get(name) for name in MODEL_COLUMNS] for run in self.results if run.status == OK]
            means = np.array(counts, float).mean(axis=0).tolist() if counts else ()
            row |= dict(zip(MODEL_COLUMNS, means, strict=False))
        return row

    def curve(self) -> Iterator[Row]:
        if not self.seeds:
            return
        lengths = self.curves["turns"][0]
        points = np.flatnonzero(lengths)
        curves, lengths = self.curves[:, points], lengths[points]
        reward = interval(curves["reward"] / lengths, self._reward_span / lengths)
        so_far = curves["reward"].mean(axis=0).cumsum() / lengths.cumsum()
        columns = {"turn": lengths.cumsum(), **dict(zip(("reward", "reward_low", "reward_high"), reward, strict=True))}
        columns |= {f"{name}_rate": curves[f"{name}s"].mean(axis=0) / lengths for name in ("read", "write", "goal")}
        if not self.group.scenario.scenario.has_goals:
            columns["goal_rate"] *= math.nan
        if self.references is not None:
            columns["score_so_far"] = np.array(list(map(self.references.score_so_far, so_far, points.tolist())))
        for values in zip(*(column.tolist() for column in columns.values()), strict=True):
            yield self.names | dict(zip(columns, values, strict=True))

    def arm_shares(self) -> Iterator[Row]:
        turns, rewards = self.arms["turns"].sum(axis=0).tolist(), self.arms["reward"].sum(axis=0).tolist()
        for arm, count in enumerate(turns if self.seeds else []):
            yield self.names | {
                "arm": arm,
                "share": count / sum(turns),
                "mean_reward": rewards[arm] / (count or math.nan),
            }

    def sample(self, measure: str = "mean_reward") -> Sample:
        """Of `mean_reward` or `score`."""
        span = self._score_span() if measure == "score" else self._reward_span
        return Sample(dict(zip(self.seeds, self.measures[measure].tolist(), strict=True)), span / self.group.turns)

    def _score_span(self) -> float:
        """From the score of the worst turn to that of the best."""
        if self.references is not None:
            return float(self.references.score(self._reward_span) - self.references.score(0.0))
        gaps = _gaps(self.group.scenario.scenario.arm_means() or ())
        return float(gaps.max() / (gaps.mean() or math.nan))


def _gaps(means: tuple[float, ...]) -> Array:
    gaps: Array = max(means) - np.array(means)
    return gaps


def _row_sums(values: Array) -> Array:
    """Added strictly in order. `sum` may order them by the array's shape, and a row must not depend on its sweep."""
    return values.cumsum(axis=1)[:, -1]
