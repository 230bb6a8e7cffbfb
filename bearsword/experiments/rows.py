"""One group's runs, turned into rows of the CSV files."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from bearsword.envs.bernoulli import Means
from bearsword.experiments.columns import MODEL_COLUMNS, NAMES
from bearsword.experiments.csv_text import Row
from bearsword.experiments.plan import Group
from bearsword.experiments.references import References
from bearsword.experiments.run import FAILED, OK, RunResult
from bearsword.experiments.statistics import LEVEL, Interval, holm, paired_p, t_interval
from bearsword.experiments.tally import ARM_SUMS, FINAL_POINTS, POINTS, SUMS
from bearsword.kernels import Array

MAX_ALL_PAIRS = 20  # With more groups than this in a scenario, each is compared with the leader alone.


class GroupRows:
    """Only finished runs are measured, so a failed one is never averaged in."""

    def __init__(self, group: Group, results: list[RunResult], references: References | None) -> None:
        self.group, self.results, self.references = group, results, references
        self.names: Row = dict(zip(NAMES, group.names, strict=True))
        finished = [run for run in results if run.status == OK]
        self.seeds = [run.seed for run in finished]
        self.curves = np.frombuffer(b"".join(run.curve for run in finished), SUMS).reshape(-1, POINTS)
        arm_count = math.prod(group.scenario.shape)
        self.arms = np.frombuffer(b"".join(run.arms for run in finished), ARM_SUMS).reshape(-1, arm_count)
        self.measures = self._measures()
        self.training_turns = group.bandit.spec.saved.training_turns if group.bandit.spec.saved else 0

    def _measures(self) -> dict[str, Array]:
        curves, turns, scenario = self.curves, self.group.turns, self.group.scenario.scenario
        reward, final = _row_sums(curves["reward"]) / turns, curves[:, FINAL_POINTS]
        final_reward = _row_sums(final["reward"]) / final["turns"].sum(axis=1)
        measures = {"mean_reward": reward, "final_reward": final_reward}
        measures |= {name: curves[name].sum(axis=1) for name in ("goals", "reads", "writes")}
        if isinstance(scenario, Means):
            gaps = max(scenario.means) - np.array(scenario.means)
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
            row = common | {"seed": run.seed, "status": run.status, "training_turns": self.training_turns}
            row["error"] = run.error.strip().rpartition("\n")[2]
            yield row | dict(zip(self.measures, measured.get(run.seed, ()), strict=False)) | run.extra

    def summary(self) -> Row:
        row = self.names | {"runs": len(self.seeds), "failed": sum(run.status == FAILED for run in self.results)}
        row |= {"turns": self.group.turns, "training_turns": self.training_turns}
        if self.seeds:
            row |= {name: float(values.mean()) for name, values in self.measures.items()}
            for name in {"mean_reward", "score"} & set(self.measures):
                row |= _interval_cells(name, t_interval(self.measures[name]))
            row["goals_per_operation"] = row["goals"] / (row["reads"] + row["writes"] or math.nan)
        if self.group.agent.model:
            counts = [[run.extra[name] for name in MODEL_COLUMNS] for run in self.results if run.status == OK]
            means = np.array(counts, float).mean(axis=0).tolist() if counts else ()
            row |= dict(zip(MODEL_COLUMNS, means, strict=False))
        return row

    def curve(self) -> Iterator[Row]:
        if not self.seeds:
            return
        lengths = self.curves["turns"][0]
        points = np.flatnonzero(lengths)
        curves, lengths = self.curves[:, points], lengths[points]
        reward = t_interval(curves["reward"] / lengths)
        so_far = curves["reward"].mean(axis=0).cumsum() / lengths.cumsum()
        columns = {"turn": lengths.cumsum(), **dict(zip(("reward", "reward_low", "reward_high"), reward, strict=True))}
        columns |= {f"{name}_rate": curves[f"{name}s"].mean(axis=0) / lengths for name in ("read", "write", "goal")}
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

    def rewards_by_seed(self) -> dict[int, float]:
        return dict(zip(self.seeds, self.measures["mean_reward"].tolist(), strict=True))


def pair_rows(ranked: list[tuple[Row, dict[int, float]]]) -> list[Row]:
    """Differences in mean reward on shared seeds, from one scenario's groups as names and rewards, best first."""
    pairs = combinations(ranked, 2) if len(ranked) <= MAX_ALL_PAIRS else ((ranked[0], other) for other in ranked[1:])
    rows = []
    for (names, rewards), (other_names, others) in pairs:
        differences = np.array([reward - others[seed] for seed, reward in rewards.items() if seed in others])
        if len(differences):
            row = names | {"other_agent": other_names["agent"], "other_bandit": other_names["bandit"]}
            row |= {"seeds": len(differences), "p": paired_p(differences)}
            rows.append(row | _interval_cells("difference", t_interval(differences)))
    corrected = holm([row["p"] for row in rows])
    return [row | {"p_holm": p, "clear": p < LEVEL} for row, p in zip(rows, corrected, strict=True)]


def _interval_cells(name: str, interval: Interval) -> Row:
    return {name: float(interval.mean), f"{name}_low": float(interval.low), f"{name}_high": float(interval.high)}


def _row_sums(values: Array) -> Array:
    """Added strictly in order. `sum` may order them by the array's shape, and a row must not depend on its sweep."""
    return values.cumsum(axis=1)[:, -1]
