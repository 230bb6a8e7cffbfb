"""Makes the table from which `default` starts where reads stay in the context.

    python -m benchmarks.experience

Each row is one generated maze scenario: what a learner can see of it, and each plan's reward before prices, its
operations and its rewards' variation, by the turn. No named scenario is among them, and no sweep can ask for these
seeds.
"""

import csv
import math
from random import Random

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE, Write
from bearsword.bandits.default import plans
from bearsword.bandits.features import COUNT_CAP
from bearsword.bandits.spec import LearnerSpec
from bearsword.scheduling.loop import run
from bearsword.tasks.registry import make_scenario

SCENARIOS, TURNS, FIRST_SEED = 750, 12_000, 10**7
MEASURES = ("reward", "operations", "variation")
PRICES = (0.01, 0.02, 0.05, 0.1, 0.15, 0.3)


def generated(seed: int):
    random = Random(seed)
    pick = random.choice
    keys = dict(  # noqa: C408
        size=pick([9, 11, 13, 15, 17, 21]),
        loops=pick([0, 0, 3, 8]),
        bears=pick([1, 1, 2, 3]),
        context=round(math.exp(random.uniform(0.2, math.log(28)))) if random.random() < 0.85 else pick([40, 100, 1000]),
        map_note=pick([False, False, False, True]),
        note_size=pick([7, 9, 13, 127, 127, 127, 127]),
        interrupt=pick([0, 0, 0, 0.03, 0.1]),
        slip=pick([0, 0.1, 0.1, 0.3, 0.5]),
        distraction=pick([0, 0, 0, 0.1, 0.3]),
        wrong_note=pick([0, 0.1, 0.1, 0.4]),
        summary_loss=pick([0, 0.1, 0.2, 0.2, 0.4]),
        summary_cells=pick([80, 200, 200, 1000]),
        force=pick(["prompt", "prompt", "inject", "branch"]),
        reward=pick(["progress", "progress", "progress", "goal"]),
    )
    if seed % 5 == 0:
        keys |= {"visits": pick([2, 3, 6, 12, 30]), "keep_notes": True}
    return make_scenario("large", op_cost=0, **keys)


def followed(scenario, play, plan, seed: int, turns: int, detailed=False):
    follower = LearnerSpec.of("rule").wrapped(ARM_SHAPE, seed, scenario.features)
    follower.parts[0].state["schedule"][0] = plan.schedule
    (stretch,) = run(play, follower, seed, turns, detailed=detailed)
    return stretch


def new_notes(scenario, play, seed: int) -> float:
    """The share of appends that start a note, as `experience.watch_notes` counts them."""
    turns, seen = followed(scenario, play, plans.LASTING_READS[2], seed, TURNS // 4, detailed=True)
    notes = seen[:, scenario.features.index("notes")]
    counts = (
        (turns["arm"] % 3 == Write.APPEND) & ~turns["ended"] & (scenario.map_note / COUNT_CAP < notes) & (notes < 1)
    )
    return round(float((np.diff(notes)[counts[:-1]] > 0).sum() / max(counts[:-1].sum(), 1)), 2)


def row(seed: int) -> list[float]:
    scenario, measures = generated(seed), []
    play = scenario.play()
    for plan in plans.LASTING_READS:
        turns = followed(scenario, play, plan, seed, TURNS).turns
        rewards = turns["reward"]
        measures.append((rewards.mean(), (turns["reads"] + turns["writes"]).mean(), abs(np.diff(rewards)).mean()))
    seen = [min(scenario.context, COUNT_CAP), int(scenario.map_note), int(scenario.keep_notes)]
    seen += [new_notes(scenario, play, seed), PRICES[seed % len(PRICES)]]
    return [*seen, *(round(float(value), 3) for value in np.ravel(measures, "F"))]


if __name__ == "__main__":
    numbers = range(len(plans.LASTING_READS))
    with open(plans.__file__.replace("plans.py", "experience.csv"), "w", newline="") as file:  # noqa: PTH123
        table = csv.writer(file, lineterminator="\n")
        table.writerow(
            [
                "context",
                "given_notes",
                "kept_notes",
                "new_notes",
                "price",
                *(f"{what}_{n}" for what in MEASURES for n in numbers),
            ]
        )
        table.writerows(map(row, range(FIRST_SEED, FIRST_SEED + SCENARIOS)))
