"""Runs configs/outside-environments.yaml, and prints its table. Arguments, if any, name the only bandits to run."""

import sys
from collections import defaultdict
from tempfile import TemporaryDirectory

from bearsword import run_sweep
from examples import coin_collector, minigrid_memory


def policy(prompt: str) -> str:
    """In a sweep each agent plays every scenario."""
    return (coin_collector if "Find the coin" in prompt else minigrid_memory).policy(prompt)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        only = {"bandits": sys.argv[1:]} if sys.argv[1:] else {}
        result = run_sweep("configs/outside-environments.yaml", folder, progress=True, **only)
    assert not result.failures
    rows = defaultdict(list)
    for row in result.summary:
        reward, error = 1000 * row["mean_reward"], 1000 * (row["mean_reward_high"] - row["mean_reward"])
        success = f" ({row['success']:.2f})" * ("Memory" in row["scenario"])
        rows[row["bandit"]].append(f"{reward:.1f} ± {error:.1f}{success}")
    print("| Bandit |", " | ".join(dict.fromkeys(row["scenario"] for row in result.summary)), "|")
    for bandit, cells in rows.items():
        print(f"| {bandit} |", " | ".join(cells), "|")
    coins = [row["success"] for row in result.summary if "coins" in row["scenario"]]
    print(f"Success on the coin collector: {min(coins):.2f} to {max(coins):.2f}")
