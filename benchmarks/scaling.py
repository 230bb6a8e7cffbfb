"""Ten times the job should take at most ten times as long, and no more memory for more turns."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.timing import medians, seconds, sweep

USUAL = {"seeds": 32, "turns": 20_000, "scenarios": "large"}
PEAK = """
import re, bearsword
config = dict(seeds={}, turns={}, turns_csv={}, scenarios="large", bandits="ucb1", scores=False)
bearsword.run_sweep(config, ".", workers=1)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def peak_megabytes(seeds: int, turns: int, turns_csv: bool) -> float:
    with tempfile.TemporaryDirectory() as folder:
        code = PEAK.format(seeds, turns, turns_csv)
        return int(subprocess.check_output([sys.executable, "-c", code], cwd=folder)) / 1000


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
        yield f"peak memory at {turns:,} turns a run{detail}: {peak_megabytes(seeds, turns, turns_csv):.0f} MB"
