"""What the numbers say: who leads, what a score of 0.5 costs, and how learners do across scenarios."""

import math
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

import numpy as np

from bearsword.experiments.csv_text import Row
from bearsword.experiments.report.folder import Entrant, Key, ScenarioResults, column

TARGET_SCORE = 0.5


class Budget(NamedTuple):
    turns: float
    calls: float
    """A lower bound: one for each move, read and write."""


def budget_to_target(entrant: Entrant) -> Budget | None:
    """Up to the first turn from which the score so far stays at the target or above. Infinite if it never does."""
    if not entrant.has_running_score:
        return None
    turns, scores = column(entrant.curve, "turn"), column(entrant.curve, "score_so_far")
    point = max(np.flatnonzero(~(scores >= TARGET_SCORE)), default=-1) + 1
    if point == len(turns):
        return Budget(math.inf, math.inf)
    calls_a_turn = 1 + column(entrant.curve, "read_rate") + column(entrant.curve, "write_rate")
    return Budget(turns[point], (calls_a_turn * np.diff(turns, prepend=0))[: point + 1].sum())


class Pair(NamedTuple):
    first: Entrant
    second: Entrant
    row: Row

    @property
    def first_is_clearly_ahead(self) -> bool:
        """Where runs failed, the seeds that two learners share may order them otherwise than their ranks do."""
        return bool(self.row["clear"] and self.row["difference"] > 0)


def pairs_of(scenario: ScenarioResults) -> list[Pair]:
    entrants = {entrant.key: entrant for entrant in scenario.ranked}
    keyed = [((row["agent"], row["bandit"]), (row["other_agent"], row["other_bandit"]), row) for row in scenario.pairs]
    return [Pair(entrants[one], entrants[other], row) for one, other, row in keyed if {one, other} <= entrants.keys()]


def against_leader(scenario: ScenarioResults) -> dict[Key, Pair]:
    return {pair.second.key: pair for pair in pairs_of(scenario) if pair.first.summary["rank"] == 1}


def level_with_leader(scenario: ScenarioResults) -> list[Entrant]:
    """Those whom the first is not shown to beat."""
    beaten = {key for key, pair in against_leader(scenario).items() if pair.first_is_clearly_ahead}
    return [entrant for entrant in scenario.ranked[1:] if entrant.key not in beaten]


class Standing(NamedTuple):
    key: Key
    name: str
    mean_score: float
    """Over the scenarios that have scores. NaN unless the learner has a score in each of them."""


def standings(scenarios: list[ScenarioResults]) -> list[Standing]:
    """Best first: by mean score, and for those who have none, by mean rank."""
    scored_scenarios = sum(any(entrant.scored for entrant in scenario.entrants) for scenario in scenarios)
    appearances = defaultdict(list)
    for scenario in scenarios:
        for entrant in scenario.entrants:
            appearances[entrant.key].append(entrant)

    def standing(entrants: list[Entrant]) -> Standing:
        scores = [entrant.score.mean for entrant in entrants if entrant.scored]
        return Standing(
            entrants[0].key, entrants[0].name, fmean(scores) if len(scores) == scored_scenarios > 0 else math.nan
        )

    def order(one: Standing) -> tuple[float, float]:
        mean_rank = fmean(entrant.summary["rank"] for entrant in appearances[one.key])
        return math.inf if math.isnan(one.mean_score) else -one.mean_score, mean_rank

    return sorted(map(standing, appearances.values()), key=order)
