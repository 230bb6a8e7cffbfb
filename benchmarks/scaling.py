"""Ten times the job should take at most ten times as long, and no more memory for more turns."""

from collections.abc import Iterator
from functools import partial

from benchmarks.timing import medians, peak_megabytes, seconds, sweep

USUAL = {"seeds": 32, "turns": 20_000, "scenarios": "large"}


def measure() -> Iterator[str]:
    for name, change in (
        ("seeds", {"seeds": 320}),
        ("turns", {"turns": 200_000}),
        ("maze cells", {"scenarios": {"base": "large", "size": 47}}),
    ):
        usual, larger = medians(*(partial(seconds, sweep, **keys) for keys in (USUAL, USUAL | change)), rounds=2)
        yield f"ten times the {name}: {larger / usual:.1f} times as long"
    for seeds, turns, turns_csv in ((2, 20_000, False), (2, 20_000_000, False), (2, 10**5, True), (2, 10**6, True)):
        detail = ", with turns.csv" * turns_csv
        peak = peak_megabytes(seeds=seeds, turns=turns, turns_csv=turns_csv, scenarios="large", bandits="ucb1")
        yield f"peak memory at {turns:,} turns a run{detail}: {peak:.0f} MB"
