"""The README's picture, and `default`'s lead over two thresholds, from the results of configs/returning.yaml.

python -m benchmarks.headline results/returning docs/headline.png
"""

import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.recall import against

# The thresholds that were tuned on RealMem's other half, for 0.7, 0.9, 1.0 and 1.2 of each-turn's recall.
THRESHOLDS = [
    f"threshold({keys}, batch=conversation)"
    for keys in (
        "recency=1, score=1",
        "recency=0.5, score=2, depth=7",
        "recency=1.5, score=0.1, depth=30",
        "recency=0.35, score=2.5, depth=15",
    )
]
SERIES = {
    "default (ours, no rewards or labels)": (["default"], "o", "#0072b2"),
    "Score threshold with recency, tuned on labels": (THRESHOLDS, "s-", "#d55e00"),
    "Top 2, 5, 8 or 10 notes": ([f"top-k(depth={k}, batch=conversation)" for k in (2, 5, 8, 10)], "v-", "#888888"),
    "each-turn": (["each-turn"], "X", "black"),
}


def realmem(path):
    return pd.read_csv(path).query("scenario == 'realmem'")


def draw(table, picture):
    figure = Figure((7, 3.4), layout="constrained")
    axes = figure.subplots()
    for label, (names, style, colour) in SERIES.items():
        x, y = table.loc[names, "relative_tokens"], table.loc[names, "relative_recall"]
        errors = table.loc[names, "relative_recall_high"] - y, table.loc[names, "relative_tokens_high"] - x
        axes.errorbar(x, y, *errors, style, color=colour, ecolor=(colour, 0.35), label=label)
    axes.set(xlabel="Tokens of notes, × each-turn", ylabel="Recall, × each-turn", xlim=0, ylim=0)
    axes.set_title("Five returning users of RealMem, with 95% intervals", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(picture, dpi=110)


def main(folder, picture):
    draw(realmem(Path(folder) / "recall.csv").set_index("bandit"), picture)
    users = realmem(Path(folder) / "users.csv").groupby(["bandit", "user"])[["evidence_found", "memory_tokens"]].mean()
    for name in THRESHOLDS[1:3]:
        lead, baseline = (users.loc["default"] - users.loc[name]).to_numpy(), users.loc["each-turn"].to_numpy()
        print(f"default less {name}: recall {against(lead, baseline, 0)}, tokens {against(lead, baseline, 1)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
