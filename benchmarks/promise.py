"""The frozen learner beside `each-turn` and no memory, from the results of configs/promise.yaml.

python -m benchmarks.promise results/promise [docs/promise.png]
"""

import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from bearsword.experiments.scoring.statistics import interval
from benchmarks.reality import RESOLUTION, shown, shown_difference, table

OURS, RIVALS = "default", ("each-turn", "no-memory")
BLOCK = 40  # Turns. A schedule's costs on neighbouring turns are not independent.
COSTS = {"memory_tokens": 0, "operations": 0, "memory_cost": 2}


def per_hundred(blocks, digits):
    return "{1:+,.{0}f} ({2:+,.{0}f} to {3:+,.{0}f})".format(digits, *interval(100 * blocks.to_numpy()))


def draw(success, blocks, path):
    figure = Figure(figsize=(7.2, 2.3), layout="constrained")
    names, colours = [RIVALS[1], RIVALS[0], OURS], ["#9a9a9a", "#9a9a9a", "#1b6ca8"]
    panels = {
        "Success on questions, ± 95%": None,
        "Tokens of notes a turn": "memory_tokens",
        "Operations a turn": "operations",
    }
    for axes, (title, cost) in zip(figure.subplots(1, 3, sharey=True), panels.items(), strict=True):
        found = [interval(success[name].to_numpy(), RESOLUTION) for name in names]
        means = [blocks.loc[name][cost].mean() for name in names] if cost else [one.mean for one in found]
        bars = axes.barh(names, means, color=colours, xerr=None if cost else [one.high - one.mean for one in found])
        axes.bar_label(bars, fmt="%.0f" if cost == "memory_tokens" else "%.2f", padding=3)
        axes.set_title(title, fontsize=10, loc="left")
        axes.margins(x=0.25)
        axes.set_xticks([])
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=130)


def main(folder, picture=None):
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
    if picture:
        draw(success, blocks, picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
