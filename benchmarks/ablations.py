"""What each part of `default` earns, and how it does on tasks that deny it something.

    python -m benchmarks.ablations [parts] [inputs] [tasks] [lags] [no-prior]

The first two need `bearsword data locomo` and `bearsword data prefeval`. The last runs only by itself.
"""

import sys
from dataclasses import replace

import numpy as np

from bearsword.bandits.default import experience
from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.scoring.references import cached_references, find_references, remember_references
from bearsword.experiments.scoring.statistics import interval
from bearsword.scheduling.loop import python_run, run
from bearsword.tasks.conversation.suite import SUITE
from bearsword.tasks.maze.suite import SUITE as MAZES
from bearsword.tasks.own.scenario import OwnScenario
from bearsword.tasks.registry import make_scenario
from benchmarks.own_tasks import AtTheEnd, Junction, Late, Marked, Mended, Silent, lagging, rescaled, with_stray
from examples.cafe_task import Cafe

SEEDS, TUNING_SEEDS, TURNS = range(16), range(5000, 5016), 8000
WITHOUT = ("nothing", "provenance", "codes of words", "any text", "prices", "the safe start")
NEVER = 1e12

# The hyperparameters that switch each part off.
PARTS = {
    "The safe start": {"safe_rewards": 0},
    "Its reads on every turn": {"safe_successes": 0},
    "The UCB bonus": {"ucb_width": 0},
    "Its ramp": {"ucb_ramp": 1e-9},
    "A plan's own variance": {"own_deviation": 0},
    "Weighting tasks by similarity": {"least_task_weight": NEVER},
    "Scaling long texts": {"short_text": NEVER},
    "The prior that memory matters": {"prior_gap": 1e-9},
    "Prior variances by group": {"logit_variances": 1, "gap_variances": 0.5},
    "The heavy tail": {"heavy_tail": 0},
    "Learned shortfalls": {"shortfall_deviations": 0},
    "Their prior means": {"shortfall_means": 0},
    "Inverse-gap weighting": {"igw_rate": NEVER},
    "Optimism about gains": {"gain_optimism": 0},
    "Optimism about depths": {"depth_optimism": 0},
    "Hidden gains": {"hidden_deviations": 0},
    "Optimism about picking": {"picking_optimism": (0, 1)},
    "A picked note's claim": {"picked_claim": 1},
}


class Denied:
    """`default`, without one of its inputs."""

    def __init__(self, scenario, seed, without):
        host = scenario.host._replace(costs=None) if without == "prices" else scenario.host
        self.learner = LearnerSpec.of("default").build(scenario.shape, seed, scenario.features, host)
        self.without = without
        if without == "any text":
            self.learner.state["salts"] = self.learner.state["buckets"] = 0
        if without == "the safe start":
            self.learner.state["rewarded"] = self.learner.hyper["safe_rewards"]

    def decide(self, turn):
        if self.without in ("codes of words", "any text"):
            turn.words = None
        self.arm, record = self.learner.decide(turn)
        return self.arm, record

    def learn(self, record, outcome):
        if self.without == "provenance":
            outcome = replace(outcome, recalled=())
        if self.without == "prices":
            outcome = replace(outcome, cost=self.costs[self.arm], gross=outcome.reward + self.costs[self.arm])
        self.learner.learn(record, outcome)

    def __getattr__(self, name):
        return getattr(self.learner, name)


def rewards(play, learner, seed, turns):
    return np.concatenate([stretch.turns["reward"] for stretch in python_run(play, learner, seed, turns)])


def shown(values, digits=2):
    mean, low, high = (float(np.ravel(end)[0]) for end in interval(np.array(values)[:, None], np.zeros(1)))
    return f"{mean:.{digits}f} ± {(high - low) / 2:.{digits}f}"


def references_of(scenario, turns):
    if (references := cached_references(scenario, turns)) is None:
        remember_references(scenario, turns, references := find_references(scenario, turns))
    return references


def run_means(scenario, turns, seeds, changes=None, kind="default", **keys):
    """Each run's reward a turn, with these changes to the hyperparameters."""
    play, means = scenario.play(turns=turns), []
    for seed in seeds:
        learner = LearnerSpec.of(kind, **keys).wrapped(scenario.shape, seed, scenario.features, scenario.host)
        for name, value in (changes or {}).items():
            learner.parts[0].state["hyper"][name] = value
        means.append(sum(one.turns["reward"].sum() for one in run(play, learner, seed, turns)) / turns)
    return np.array(means)


