"""Turns a second of whole sweeps: maze, agent, learner, store and CSV files."""

from collections.abc import Iterator

from benchmarks.environments import minigrid_steps
from benchmarks.learners import river
from benchmarks.timing import beside, in_series, sweep_rate

OWN_LEARNER = "examples.explore_first:ExploreFirst"


def measure() -> Iterator[str]:
    peers = ("a MiniGrid step and a river decision", in_series(minigrid_steps(), river("ucb1")))
    yield beside("classic, ucb1", sweep_rate(64, 20_000), *peers, 150)
    yield beside("15x15, ucb1", sweep_rate(64, 20_000, scenarios="large"), *peers, 60)
    yield beside("41x41, ucb1", sweep_rate(16, 20_000, scenarios={"base": "large", "size": 41, "loops": 30}), *peers)
    for kind in ("ucb1", "default"):
        short, long = sweep_rate(2000, 119, bandits=kind), sweep_rate(32, 20_000, bandits=kind)
        yield beside(f"classic, {kind}, 2,000 runs of 119 turns", short, "long runs", long)
    for name in ("classic", "large"):
        ours, ucb1 = (sweep_rate(32, 20_000, scenarios=name, bandits=kind) for kind in ("default", "ucb1"))
        yield beside(f"{name}, default", ours, "ucb1", ucb1, 0.5)
    yield beside("classic, with turns.csv", sweep_rate(32, 20_000, turns_csv=True), "without", sweep_rate(32, 20_000))
    yield beside("classic, a user's learner", sweep_rate(8, 20_000, bandits=OWN_LEARNER), *peers, 25)


def workers() -> Iterator[str]:
    for name, seeds, bandit in (("compiled", 256, "ucb1"), ("a user's learner", 160, OWN_LEARNER)):
        two, one = (sweep_rate(seeds, 20_000, bandits=bandit, workers=count) for count in (2, 1))
        yield beside(f"two workers, {name}", two, "one", one, 1.8, rounds=2)
