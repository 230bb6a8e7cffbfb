"""Logs of a made-up agent whose true figures are known, for checking `bearsword evaluate`.

A turn needs memory or does not. One that does mostly ends in a question mark, and goes better the deeper it reads. The
baseline reads 3 and appends on every turn. The learner writes now and then, and draws its reads by the question mark.
"""

from dataclasses import dataclass, replace

import numpy as np

from bearsword.bandits.arms import FORCED
from bearsword.experiments.evaluation.history import CONVERSATION, TURN, History
from bearsword.experiments.evaluation.read_rules import USUAL_RULES, reads_by

DAY, WAIT = 86_400.0, 3_600.0
_WRITE_PRICE = 0.04
ARM_PRICES = 0.01 * FORCED[:, 0] + _WRITE_PRICE * (FORCED[:, 1] > 0)
NEEDS, MARKED, FALSELY_MARKED, _WRITES = 0.3, 0.8, 0.05, 0.2
GAIN = np.array([-0.2, 0.1, 0.2, 0.25])
_LENGTH = 8


@dataclass(frozen=True)
class World:
    days: int = 30
    daily: int = 60
    shares: tuple[float, ...] = (0.5,)
    """Each holds for an equal part of the days."""
    exploring: float = 0.2
    twins: bool = False
    """The learner's side plays the baseline too."""
    length_spread: float = 0.0
    """Of the logarithm."""
    longer: float = 1.0
    """The learner's conversations, as a multiple of the baseline's."""
    stakes: str = "equal"
    """What success is worth in a conversation: a key of `_STAKES`."""
    trend: float = 0.0
    """The chance of success rises by this over the days, on both sides."""
    improving: bool = False
    reported: float = 1.0
    turn_gap: float = 30.0
    delay: float = 0.0
    wait: float = WAIT
    abandoned: float = 0.0
    at_end: bool = False
    echo: float = 0.0
    """What a read adds to the next turn's chance of success."""


_STAKES = {  # Each has a mean of 1.
    "equal": lambda generator, count: np.ones(count),
    "lognormal": lambda generator, count: generator.lognormal(-(1.5**2) / 2, 1.5, count),
    "pareto": lambda generator, count: 1.5 * generator.pareto(2.5, count),
    "rare": lambda generator, count: 50.0 * (generator.random(count) < 0.02),
}


def _conversations(world, generator):
    """With their lengths."""
    count, spread = world.days * world.daily, world.length_spread
    talks = np.zeros(count, CONVERSATION)
    talks["started"] = np.sort(generator.uniform(0, world.days * DAY, count))
    talks["share"] = np.take(world.shares, (talks["started"] / (world.days * DAY) * len(world.shares)).astype(int))
    talks["to_learner"], talks["whole"] = generator.random(count) < talks["share"], True
    lengths = np.ceil(_LENGTH * generator.lognormal(-(spread**2) / 2, spread, count))
    lengths = np.ceil(lengths * np.where(talks["to_learner"], world.longer, 1)).astype(int)
    talks["last"] = talks["started"] + (lengths - 1) * world.turn_gap
    talks["ended"] = generator.random(count) >= world.abandoned
    return talks, lengths


def _learners_chances(world, marked, progress):
    exploring = np.maximum(world.exploring, world.improving * (1 - 2 * progress))[:, None]
    chances = exploring / 4 + (1 - exploring) * np.eye(4)[3 * marked]
    return np.where(world.twins, np.eye(4)[3], chances)


