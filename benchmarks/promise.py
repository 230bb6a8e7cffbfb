"""The frozen learner beside `each-turn` and no memory, from the results of configs/promise.yaml.

python -m benchmarks.promise results/promise
"""

import sys
from pathlib import Path

import pandas as pd

from bearsword.experiments.scoring.statistics import interval
from benchmarks.reality import RESOLUTION, shown, shown_difference, table

OURS, RIVALS = "default", ("each-turn", "no-memory")
BLOCK = 50  # Turns. A schedule's costs on neighbouring turns are not independent.
COSTS = {"memory_tokens": 0, "operations": 0, "memory_cost": 2}


def per_hundred(blocks, digits):
    return "{1:+,.{0}f} ({2:+,.{0}f} to {3:+,.{0}f})".format(digits, *interval(100 * blocks.to_numpy()))


def main(folder):
    turns = pd.read_csv(Path(folder) / "turns.csv").assign(operations=lambda rows: rows.reads + rows.writes)
    success = turns[turns.question].pivot(index="turn", columns="bandit", values="success")
    blocks = turns.groupby(["bandit", (turns.turn - 1) // BLOCK])[list(COSTS)].mean()
    print(f"{turns.turn.max():,} turns of {turns.episode.nunique()} conversations, with {len(success)} questions\n")
    rows = [
        [
            name,
            shown(success[name].to_numpy()),
            *(f"{100 * blocks.loc[name][cost].mean():,.{d}f}" for cost, d in COSTS.items()),
        ]
        for name in (OURS, *RIVALS)
    ]
    for name in RIVALS:
        costs = [per_hundred(blocks.loc[OURS][cost] - blocks.loc[name][cost], digits) for cost, digits in COSTS.items()]
        rows.append([f"{OURS} less {name}", shown_difference((success[OURS] - success[name]).to_numpy()), *costs])
    table(["Schedule", "Success", *(f"{cost} in 100 turns" for cost in COSTS)], *rows)
    low = interval((success[OURS] - 0.9 * success[RIVALS[0]]).to_numpy(), RESOLUTION).low
    print(f"At least 90% of {RIVALS[0]}'s success: {'shown' if low > 0 else 'not shown'} at the 95% level")


if __name__ == "__main__":
    main(sys.argv[1])