def mean_rewards(scenarios, changes):
    """For each tuning seed, over these scenarios."""
    lengths = [one.run_length(TURNS // 4 if isinstance(one, OwnScenario) else TURNS) for one in scenarios]
    return np.mean([run_means(*one, TUNING_SEEDS, changes) for one in zip(scenarios, lengths, strict=True)], axis=0)


def parts():
    """What is lost without each part, in reward per 1,000 turns. A dash means that no run changed."""
    chats = {name: make_scenario(name, half="tune") for name in SUITE}
    groups = {
        "Mazes": [one.scenario for one in load_plan("configs/other-scenarios.yaml").scenarios],
        "Generated chats": [one for name, one in chats.items() if "data" not in SUITE[name]],
        "LoCoMo": [chats["locomo"]],
        "PrefEval": [chats["prefeval"]],
        "Lagged tasks": [make_scenario(task=task, context=4, op_cost=0.01) for task in (Late, lagging(Junction, 1))],
    }
    whole = {name: mean_rewards(scenarios, {}) for name, scenarios in groups.items()}
    print(f"| Part | {' | '.join(groups)} |")
    print(f"| All of it earns | {' | '.join(shown(1000 * means, 1) for means in whole.values())} |")
    for part, changes in PARTS.items():
        lost = [1000 * (whole[name] - mean_rewards(scenarios, changes)) for name, scenarios in groups.items()]
        print(f"| {part} | {' | '.join(shown(one, 1) if one.any() else '–' for one in lost)} |", flush=True)


def inputs():
    names = ("conversation", "dear-summaries", "locomo", "prefeval")
    scenarios = [make_scenario(name, half="report") for name in names]
    print(f"| Without | {' | '.join(names)} |")
    for without in WITHOUT:
        cells = []
        for scenario in scenarios:
            turns = scenario.run_length(TURNS)
            play = scenario.play(turns=turns)
            runs = [rewards(play, Denied(scenario, seed, without), seed, turns).mean() for seed in SEEDS]
            cells.append(shown(references_of(scenario, turns).score(np.array(runs))))
        print(f"| {without} | {' | '.join(cells)} |", flush=True)


def shares_of_the_rules_gain(tasks):
    """Over whole runs from a cold start. The rule is the better of two that read on every turn."""
    print("| Task | default | The rule | No memory | Share of the rule's gain |")
    for name, (task, keys) in tasks.items():
        scenario, turns, seeds = make_scenario(task=task, context=4, **keys), TURNS // 2, SEEDS[:8]
        ours, none = run_means(scenario, turns, seeds), run_means(scenario, turns, seeds, kind="fixed")
        rules = [run_means(scenario, turns, seeds, kind="periods", read=1, write=period) for period in (0, 4)]
        rule = max(rules, key=np.mean)
        share = shown((ours - none) / (rule - none).mean())
        print(f"| {name} | {ours.mean():.3f} | {rule.mean():.3f} | {none.mean():.3f} | {share} |", flush=True)


def tasks():
    shares_of_the_rules_gain(
        {
            "Marked": (Marked, {}),
            "Cafe": (Cafe, {}),
            "No text": (Silent, {}),
            "Reads are useless for 2,000 turns": (Mended, {}),
            "1 or 5 stars": (rescaled(Cafe, 1, 4), {"op_cost": 0.08}),
            "A reward of -100": (with_stray(Cafe, 700), {}),
        }
    )


def lags():
    prices = {Junction: 0.005, Marked: 0.02, Cafe: 0.02}
    lagged = {
        f"{task.__name__}, {lag} late": (lagging(task, lag), {"op_cost": price})
        for task, price in prices.items()
        for lag in (1, 8)[: 1 if task is Junction else 2]  # Its episode ends a turn after the read.
    }
    expensive = lagging(Marked, 1), {"op_cost": 0.15}
    shares_of_the_rules_gain(lagged | {"Cafe, at the end": (AtTheEnd, {}), "Marked, expensive": expensive})


def no_prior():
    """One task on which all plans are alike replaces the table, so this must come before anything is compiled."""
    experience.TABLE = np.eye(1, experience.TABLE.shape[1])

    def scores(scenario, seeds, deviation):
        return references_of(scenario, 20_000).score(run_means(scenario, 20_000, seeds, {"own_deviation": deviation}))

    tuning = [one.scenario for one in load_plan("configs/other-scenarios.yaml").scenarios]
    best = max(
        (0.04, 0.08, 0.16, 0.32), key=lambda value: np.mean([scores(one, TUNING_SEEDS, value) for one in tuning])
    )
    found = {name: scores(make_scenario(name), range(32), best) for name in MAZES}
    for name, values in (found | {f"Mean, with own_deviation {best}": np.mean([*found.values()], axis=0)}).items():
        print(f"| {name} | {shown(values)} |")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("parts", "inputs", "tasks", "lags"):
        {"parts": parts, "inputs": inputs, "tasks": tasks, "lags": lags, "no-prior": no_prior}[name]()
