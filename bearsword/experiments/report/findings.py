"""What the numbers say: who leads, what a score of 0.5 costs, and how learners do across scenarios."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from bearsword.experiments.report.folder import Entrant, ScenarioResults, column
from bearsword.experiments.scoring.statistics import Interval
from bearsword.experiments.scoring.verdicts import (
    AHEAD,
    BEHIND,
    UNCLEAR,
    Key,
    Sample,
    across_scenarios,
    conclusion,
    judge,
    rivals,
)

TARGET_SCORE = 0.5
AGAINST_FIRST = {AHEAD: "clearly behind", BEHIND: "clearly ahead on shared seeds", UNCLEAR: UNCLEAR}
"""The first's verdict, as it reads in the other's row."""


class LearningCost(NamedTuple):
    turns: float
    calls: float
    """A lower bound: one for each move, read and write."""


def budget_to_target(entrant: Entrant) -> LearningCost | None:
    """Up to the first turn from which the score so far stays at the target or above. Infinite if it never does."""
    if not entrant.has_running_score:
        return None
    turns, scores = column(entrant.curve, "turn"), column(entrant.curve, "score_so_far")
    point = max(np.flatnonzero(~(scores >= TARGET_SCORE)), default=-1) + 1
    if point == len(turns):
        return LearningCost(math.inf, math.inf)
    calls_a_turn = 1 + column(entrant.curve, "read_rate") + column(entrant.curve, "write_rate")
    return LearningCost(turns[point], (calls_a_turn * np.diff(turns, prepend=0))[: point + 1].sum())


def leading(scenario: ScenarioResults) -> set[Key]:
    """The first, and those whom it is not shown to beat."""
    return {*(entrant.key for entrant in scenario.ranked[:1]), *rivals(scenario.pairs)}


class Baseline(NamedTuple):
    reward: float
    score: float


def reference_rewards(scenario: ScenarioResults) -> dict[str, float]:
    """By name, and the best known as `best`."""
    rewards = {row["reference"]: row["reward"] for row in scenario.references}
    best = [row["reward"] for row in scenario.references if row["best"]]
    return rewards | {"best": best[0]} if best else rewards


def no_memory(scenario: ScenarioResults) -> Baseline | None:
    rewards = reference_rewards(scenario)
    if not {"no-memory", "uniform", "best"} <= rewards.keys():
        return None
    span = math.nan if scenario.nothing_to_learn else rewards["best"] - rewards["uniform"]
    return Baseline(rewards["no-memory"], (rewards["no-memory"] - rewards["uniform"]) / span)


def mean_no_memory(scenarios: Sequence[ScenarioResults]) -> float:
    """Over the same scenarios as the learners' mean scores."""
    baselines = [no_memory(scenario) for scenario in scored(scenarios)]
    return fmean([baseline.score if baseline else math.nan for baseline in baselines] or [math.nan])


def scored(scenarios: Sequence[ScenarioResults]) -> list[ScenarioResults]:
    return [scenario for scenario in scenarios if any(entrant.scored for entrant in scenario.entrants)]


class Standing(NamedTuple):
    key: Key
    name: str
    scores: Sample
    """Each seed's mean over the scenarios that have scores. Empty unless the learner has a score in each of them."""

    @property
    def score(self) -> Interval:
        return self.scores.interval()


def standings(scenarios: list[ScenarioResults]) -> list[Standing]:
    """Best first: by mean score, and for those who have none, by mean rank. Those with no finished run come last."""
    scored_count = len(scored(scenarios))
    appearances = defaultdict(list)
    ranks: dict[Key, list[int]] = defaultdict(list)
    for scenario in scenarios:
        for place, entrant in enumerate(scenario.entrants):
            appearances[entrant.key].append(entrant)
            ranks[entrant.key] += [place] * bool(entrant.finished)

    def standing(entrants: list[Entrant]) -> Standing:
        samples = [entrant.sample("score") for entrant in entrants if entrant.scored]
        overall = across_scenarios(samples) if len(samples) == scored_count > 0 else Sample({}, 0)
        return Standing(entrants[0].key, entrants[0].name, overall)

    def order(one: Standing) -> tuple[float, float]:
        return -one.score.mean if one.scores.by_seed else math.inf, fmean(ranks[one.key] or [math.inf])

    return sorted(map(standing, appearances.values()), key=order)


def overall_conclusion(standings: list[Standing]) -> str:
    _, pairs = judge([({"scenario": "", "agent": one.key[0], "bandit": one.key[1]}, one.scores) for one in standings])
    return conclusion(pairs, {one.key: one.name for one in standings}.__getitem__, "mean score")
