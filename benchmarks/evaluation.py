"""How often the intervals of `bearsword evaluate` hold the truth at every one of 30 daily looks.

Run `python -m benchmarks.evaluation [LOGS]`. It is seeded, and times nothing.
"""

import math
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from bearsword.experiments.evaluation.findings import findings_of
from benchmarks.live_logs import daily_looks
from benchmarks.simulated_logs import WORLDS, SimulatedLog, World

LOGS, LIVE_LOGS = 200, 100
MEASURES = ("reward", "cost", "net")


def holds(estimate, truth):
    return estimate.low <= truth + 1e-12 and truth - 1e-12 <= estimate.high


def coverage(logs):
    """Each log is its looks, and each look is findings with the truth by name.

    Gives how often each interval held at every look, among the logs that gave it, and how often the last look has a
    verdict on net reward.
    """
    given, missed, verdicts = Counter(), Counter(), []
    for looks in logs:
        seen, wrong = set(), set()
        for findings, truth in looks:
            intervals = {name: getattr(findings, name).difference for name in MEASURES}
            intervals |= {name: rule.net_change for name, rule in findings.read_rules.items() if not rule.declined}
            finite = {name: each for name, each in intervals.items() if math.isfinite(each.low)}
            seen |= finite.keys()
            wrong |= {name for name, each in finite.items() if not holds(each, truth[name])}
        given.update(seen)
        missed.update(wrong)
        verdicts.append(findings.net.verdict != "unclear")
    return {name: 1 - missed[name] / given[name] for name in given}, np.mean(verdicts)


def simulated(world, logs, every=1):
    def looks(log):
        for day in range(every, world.days + 1, every):
            findings = findings_of(log.on(day))
            rules = {name: log.rule_truth(findings, name) for name in findings.read_rules}
            yield findings, rules | (log.truth(findings) if math.isfinite(findings.cost.difference.low) else {})

    return (looks(SimulatedLog(world, seed)) for seed in range(logs))


def live(logs):
    for seed in range(logs):
        with tempfile.TemporaryDirectory() as folder:
            yield daily_looks(Path(folder, "memory.db"), seed)


def forecasts(logs, first=2):
    """The forecasts made on day `first`, and the conversations that a verdict on net reward then took."""
    world, said, took = World(days=16, daily=400, exploring=0.1), [], []
    for seed in range(logs):
        log = SimulatedLog(world, seed)
        looks = (
            findings_of(replace(log.on(day), rule_reads={})).net for day in np.arange(first, world.days + 0.1, 0.5)
        )
        if (net := next(looks)).verdict == "unclear":
            said.append(net.more_needed or math.inf)
            waited = next((look for look, net in enumerate(looks, 1) if net.verdict != "unclear"), math.inf)
            took.append(waited * world.daily / 2)
    return np.array(said), np.array(took)


def main(logs):
    print("| Log | Reward | Cost | Net | Worst read rule | Verdict by the end |\n|---|--:|--:|--:|--:|--:|")
    rows = {name: simulated(world, logs) for name, world in WORLDS.items()}
    for name, row in (rows | {"A real Scheduler with `default`, 100 logs of 10 days": live(LIVE_LOGS)}).items():
        found, verdicts = coverage(row)
        rules = [share for key, share in found.items() if key not in MEASURES]
        cells = [*(f"{found[key]:.1%}" for key in MEASURES), f"{min(rules):.1%}" if rules else "declined"]
        print(f"| {name} | {' | '.join(cells)} | {verdicts:.0%} |", flush=True)
    said, took = forecasts(logs)
    print(f"\nOf {len(said)} forecasts, {np.mean(took <= said):.0%} were enough.")
    for name, values in ("Forecast", said), ("Taken", took):
        print(f"{name}, in quartiles: {np.quantile(values, [0.25, 0.5, 0.75], method='nearest')}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else LOGS)
