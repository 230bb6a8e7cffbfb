"""Runs the sweeps of MiniGrid and TextWorld, and prints their table. Any arguments name the only bandits to run."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from bearsword import run_sweep


def summary(config: str, bandits: list[str]) -> list[dict]:
    with TemporaryDirectory() as folder:
        result = run_sweep(config, folder, progress=True, **({"bandits": bandits} if bandits else {}))
    assert not result.failures
    return result.summary


def table(summaries: list[dict]) -> Iterator[str]:
    cells = defaultdict(list)
    for row in summaries:
        reward, error = 1000 * row["mean_reward"], 1000 * (row["mean_reward_high"] - row["mean_reward"])
        cells[row["bandit"]].append(f"{reward:.1f} ± {error:.1f} ({row['success']:.2f})")
    yield f"| Bandit | {' | '.join(dict.fromkeys(row['scenario'] for row in summaries))} |"
    yield from (f"| {bandit} | {' | '.join(row)} |" for bandit, row in cells.items())


if __name__ == "__main__":
    rows = [row for name in ("minigrid", "coins") for row in summary(f"configs/outside-{name}.yaml", sys.argv[1:])]
    print("\n".join(table(rows)))
