"""The simulated assistant against real models, from the tapes of configs/reality.yaml. See docs/calibration.md.

Run it with: python -m benchmarks.reality results/reality results/reality-1.7B
It calls no model and changes no folder. The runs may be unfinished.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from scipy.stats import rankdata

from bearsword import run_sweep
from bearsword.agents.llm.tape_format import read_events, read_header, tapes_in
from bearsword.experiments.fitting.fit import fit
from bearsword.experiments.fitting.wording import in_words
from bearsword.experiments.scoring.statistics import interval

CONFIG = yaml.safe_load((Path(__file__).parents[1] / "configs" / "reality.yaml").read_text())
SCHEDULES = [bandit if isinstance(bandit, str) else bandit["name"] for bandit in CONFIG["bandits"]]
FITTED_ON = [SCHEDULES[place] for place in (0, 2, 5)]  # Chosen before any result was seen.
BASELINE, FULLEST = "no-memory", "each-turn"
RESAMPLES = 10_000
RESOLUTION = 1.0  # The most that a question can score.


class Runs:
    """One model's runs, on the questions that all of them have reached. A question is known by its turn."""

    def __init__(self, folder):
        headers = {path: read_header(path) for path in tapes_in(folder)}
        paths = {header["labels"]["bandit"]: path for path, header in headers.items()}
        if len(paths) < len(headers) or not {BASELINE, FULLEST} <= paths.keys() <= set(SCHEDULES):
            sys.exit(f"{folder} must hold one run for each of some schedules of reality.yaml, with its first and last.")
        self.folder, self.header = folder, headers[paths[BASELINE]]
        self.model = self.header["labels"]["agent"]
        self.bandits = {name: headers[paths[name]]["bandit"] for name in SCHEDULES if name in paths}
        asked = {
            name: {event["turn"]: event for event in read_events(paths[name]) if event.get("question")}
            for name in self.bandits
        }
        self.turns = sorted(set.intersection(*map(set, asked.values())))
        if len(self.turns) < 2:
            sys.exit(f"The runs in {folder} have not reached two questions yet.")
        self.real, self.evidence = (self._column(asked, key) for key in ("success", "evidence"))

    def simulated(self, scenario=None):
        """The simulated assistant's success on the same questions. By default it is flawless."""
        scenario = scenario or self.header["scenario"] | {"task": self.header["task"]}
        bandits = [{"name": name} | bandit for name, bandit in self.bandits.items()]
        keys = {"seeds": [self.header["seed"]], "turns": self.turns[-1], "turns_csv": True, "scores": False}
        keys["versions"] = {}  # A tape's keys are a record, with every default written out.
        rows = defaultdict(dict)
        with TemporaryDirectory() as folder:
            run_sweep(out=folder, scenarios=scenario, bandits=bandits, workers=1, **keys)
            with Path(folder, "turns.csv").open(encoding="utf-8") as file:
                for row in csv.DictReader(file):
                    rows[row["bandit"]][int(row["turn"])] = row
        return self._column(rows, "success")

    def _column(self, rows, key):
        return {name: np.array([float(rows[name][turn][key]) for turn in self.turns]) for name in self.bandits}


def shown(successes):
    return "{:.3f} ({:.3f} to {:.3f})".format(*np.clip(interval(successes, RESOLUTION), 0, 1))


def shown_difference(differences):
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(*interval(differences, RESOLUTION))


def table(*rows):
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print(f"| {' | '.join(row)} |")
    print()


def rank_correlation(simulated, real):
    """Spearman's, between the schedules' means, with a percentile interval from resampling the questions."""
    count = len(real[BASELINE])
    weights = np.vstack([np.ones(count), np.random.default_rng(0).multinomial(count, [1 / count] * count, RESAMPLES)])
    ranks = [rankdata((weights @ np.array(list(side.values())).T).round(9), axis=1) for side in (simulated, real)]
    found = np.array([np.corrcoef(one, other)[0, 1] for one, other in zip(*ranks, strict=True)])
    return found[0], *np.nanquantile(found[1:], [0.025, 0.975])


def compare(runs):
    simulated = runs.simulated()
    print(f"## {runs.model}, {len(runs.turns)} questions\n")
    table(
        ["Schedule", "Simulated", "Real"],
        *([name, shown(simulated[name]), shown(real)] for name, real in runs.real.items()),
    )
    differing = sum(int((abs(simulated[name] - runs.evidence[name]) > 1e-4).sum()) for name in simulated)
    print(f"Prompts whose evidence differs from the simulation's: {differing}")
    if len(simulated) > 2:
        print("Rank correlation: {:.2f} ({:.2f} to {:.2f})".format(*rank_correlation(simulated, runs.real)))
    print("", *in_words(fit(runs.folder)[0]), "", sep="\n")


def hold_out(runs):
    (fitted,) = fit(runs.folder, bandits=FITTED_ON)
    predicted = runs.simulated(fitted.keys)
    print(f"Fitted on {'; '.join(FITTED_ON)}:", *in_words(fitted), "", sep="\n")
    rows = []
    for name in (name for name in runs.real if name not in FITTED_ON):
        real, mean = runs.real[name], predicted[name].mean()
        _, low, high = interval(real, RESOLUTION)
        within = "yes" if low <= mean <= high else "no"
        rows.append([name, f"{mean:.3f}", shown(real), within, shown_difference(real - predicted[name])])
    table(["Held out", "Predicted", "Real", "Within", "Real less predicted"], *rows)


def other_notes(runs):
    """What notes do that hold none of the evidence, on questions where the evidence is the same with and without."""
    pairs = [(FULLEST, SCHEDULES[3], 1), *((name, BASELINE, 0) for name in SCHEDULES[1:])]
    rows = []
    for more, fewer, share in pairs:
        alike = (runs.evidence[more] == share) & (runs.evidence[fewer] == share)
        difference = shown_difference((runs.real[more] - runs.real[fewer])[alike])
        rows.append([more, fewer, "all" if share else "none", str(alike.sum()), difference])
    table(["More notes", "Fewer notes", "Evidence in both", "Questions", "Difference"], *rows)


def gains(models):
    """Each model on all its questions, and on those that every model has reached."""
    common, rows = set.intersection(*(set(runs.turns) for runs in models)), []
    for runs in models:
        for turns in dict.fromkeys([tuple(runs.turns), tuple(sorted(common))]):
            without, full = (runs.real[name][np.isin(runs.turns, turns)] for name in (BASELINE, FULLEST))
            rows.append([runs.model, str(len(turns)), shown(without), shown(full), shown_difference(full - without)])
    print("## The gain from memory\n")
    table(["Model", "Questions", BASELINE, FULLEST, "Paired gain"], *rows)


if __name__ == "__main__":
    models = [Runs(Path(folder)) for folder in sys.argv[1:]] or sys.exit(__doc__)
    for runs in models:
        compare(runs)
        if len(runs.real) == len(SCHEDULES):
            hold_out(runs)
            other_notes(runs)
    gains(models)
