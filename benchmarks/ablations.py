"""What each part of `default` earns, and how it does on tasks that deny it something.

    python -m benchmarks.ablations [parts] [tasks]

The first needs `bearsword data locomo` and `bearsword data prefeval`.
"""

import sys

import numpy as np

from bearsword.bandits.default.learner import SAFE_TURNS
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.scoring.references import cached_references, find_references, remember_references
from bearsword.experiments.scoring.statistics import interval
from bearsword.scheduling.loop import python_run
from bearsword.tasks.registry import make_scenario
from benchmarks.own_tasks import AtTheEnd, Late, Marked, Mended, Silent
from examples.cafe_task import Cafe

SEEDS, TURNS = range(16), 8000
WITHOUT = ("nothing", "provenance", "codes of words", "any text", "prices", "the safe start")


class Denied:
    """`default`, without one thing."""

    is_informed = True

    def __init__(self, scenario, seed, without):
        host = scenario.host._replace(costs=None) if without == "prices" else scenario.host
        self.learner = LearnerSpec.of("default").build(scenario.shape, seed, scenario.features, host)
        self.without = without
        if without == "any text":
            self.learner.state["salts"] = self.learner.state["buckets"] = 0
        if without == "the safe start":
            self.learner.state["rewarded"] = SAFE_TURNS

    def hear(self, clues):
        clues = clues.copy()
        if self.without == "provenance":
            clues["recalled_count"] = 0
        if self.without in ("codes of words", "any text"):
            clues["has_words"] = clues["word_count"] = 0
        if self.without == "prices":
            clues["surcharge"] = 0
        self.learner.hear(clues)

    def __getattr__(self, name):
        return getattr(self.learner, name)


def rewards(play, learner, seed, turns):
    return np.concatenate([stretch.turns["reward"] for stretch in python_run(play, learner, seed, turns)])


def shown(values):
    mean, low, high = (float(np.ravel(end)[0]) for end in interval(np.array(values)[:, None], np.zeros(1)))
    return f"{mean:.2f} ± {(high - low) / 2:.2f}"


def parts():
    names = ("conversation", "dear-summaries", "locomo", "prefeval")
    scenarios = [make_scenario(name, half="report") for name in names]
    print(f"| Without | {' | '.join(names)} |")
    for without in WITHOUT:
        cells = []
        for scenario in scenarios:
            turns = scenario.run_length(TURNS)
            if (references := cached_references(scenario, turns)) is None:
                remember_references(scenario, turns, references := find_references(scenario, turns))
            play = scenario.play(turns=turns)
            runs = [rewards(play, Denied(scenario, seed, without), seed, turns).mean() for seed in SEEDS]
            cells.append(shown(references.score(np.array(runs))))
        print(f"| {without} | {' | '.join(cells)} |", flush=True)


def tasks():
    shares = []
    for seed in SEEDS:
        scenario = make_scenario(task=Marked)
        play = scenario.play()
        last = rewards(play, Denied(scenario, seed, "nothing"), seed, 3000)[-600:]
        shares.append(last.mean() / (np.mean(play.task.needs[-600:]) * (1 - scenario.op_cost)))
    print(f"Marked words: {shown(shares)} of the best reward, in the last fifth of 3,000 turns")
    rivals = {"flush": {}, "fixed": {}, "periods": {"read": 1, "write": 4}}
    print(f"| Reward a turn, last fifth of {TURNS:,} | default | {' | '.join(rivals)} |")
    for task in (Cafe, Silent, Late, AtTheEnd, Mended):
        scenario, cells = make_scenario(task=task), []
        for kind, keys in ({"default": {}} | rivals).items():
            learners = [
                LearnerSpec.of(kind, **keys).build(scenario.shape, seed, scenario.features, scenario.host)
                for seed in SEEDS
            ]
            cells.append(
                shown(
                    [
                        rewards(scenario.play(), one, seed, TURNS)[-TURNS // 5 :].mean()
                        for seed, one in enumerate(learners)
                    ]
                )
            )
        print(f"| {task.__name__} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("parts", "tasks"):
        {"parts": parts, "tasks": tasks}[name]()
