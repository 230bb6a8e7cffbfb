"""What the numbers say: who leads, what a score of 0.5 costs, and how learners do across scenarios."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from bearsword.experiments.report.folder import Entrant, ScenarioResults, column
from bearsword.experiments.scoring.aggregates import interquartile_mean, source_weights
from bearsword.experiments.scoring.statistics import Interval
from bearsword.experiments.scoring.verdicts import (
    AHEAD,
    BEHIND,
    BLUNT_SCORE,
    UNCLEAR,
    Key,
    Row,
    Sample,
    across_scenarios,
    bluntness,
    clear_first,
    conclusion,
    judge,
)

TARGET_SCORE = 0.5
MEAN = "Mean score"
AGGREGATES: dict[str, Callable[[Sequence[Sample], Sequence[float]], Sample]] = {
    MEAN: across_scenarios,
    "Interquartile mean": interquartile_mean,
}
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


def warning_on_score(scenario: ScenarioResults) -> str:
    baseline = no_memory(scenario)
    return bluntness(baseline.score) if baseline else ""


def warning_on_scores(scenarios: Sequence[ScenarioResults]) -> str:
    blunt = sum(bool(warning_on_score(scenario)) for scenario in scenarios)
    return (
        f"Doing without memory scores over {BLUNT_SCORE} on {blunt} of the {len(scored(scenarios))} scored scenarios. "
        "There, a score near 1 cannot tell a good use of memory from none."
    ) * bool(blunt)


def no_memory_overall(scenarios: Sequence[ScenarioResults]) -> list[float]:
    """Each of `AGGREGATES`, over the same scenarios as the learners'."""
    scores = [baseline.score if baseline else math.nan for baseline in map(no_memory, scored(scenarios))]
    if not scores or np.isnan(scores).any():
        return [math.nan] * len(AGGREGATES)
    samples, weights = [Sample({0: score}, 0) for score in scores], _weights(scenarios)
    return [aggregate(samples, weights).by_seed[0] for aggregate in AGGREGATES.values()]


def _weights(scenarios: Sequence[ScenarioResults]) -> list[float]:
    return source_weights([scenario.source for scenario in scored(scenarios)])


def weighting(scenarios: Sequence[ScenarioResults]) -> str:
    """How the scenarios count, in words."""
    sources = defaultdict(list)
    for scenario in scored(scenarios):
        sources[scenario.source].append(scenario.name)
    if len(sources) in (1, len(scored(scenarios))):
        return "Each scenario counts equally."
    groups = [f"{names[0]} and {len(names) - 1} more" if names[1:] else names[0] for names in sources.values()]
    return f"Scenarios of one generator or data set share one weight, so these count equally: {'; '.join(groups)}."


def scored(scenarios: Sequence[ScenarioResults]) -> list[ScenarioResults]:
    return [scenario for scenario in scenarios if any(entrant.scored for entrant in scenario.entrants)]


class Standing(NamedTuple):
    key: Key
    name: str
    overall: dict[str, Sample]
    """Each of `AGGREGATES`, over the scenarios that have scores. Empty unless the learner has a score in them all."""

    @property
    def scores(self) -> Sample:
        return self.overall[MEAN]

    @property
    def score(self) -> Interval:
        return self.scores.interval()


def standings(scenarios: list[ScenarioResults]) -> list[Standing]:
    """Best first: by mean score, and for those who have none, by mean rank. Those with no finished run come last."""
    weights = _weights(scenarios)
    appearances = defaultdict(list)
    ranks: dict[Key, list[int]] = defaultdict(list)
    for scenario in scenarios:
        for place, entrant in enumerate(scenario.entrants):
            appearances[entrant.key].append(entrant)
            ranks[entrant.key] += [place] * bool(entrant.finished)

    def standing(entrants: list[Entrant]) -> Standing:
        samples = [entrant.sample("score") for entrant in entrants if entrant.scored]
        whole = len(samples) == len(weights) > 0
        overall = {title: of(samples, weights) if whole else Sample({}, 0) for title, of in AGGREGATES.items()}
        return Standing(entrants[0].key, entrants[0].name, overall)

    def order(one: Standing) -> tuple[float, float]:
        return -one.score.mean if one.scores.by_seed else math.inf, fmean(ranks[one.key] or [math.inf])

    return sorted(map(standing, appearances.values()), key=order)


def overall_conclusion(standings: list[Standing], aggregate: str) -> str:
    names = {one.key: one.name for one in standings}
    return conclusion(_overall_pairs(standings, aggregate), names.__getitem__, aggregate.lower())


def overall_leads(standings: list[Standing]) -> dict[str, Key | None]:
    return {aggregate: clear_first(_overall_pairs(standings, aggregate)) for aggregate in AGGREGATES}


def _overall_pairs(standings: list[Standing], aggregate: str) -> list[Row]:
    groups = [
        ({"scenario": "", "agent": one.key[0], "bandit": one.key[1]}, one.overall[aggregate]) for one in standings
    ]
    return judge(groups)[1]
