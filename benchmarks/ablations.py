"""What each part of `default` earns, and how it does on tasks that deny it something.

    python -m benchmarks.ablations [parts] [inputs] [tasks]

The first two need `bearsword data locomo` and `bearsword data prefeval`.
"""

import sys
from dataclasses import replace

import numpy as np

from bearsword.bandits.spec import LearnerSpec
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.scoring.references import cached_references, find_references, remember_references
from bearsword.experiments.scoring.statistics import interval
from bearsword.scheduling.loop import python_run, run
from bearsword.tasks.conversation.suite import SUITE
from bearsword.tasks.own.scenario import OwnScenario
from bearsword.tasks.registry import make_scenario
from benchmarks.own_tasks import AtTheEnd, Late, Marked, Mended, Silent
from examples.cafe_task import Cafe

SEEDS, TUNING_SEEDS, TURNS = range(16), range(5000, 5016), 8000
WITHOUT = ("nothing", "provenance", "codes of words", "any text", "prices", "the safe start")
NEVER = 1e12

# The hyperparameters that switch each part off.
PARTS = {
    "The safe start": {"safe_rewards": 0},
    "Its reads on every turn": {"safe_successes": 0},
    "The limit on a trial's length": {"longest_trials": NEVER},
    "The UCB bonus": {"ucb_width": 0},
    "Its ramp": {"ucb_ramp": 1e-9},
    "Forgetting old rewards": {"horizon": NEVER},
    "Variance inflation": {"prior_inflation": 1, "prior_blocks": NEVER},
    "Its clipping": {"inflation_clip": NEVER},
    "Change detection": {"cusum_threshold": NEVER},
    "Widening the reward model at a change": {"contraction_kept": 1},
    "Weighting tasks by similarity": {"least_task_weight": NEVER},
    "Scaling long texts": {"short_text": NEVER},
    "The prior that memory matters": {"prior_gap": 1e-9},
    "Prior variances by group": {"logit_variances": 1, "gap_variances": 0.5},
    "The heavy tail": {"heavy_tail": 0},
    "The learned logit scale": {"scale_variance": 0},
    "Learned shortfalls": {"shortfall_deviations": 0},
    "Their prior means": {"shortfall_means": 0},
    "Their noise floor": {"shortfall_noise": 0},
    "The dispersion": {"least_dispersion": 1},
    "The cap on contraction": {"most_contraction": 1},
    "The cap on a step": {"longest_step": NEVER},
    "Inverse-gap weighting": {"igw_floor": NEVER},
    "Optimism about gains": {"gain_optimism": 0},
    "Optimism about depths": {"depth_optimism": 0},
    "The window of running means": {"window": NEVER},
    "The early fade": {"early_fade": 1},
    "The discount on shallow reads": {"shallow_share": 1},
    "Unexplained variance": {"unexplained": 0},
    "Grades of messages": {"prior_appends": NEVER},
    "The overlap correction": {"overlap": 0},
    "The cap on a claim": {"largest_claim": NEVER},
    "The least probability of an append": {"least_append": 0},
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


def mean_rewards(scenarios, changes):
    """For each tuning seed, over these scenarios."""
    means = np.zeros((len(scenarios), len(TUNING_SEEDS)))
    for row, scenario in enumerate(scenarios):
        turns = scenario.run_length(TURNS // 2 if isinstance(scenario, OwnScenario) else TURNS)
        play = scenario.play(turns=turns)
        for column, seed in enumerate(TUNING_SEEDS):
            learner = LearnerSpec.of("default").wrapped(scenario.shape, seed, scenario.features, scenario.host)
            for name, value in changes.items():
                learner.parts[0].state["hyper"][name] = value
            means[row, column] = sum(one.turns["reward"].sum() for one in run(play, learner, seed, turns)) / turns
    return means.mean(axis=0)


def parts():
    """What is lost without each part, in reward per 1,000 turns. A dash means that no run changed."""
    chats = {name: make_scenario(name, half="tune") for name in SUITE}
    groups = {
        "Mazes": [one.scenario for one in load_plan("configs/other-scenarios.yaml").scenarios],
        "Generated chats": [one for name, one in chats.items() if "data" not in SUITE[name]],
        "LoCoMo": [chats["locomo"]],
        "PrefEval": [chats["prefeval"]],
        "Own tasks": [make_scenario(task=task) for task in (Late, Mended)],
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
    for name in sys.argv[1:] or ("parts", "inputs", "tasks"):
        {"parts": parts, "inputs": inputs, "tasks": tasks}[name]()
