"""The made-up agent of `simulated_logs`, run by a real Scheduler whose learner learns as it goes."""

import math
import random
from typing import NamedTuple

import numpy as np

from bearsword import Scheduler, evaluate
from bearsword.scheduling.live.log import open_log
from benchmarks.simulated_logs import DAY, FALSELY_MARKED, GAIN, MARKED, NEEDS

_PRICE, _REPORTED = 0.01, 0.7
_RULES = {"never": (0, 0), "always 1": (1, 1), "always 2": (2, 2), "always 3": (3, 3), "when question_mark": (0, 3)}


class _Turn(NamedTuple):
    weight: float
    needs: bool
    marked: bool
    reads: int
    writes: bool


def daily_looks(path, seed, days=10, daily=60):
    """Each day's evaluation, with the truth of each interval. The share rises from 0.2 to 0.5 halfway."""
    chance, turns = random.Random(seed), []
    for day in range(days):
        share = 0.2 if day < days / 2 else 0.5
        settings = {"share": share, "op_cost": _PRICE, "seed": seed, "clock": lambda day=day: day * DAY}
        with Scheduler(path, baseline="each-turn", lossy_writes=True, default_reward=0, **settings) as scheduler:
            for number in range(daily):
                turns += _converse(scheduler, f"{day}-{number}", chance, weight=1 - share)
        with open_log(path) as log:
            drawn = [max(each.read_chances or [1]) < 1 for each in log.decisions() if each.side == "learner"]
        yield evaluate(path, now=(day + 1) * DAY), _truth(turns, np.array(drawn))


def _converse(scheduler, name, chance, weight):
    """The turns, if they were the learner's."""
    mood = chance.uniform(0.8, 1.2)
    for _ in range(math.ceil(chance.lognormvariate(1.5, 1))):
        needs = chance.random() < NEEDS
        marked = chance.random() < (MARKED if needs else FALSELY_MARKED)
        decision = scheduler.decide(name, "Was it Leeds" + ("?" if marked else "."))
        if chance.random() < _REPORTED:
            scheduler.reward(decision.id, float(chance.random() < mood * (0.4 + needs * GAIN[decision.reads])))
        if decision.side == "learner":
            yield _Turn(weight, needs, marked, decision.reads, decision.write > 0)
    if chance.random() < 0.5:
        scheduler.end(name)


def _truth(turns, drawn):
    weights, needs, marked, reads, writes = (np.array(column) for column in zip(*turns, strict=True))

    def gain(other_reads):
        return _REPORTED * needs * (GAIN[other_reads] - GAIN[reads])

    reward, cost = -np.average(gain(3), weights=weights), _PRICE * np.average(reads + writes - 4, weights=weights)
    rules = {name: np.where(marked, rule[1], rule[0]) for name, rule in _RULES.items()}
    nets = {
        name: (gain(other) - _PRICE * (other - reads)) @ drawn / max(drawn.sum(), 1) for name, other in rules.items()
    }
    return {"reward": reward, "cost": cost, "net": reward - cost, **nets}
