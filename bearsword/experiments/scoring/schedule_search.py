"""The search for the best schedule of each family.

Candidates race: all are tried briefly, and fewer and fewer go on to more samples, on the same episodes. The first race
is over a coarse grid. In each later one, the leaders meet their neighbours.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from bearsword.experiments.scoring.schedule_bench import HORIZON, Bench
from bearsword.experiments.scoring.schedule_space import FAMILIES, Candidate, grid, neighbours
from bearsword.tasks.protocol import Scenario

Heats = tuple[tuple[int, int], ...]
"""The samples that each candidate has had by the end of a heat, and how many go on."""


class Search(NamedTuple):
    opening: Heats
    qualifying: Heats
    refining: Heats
    refinements: int
    final: Heats


_LONG = Search(((1, 170), (2, 70), (5, 28), (12, 10)), ((3, 12),), ((10, 10), (28, 6)), 4, ((50, 4), (100, 1)))
_SHORT = Search(((1, 40), (3, 10)), ((2, 8),), ((6, 6),), 2, ((16, 1),))
_LEADERS = 3  # Their neighbours are tried, and those of each family's best.


def best_of_each_family(scenario: Scenario, turns: int, first_seed: int, effort: int) -> dict[str, Candidate]:
    def usable(candidates: Iterable[Candidate]) -> list[Candidate]:
        return [one for one in candidates if set(one.schedule.needs()) <= set(scenario.features)]

    search = _LONG if scenario.noisy else _SHORT
    track = Track(Bench(scenario, turns, first_seed, effort, min(scenario.sample_turns, HORIZON)))
    leaders = track.race(usable(grid(scenario)), search.opening)
    for _ in range(search.refinements):
        near = usable(other for one in _best(leaders, _LEADERS) for other in neighbours(one))
        leaders = track.race([*leaders, *track.race(near, search.qualifying)], search.refining)
    finalists = track.race(leaders, search.final)
    return {family: one for family in FAMILIES for one in reversed(finalists) if one.kind == family}


class Track:
    """Runs races, and never takes the same sample twice."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._rewards: dict[Candidate, list[float]] = defaultdict(list)

    def race(self, candidates: Iterable[Candidate], heats: Heats) -> list[Candidate]:
        """Those that are left, best first."""
        left = list(dict.fromkeys(candidates))
        for samples, kept in heats:
            left = _best(sorted(left, key=lambda one: -self._total(one, samples)), kept)
        return left

    def _total(self, candidate: Candidate, samples: int) -> float:
        rewards = self._rewards[candidate]
        if missing := range(len(rewards), samples):
            rewards += self._bench.rewards(candidate.schedule, missing).tolist()
        return sum(rewards[:samples])


def _best(ranked: list[Candidate], count: int) -> list[Candidate]:
    """The first `count`, and the first few of each family."""
    of_families = [[one for one in ranked if one.kind == family][: 1 + count // 20] for family in FAMILIES]
    return [one for place, one in enumerate(ranked) if place < count or any(one in few for few in of_families)]
