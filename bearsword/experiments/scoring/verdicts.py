"""Ranks, paired comparisons and what they let us say. The CSV files, the terminal and the report all take them here."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from bearsword.experiments.config.plan import NAMES
from bearsword.experiments.scoring import statistics
from bearsword.experiments.scoring.statistics import Interval

AHEAD, BEHIND, UNCLEAR = "ahead", "behind", "can't tell"
MAX_ALL_PAIRS = 20  # With more entries than this in a scenario, only the pairs with the first are listed.
BLUNT_SCORE = 0.9  # Where no memory scores more, a high score shows nothing.
_RIVALS_NAMED = 3

Row = dict[str, Any]
Key = tuple[str, str]
"""An agent's name and a bandit's."""


class Sample(NamedTuple):
    """One measure of a group's finished runs."""

    by_seed: Mapping[int, float]
    resolution: float

    def interval(self) -> Interval:
        return statistics.interval(np.array(list(self.by_seed.values())), self.resolution)


def key_of(row: Row, prefix: str = "") -> Key:
    return row[f"{prefix}agent"], row[f"{prefix}bandit"]


def label(key: Key, several_agents: bool) -> str:
    return f"{key[1]} [{key[0]}]" if several_agents else key[1]


def interval_cells(name: str, interval: Interval) -> Row:
    return {name: float(interval.mean), f"{name}_low": float(interval.low), f"{name}_high": float(interval.high)}


def judge(groups: Sequence[tuple[Row, Sample]]) -> tuple[list[Row], list[Row]]:
    """From one scenario's summary rows and rewards: those rows with their ranks, best first, and its rows of pairs.

    A group with no finished run comes last, has no rank, and is in no pair.
    """
    ranked = sorted((group for group in groups if group[1].by_seed), key=lambda group: -group[1].interval().mean)
    summary = [row | {"rank": rank} for rank, (row, _) in enumerate(ranked, start=1)]
    summary += [row | {"rank": None} for row, rewards in groups if not rewards.by_seed]
    listed = combinations(ranked, 2) if len(ranked) <= MAX_ALL_PAIRS else ((ranked[0], other) for other in ranked[1:])
    pairs = [
        {name: row[name] for name in NAMES}
        | {"other_agent": other_row["agent"], "other_bandit": other_row["bandit"]}
        | _compare(rewards, others, len(ranked))
        for (row, rewards), (other_row, others) in listed
    ]
    corrected = statistics.holm([pair["p"] for pair in pairs], statistics.pair_count(len(ranked)))
    for pair, p in zip(pairs, corrected, strict=True):
        pair |= {"p_holm": p, "clear": p < statistics.LEVEL, "verdict": UNCLEAR}
        if pair["clear"]:
            pair |= {"verdict": AHEAD if pair["difference"] > 0 else BEHIND, "seeds_needed": None}
        elif pair["seeds_needed"]:
            pair["seeds_needed"] = max(pair["seeds_needed"], pair["seeds"] + 1)
    return summary, pairs


def _compare(one: Sample, other: Sample, entries: int) -> Row:
    differences = np.array(
        [value - other.by_seed[seed] for seed, value in one.by_seed.items() if seed in other.by_seed]
    )
    seeds, resolution = len(differences), max(one.resolution, other.resolution)
    row = interval_cells("difference", statistics.interval(differences, resolution))
    row |= {"seeds": seeds, "p": float(statistics.p_value(differences, resolution))}
    if seeds < 2:
        return row | {"detectable": math.nan, "seeds_needed": None}
    deviation = float(differences.std(ddof=1))
    return row | {
        "detectable": statistics.detectable_difference(deviation, seeds, entries, resolution),
        "seeds_needed": statistics.seeds_needed(row["difference"], deviation, entries, resolution),
    }


def against_first(pairs: Sequence[Row]) -> dict[Key, Row]:
    """Of one scenario's pairs, those of its first, by the other entry."""
    return {key_of(pair, "other_"): pair for pair in pairs if key_of(pair) == key_of(pairs[0])}


def rivals(pairs: Sequence[Row]) -> dict[Key, Row]:
    """Those whom the first is not shown to beat."""
    return {key: pair for key, pair in against_first(pairs).items() if pair["verdict"] != AHEAD}


def clear_first(pairs: Sequence[Row]) -> Key | None:
    """The entry that is clearly ahead of every other, if there is one. Only its figure is ever bold."""
    return key_of(pairs[0]) if pairs and not rivals(pairs) else None


def bluntness(no_memory_score: float) -> str:
    """A warning, where doing without memory scores about as much as the best schedule."""
    if not no_memory_score > BLUNT_SCORE:
        return ""
    return (
        f"Doing without memory scores {no_memory_score:.2f} here, "
        "so a score near 1 cannot tell a good use of memory from none."
    )


def conclusion(pairs: Sequence[Row], name: Callable[[Key], str], unit: str = "reward a turn") -> str:
    """What one scenario's pairs say of its first. Nothing, where there is no pair."""
    if not pairs:
        return ""
    first, unbeaten = name(key_of(pairs[0])), rivals(pairs)
    if not unbeaten:
        return f"{first} is clearly first."
    if ahead := [name(key) for key, pair in unbeaten.items() if pair["verdict"] == BEHIND]:
        return f"{first} has the highest mean, but on shared seeds it is clearly behind {_list(ahead, ' and ')}."
    nearest, pair = next(iter(unbeaten.items()))
    advice = _what_it_would_take(pair, name(nearest), unit)
    return f"Can't tell {first} from {_list(list(map(name, unbeaten)), ' or ')}. {advice}"


def _what_it_would_take(pair: Row, other: str, unit: str) -> str:
    if pair["seeds"] < 2:
        return "A test needs two seeds that both finished: run more seeds."
    reach = f"Against {other}, {pair['seeds']:,} seeds detect a gap of {_size(pair['detectable'])} in {unit}."
    if pair["seeds_needed"] is None:
        return f"{reach} The gap seen is too near 0 for more seeds to show it."
    gap = _size(abs(pair["difference"]))
    return f"{reach} If the {gap} seen is real, about {pair['seeds_needed']:,} seeds would show it."


def _size(gap: float) -> str:
    return np.format_float_positional(gap, precision=2, fractional=False, trim="-")


def _list(names: list[str], joint: str) -> str:
    rest = len(names) - _RIVALS_NAMED
    return joint.join(names[:_RIVALS_NAMED] + [f"{rest} more"] * (rest > 0))


def across_scenarios(samples: Iterable[Sample], weights: Sequence[float] | None = None) -> Sample:
    """Each seed's mean over the scenarios, for the seeds that finished in all. Any `weights` add up to 1.

    A seed gives related runs in every scenario, so the seed is the unit, and not the run.
    """
    first, *_ = every = list(samples)
    seeds = [seed for seed in first.by_seed if all(seed in sample.by_seed for sample in every)]
    weighted = list(zip(every, weights or [1 / len(every)] * len(every), strict=True))
    means = {seed: math.fsum(sample.by_seed[seed] * weight for sample, weight in weighted) for seed in seeds}
    return Sample(means, max(sample.resolution * weight for sample, weight in weighted))