class SimulatedLog:
    def __init__(self, world, seed):
        generator = np.random.default_rng(seed)
        talks, lengths = _conversations(world, generator)
        owners = np.repeat(np.arange(len(talks)), lengths)
        steps = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]
        times = talks["started"][owners] + steps * world.turn_gap
        progress = talks["started"][owners] / (world.days * DAY)

        def happens(chance):
            return generator.random(len(owners)) < chance

        needs = happens(NEEDS)
        marked = happens(np.where(needs, MARKED, FALSELY_MARKED))
        chances, learns = _learners_chances(world, marked, progress), talks["to_learner"][owners] & (not world.twins)
        turns = np.zeros(len(owners), TURN)
        turns["conversation"], turns["read_chances"] = owners, np.where(learns[:, None], chances, np.eye(4)[3])
        reads = (generator.random((len(owners), 1)) > turns["read_chances"].cumsum(axis=1)[:, :3]).sum(axis=1)
        turns["arm"] = 3 * reads + np.where(learns, happens(_WRITES), 1)
        turns["cost"] = ARM_PRICES[turns["arm"]]

        by_reads = (0.4 + world.trend * (progress - 0.5))[:, None] + needs[:, None] * GAIN
        mood = generator.uniform(0.8, 1.2, len(talks))[owners]  # It makes a conversation's turns alike.
        echo = world.echo * np.roll(reads > 0, 1) * (steps > 0)
        success = happens(mood * by_reads[np.arange(len(owners)), reads] + echo)
        stakes = _STAKES[world.stakes](generator, len(talks))
        turns["rewarded"] = happens(world.reported) & (not world.at_end)
        turns["reward"] = success * stakes[owners] * turns["rewarded"]
        # A task's reward is the success of one of its turns, and an abandoned task has none.
        talks["end_reward"] = np.where(talks["ended"] & world.at_end, success[steps == 0] * stakes, np.nan)
        delays = world.delay * generator.exponential(size=len(owners)) * (2 - success)  # Good news comes sooner.
        settles = times + np.where(turns["rewarded"], np.minimum(delays, world.wait), world.wait)

        order = np.argsort(times, kind="stable")
        self.world, self._talks, self._turns = world, talks, turns[order]
        self._times, self._settles, self._first = times[order], settles[order], (steps == 0)[order]
        self._rule_reads = reads_by(USUAL_RULES, ["question_mark"], marked[order, None])
        # The truth: the learner's chances on every turn of either side, and what each count of reads pays on average.
        self._chances = chances[order]
        self._by_reads = by_reads[order] * world.reported * (1 - world.at_end * world.abandoned)

    def on(self, day):
        """The log as it stands at the end of a day."""
        now = day * DAY
        made = np.searchsorted(self._times, now)
        talks, turns = self._talks.copy(), self._turns.take(np.arange(made))
        going = talks["last"] > now
        talks["ended"][going], talks["end_reward"][going], talks["last"][going] = False, np.nan, now
        late = turns["waiting"] = self._settles[:made] > now
        turns["rewarded"][late], turns["reward"][late] = False, 0.0
        share = talks["share"][talks["started"] <= now][-1]
        rule_reads = {name: reads[:made] for name, reads in self._rule_reads.items()}
        history = History(talks, turns, rule_reads, ARM_PRICES, share, self.world.wait, 0.0, now)
        return history.only(talks["started"] <= now)

    def truth(self, findings):
        """The learner's true figures less the baseline's, over the stretch of the log that was counted."""
        turns, world = self._turns, self.world
        if findings.per == "turn":
            counted = np.arange(len(turns)) < findings.learner.turns + findings.baseline.turns
        else:
            counted = self._first & (
                turns["conversation"] < findings.learner.conversations + findings.baseline.conversations
            )
        shares = self._talks["share"][turns["conversation"][counted]]
        weights, chances, by_reads = shares * (1 - shares), self._chances[counted], self._by_reads[counted]
        reward = np.average((chances * by_reads).sum(axis=1) - by_reads[:, 3], weights=weights)
        cost = np.average(chances @ ARM_PRICES[::3], weights=weights) + _WRITE_PRICE * (1 if world.twins else _WRITES)
        if findings.per == "turn":
            cost -= ARM_PRICES[10]
        else:
            marked = NEEDS * MARKED + (1 - NEEDS) * FALSELY_MARKED
            reads = 1.5 * world.exploring + 3 * marked * (1 - world.exploring)
            cost = _LENGTH * (world.longer * (0.01 * reads + _WRITE_PRICE * _WRITES) - ARM_PRICES[10])
        return {"reward": reward, "cost": cost, "net": reward - cost}

    def rule_truth(self, findings, name):
        """A read rule's true net reward less the learner's, on the learner's counted turns."""
        places = np.flatnonzero(self._talks["to_learner"][self._turns["conversation"]])[: findings.learner.turns]
        net = self._by_reads[places] - ARM_PRICES[::3]
        return np.mean(
            net[np.arange(len(places)), self._rule_reads[name][places]] - (self._chances[places] * net).sum(1)
        )


WORLDS = {
    "Plain": World(),
    "No true difference": World(twins=True),
    "20 conversations a day": World(daily=20),
    "A share of 0.05": World(shares=(0.05,)),
    "Lognormal rewards (σ 1.5), share 0.1": World(stakes="lognormal", shares=(0.1,)),
    "Pareto rewards (index 2.5)": World(stakes="pareto"),
    "One conversation in 50 pays, share 0.1": World(stakes="rare", shares=(0.1,)),
    "Uneven lengths (lognormal, σ 1.5)": World(length_spread=1.5),
    "Share 0, 0.05, 0.2, 0.9, 1, on a trend": World(shares=(0, 0.05, 0.2, 0.9, 1), trend=0.3),
    "Unfinished conversations that last days": World(turn_gap=DAY / 2, length_spread=1.0, abandoned=0.5),
    "80% of rewards missing, the rest late": World(reported=0.2, delay=DAY / 4, wait=DAY),
    "A learner that improves": World(improving=True),
    "A learner that seldom explores (2%)": World(exploring=0.02),
    "Paid at the end; the learner's last twice as long": World(
        at_end=True, longer=2.0, turn_gap=DAY / 8, wait=DAY / 4, abandoned=0.2
    ),
}
WORLDS["Tails, lengths, share, unfinished, missing and improving at once"] = replace(
    WORLDS["Unfinished conversations that last days"],
    **{"stakes": "lognormal", "shares": (0.05, 0.2, 0.5), "trend": 0.3, "improving": True},
    **{"reported": 0.5, "delay": DAY / 4, "wait": DAY},
)
