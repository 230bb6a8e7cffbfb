"""What a read rule would have earned on the learner's turns, with the writes as they were.

The learner draws its reads at random, with logged chances. A turn on which it happened to read as the rule would stands
for 1 / chance turns (self-normalised inverse propensity scoring).
"""

import math
from typing import NamedTuple

import numpy as np

from bearsword.bandits.arms import ARM_SHAPE, FORCED, MAX_READS
from bearsword.experiments.evaluation.groups import VERDICTS, Verdict
from bearsword.experiments.evaluation.history import History
from bearsword.experiments.evaluation.sequences import FEWEST, FEWEST_PAID, Estimate, effective_count, estimate
from bearsword.support.kernels import Array

_LEAST_CHANCE = 0.001
_LEAST_TRIES = 10  # A long log makes up for a lower chance.
_MOST_UNTRIED = 0.01
_FEWEST_MATCHES = 100
_ECHO_TURNS = 3
_LEAST_WITHIN = 0.01  # Of the variance of rewards, the part that lies within conversations.


class RuleEstimate(NamedTuple):
    """Figures for a turn. A change is the rule's figure less the learner's. A declined rule has only `reads`."""

    reads: float
    declined: str | None = None
    """Why the log cannot support an estimate."""
    reward: float | None = None
    reward_change: Estimate | None = None
    cost_change: float | None = None
    net_change: Estimate | None = None
    verdict: Verdict | None = None
    """On the net change."""


def drawn_turns(history: History) -> History:
    """Those whose reads were drawn at random. The rest, such as a learner's safe start, say nothing of other reads."""
    chances = history.turns["read_chances"]
    drawn = np.asarray(((chances > 0) & (chances < 1)).any(axis=1))
    return history.only(np.ones(len(history.conversations), bool), drawn)


def objection(history: History, drawn: History) -> str | None:
    """Why the learner's turns can support no rule at all."""
    if len(history.conversations) >= FEWEST and not len(drawn.turns):
        if np.isnan(history.turns["read_chances"]).any():
            return "this learner does not log the propensities of its reads"
        return "this learner has drawn none of its reads at random"
    if len(drawn.conversations) < FEWEST:
        return f"it takes {FEWEST} of the learner's conversations with reads drawn at random"
    if (drawn.totals(drawn.turns["reward"] != drawn.default_reward) > 0).sum() < FEWEST_PAID:
        return f"it takes rewards in {FEWEST_PAID} of the learner's conversations"
    if _share_one_reward(history):
        return "all the turns of a conversation get the same reward, so none shows what its read earned"
    if _reads_echo(history):
        return "reads change the rewards of later turns here, and the estimate sees only a read's own turn"
    return None


def estimate_rule(history: History, reads: Array) -> RuleEstimate:
    turns = history.turns
    chances = turns["read_chances"][np.arange(len(turns)), reads]
    tried = chances >= min(_LEAST_CHANCE, _LEAST_TRIES / len(turns))
    if (untried := 1 - tried.mean()) > _MOST_UNTRIED:
        return RuleEstimate(
            float(reads.mean()), f"on {untried:.0%} of turns the propensity of this rule's read was near 0"
        )
    # Where it had none, the turn stays as it was, and the interval allows for any other reward.
    chances = np.where(tried, chances, 1.0)
    reads_made, writes = FORCED[turns["arm"]].T
    weights = np.where(tried, reads == reads_made, 1.0) / chances
    matches = min(effective_count(weights), len(turns) / (1 / chances).mean())
    if matches < _FEWEST_MATCHES:
        why = f"the effective sample size is {int(matches)}, and {_FEWEST_MATCHES} is needed"
        return RuleEstimate(float(reads.mean()), f"too few logged turns match this rule: {why}")

    prices = history.arm_prices[turns["arm"]]
    saving = prices - history.arm_prices.reshape(ARM_SHAPE)[reads, writes]
    # The price of recalled tokens is known only for reads that were made, so it is estimated with the reward.
    less_tokens = turns["reward"] - (turns["cost"] - prices)
    matching = _Matching(history, weights, chances, float(untried), min(matches, len(history.conversations)))
    reward, net = matching.change(turns["reward"], np.zeros(len(turns))), matching.change(less_tokens, saving)
    level = float(turns["reward"].mean()) + reward.value
    return RuleEstimate(float(reads.mean()), None, level, reward, reward.value - net.value, net, VERDICTS[net.sign])


class _Matching(NamedTuple):
    history: History
    weights: Array
    chances: Array
    untried: float
    size: float

    def change(self, outcomes: Array, known: Array) -> Estimate:
        """In the mean of `outcomes`, plus the mean of a change that is `known` for every turn."""
        count, weights = len(outcomes), self.weights / self.weights.mean()
        under_rule = (weights * outcomes).mean()
        influence = weights * (outcomes - under_rule) - (outcomes - outcomes.mean()) + (known - known.mean())
        seen = (self.history.totals(influence) ** 2).sum()
        # The heaviest weights are the rarest, so the log may lack them. The chances say what they would add.
        odds = 1 / self.chances - 1
        expected = odds.sum() * (weights * (outcomes - under_rule) ** 2).mean()
        span = max(np.ptp(outcomes), abs(outcomes - self.history.default_reward).max())
        unseen = span**2 * np.average(odds**2, weights=odds) if odds.any() else 0.0
        error = math.sqrt(max(seen, expected) + unseen) / count
        return estimate(under_rule - outcomes.mean() + known.mean(), error, self.size, self.untried * span)


def _share_one_reward(history: History) -> bool:
    turns = history.turns
    counts = history.totals(turns["rewarded"])
    means = history.totals(turns["reward"] * turns["rewarded"]) / np.maximum(counts, 1)
    shared = turns["rewarded"] & (counts > 1)[turns["conversation"]]
    rewards = turns["reward"][shared]
    if not len(rewards) or not np.ptp(rewards):
        return False
    return bool((rewards - means[turns["conversation"][shared]]).var() < _LEAST_WITHIN * rewards.var())


def _reads_echo(history: History) -> bool:
    """Whether the luck of a read's draw clearly moves the rewards of the next few turns."""
    turns = history.turns
    order = np.argsort(turns["conversation"], kind="stable")
    luck = np.nan_to_num(FORCED[turns["arm"], 0] - turns["read_chances"] @ np.arange(MAX_READS + 1))[order]
    places, earlier_luck = turns["conversation"][order], np.zeros(len(turns))
    for lag in range(1, _ECHO_TURNS + 1):
        earlier_luck[order[lag:]] += luck[:-lag] * (places[lag:] == places[:-lag])
    echoes = history.totals(earlier_luck * (turns["reward"] - turns["reward"].mean()))
    return estimate(echoes.sum(), math.sqrt((echoes**2).sum()), len(echoes)).sign != 0
