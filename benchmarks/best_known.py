"""Is best known best? No schedule that a config can name should score above 1.05.

    python -m benchmarks.best_known [suite] [random] [NAME ...]

The challengers owe nothing to the search for references. They are the schedules of every `arm_set`, and settings drawn
at random, which are then varied at random around those that lead. The winner is scored on seeds that chose nothing.
"""

import math
import sys
from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np

from bearsword.bandits.discovery.rules import RULES
from bearsword.bandits.scheduled import PeriodsSettings, RatesSettings, RuleSettings
from bearsword.bandits.schedules import Schedule, Trigger
from bearsword.bandits.wrapping import LEVELS
from bearsword.experiments.scoring.references import cached_references, find_references, remember_references
from bearsword.experiments.scoring.schedule_bench import Bench
from bearsword.tasks.maze.scenario import MazeScenario
from bearsword.tasks.maze.suite import SUITE
from bearsword.tasks.registry import make_scenario

LIMIT = 1.05
RANDOM_SCENARIOS = 30
CHOOSING_SEEDS, SCORING_SEEDS = 10**6, 2 * 10**6
SETTINGS: dict[str, Any] = {"rates": RatesSettings, "periods": PeriodsSettings, "rule": RuleSettings}


def random_scenario(number: int) -> MazeScenario:
    pick = Random(number).choice
    return make_scenario(
        "large",
        size=pick([9, 11, 13, 15, 17, 21]),
        loops=pick([0, 0, 3, 8]),
        bears=pick([1, 1, 2, 3]),
        context=pick([1, 2, 3, 4, 5, 6, 8, 10, 13, 20, 40, 100]),
        map_note=pick([False, False, True]),
        note_size=pick([7, 9, 13, 127, 127, 127]),
        interrupt=pick([0, 0, 0, 0.03, 0.1]),
        slip=pick([0, 0.1, 0.1, 0.3]),
        distraction=pick([0, 0, 0.1, 0.3]),
        wrong_note=pick([0, 0.1, 0.1, 0.4]),
        summary_loss=pick([0, 0.05, 0.1, 0.2, 0.4]),
        summary_cells=pick([80, 200, 200, 1000]),
        force=pick(["prompt", "prompt", "inject", "branch"]),
        reward=pick(["progress", "progress", "progress", "goal"]),
        op_cost=pick([0, 0.02, 0.05, 0.1, 0.15, 0.3]),
    )


def random_schedule(random: Random) -> Schedule:
    def period(longest: int) -> int:
        return 0 if random.random() < 0.15 else round(math.exp(random.uniform(0, math.log(longest))))

    def rate() -> float:
        return round(min(max(random.uniform(-0.2, 1.2), 0), 1), 2)

    kind = random.choice(["rates", "periods", "periods", "rule", "rule", "rule"])
    write_kind = random.choice(["summary", "append"])
    write = period(64 if write_kind == "summary" else 10)
    keys: dict[str, Any] = {
        "rates": {"read": rate(), "write": rate()},
        "periods": {"read": period(48), "write": write},
        "rule": {
            "revisit": random.choice([0, period(32)]),
            "write": random.choice(["before-forgetting", *[write] * 4]),
        },
    }[kind]
    schedule: Schedule = SETTINGS[kind](
        read_count=random.choice([0, 1, 1, 1, 2, 2, 3]), write_kind=write_kind, **keys
    ).schedule()
    return schedule


def varied(schedule: Schedule, random: Random) -> Schedule:
    """With the same triggers, and so still one that a config can name."""

    def level(trigger: int, old: float) -> float:
        new = old * math.exp(random.gauss(0, 0.35))
        if trigger == Trigger.CHANCE:
            return round(min(new, 1), 2)
        return (
            min(max(round(new), 1), 32)
            if trigger == Trigger.REVISIT
            else round(new if trigger == Trigger.PERIOD else 1)
        )

    return schedule._replace(
        read_level=level(schedule.read_trigger, schedule.read_level),
        write_level=level(schedule.write_trigger, schedule.write_level),
        reads=random.choice([schedule.reads] * 6 + [1, 2, 3]),
    )


def shipped_schedules() -> Iterator[Schedule]:
    yield from (Schedule(*rule) for rule in RULES.tolist())
    for kind, (reads, writes) in LEVELS.items():
        yield from (SETTINGS[kind](read=read, write=write).schedule() for read in reads for write in writes)


def strongest_challenger(scenario: MazeScenario, turns: int, drawn: int) -> Schedule:
    bench, random, used = Bench(scenario, turns, CHOOSING_SEEDS, horizon=4000), Random(0), 0

    def thinned(pool: list[Schedule], *heats: tuple[int, int]) -> list[Schedule]:
        nonlocal used
        for samples, kept in heats:
            fresh, used = range(used, used + samples), used + samples
            pool = sorted(dict.fromkeys(pool), key=lambda one: -bench.rewards(one, fresh).mean())[:kept]
        return pool

    pool = [*shipped_schedules(), *(random_schedule(random) for _ in range(drawn))]
    leaders = thinned(pool, (1, drawn // 4), (3, drawn // 12), (8, 10))
    near = [varied(one, random) for one in leaders for _ in range(drawn // 60)]
    return thinned([*leaders, *thinned(near, (4, 16))], (16, 8), (40, 3), (100, 1))[0]


def challenge(scenario: MazeScenario, turns: int = 20_000, drawn: int = 600, samples: int = 128) -> tuple[Any, ...]:
    """The strongest challenger's score, that score's standard error, and the challenger. No score is NaN."""
    references = cached_references(scenario, turns) or find_references(scenario, turns)
    remember_references(scenario, turns, references)
    challenger = strongest_challenger(scenario, turns, drawn)
    scores = references.score(Bench(scenario, turns, SCORING_SEEDS).rewards(challenger, range(samples)))
    return scores.mean(), scores.std(ddof=1) / math.sqrt(samples), challenger


def main(names: list[str]) -> int:
    drawn = {f"random-{number}": random_scenario(number) for number in range(RANDOM_SCENARIOS)}
    known = {name: make_scenario(name) for name in SUITE} | drawn
    sets = {"suite": list(SUITE), "random": list(drawn)}
    scores = []
    for name in [one for asked in names or sets for one in sets.get(asked, [asked])]:
        score, error, challenger = challenge(known[name])
        scores.append(score)
        print(f"{name:16}{score:6.3f} ± {error:.3f}  {tuple(map(float, challenger))}", flush=True)
    print(f"Highest: {np.nanmax(scores):.3f}. Nothing to learn in {np.isnan(scores).sum()} of {len(scores)}.")
    return int(np.nanmax(scores) > LIMIT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
