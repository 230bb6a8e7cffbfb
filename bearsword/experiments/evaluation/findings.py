"""All that a history shows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bearsword.bandits.arms import FORCED
from bearsword.experiments.evaluation.counting import paid_at_end, settled_conversations, settled_turns
from bearsword.experiments.evaluation.groups import Comparison, Groups
from bearsword.experiments.evaluation.history import History
from bearsword.experiments.evaluation.off_policy import RuleEstimate, drawn_turns, estimate_rule, objection
from bearsword.experiments.evaluation.sequences import FEWEST_PAID, Estimate
from bearsword.experiments.evaluation.use import Savings, checked_savings, shadow_savings
from bearsword.support.kernels import Array

Per = Literal["turn", "conversation"]

_PAID_AT_END = "rewards come for whole conversations, so no turn shows what its read earned"


@dataclass(frozen=True)
class Side:
    conversations: int
    turns: int
    rewarded_turns: int
    """The rest got the default."""


@dataclass(frozen=True)
class Findings:
    per: Per
    share: float
    recall: float
    """The target."""
    learner: Side
    baseline: Side
    paid_conversations: int
    waiting_turns: int
    """Too recent to count."""
    pruned_conversations: int
    """Left out, as their first turns are gone."""
    unmatched_conversations: int
    """Begun at a share of 0 or 1, and so in no comparison."""
    reward: Comparison
    cost: Comparison
    net: Comparison
    reads: Comparison
    writes: Comparison
    length: Comparison
    """Turns for each conversation."""
    notes_used: Comparison
    tokens: Comparison
    """With the last, of the notes that `pick` returned."""
    split_by: Literal["conversation", "user"]
    savings: Savings | None
    """By the learner's check turns. None if it has none."""
    shadow: Savings | None
    """What it would have saved on the turns that it only watched, at a share of 0."""
    replied_turns: int
    drawn_turns: int
    """The learner's turns whose reads were drawn at random, for which the read rules are estimated."""
    read_rules: dict[str, RuleEstimate]
    """Empty if `no_read_rules` gives a reason."""
    no_read_rules: str | None


def findings_of(history: History, per: Per | None = None, *, final: bool = False) -> Findings:
    whole = history.only(history.conversations["whole"])
    at_end = paid_at_end(whole)
    per = per or ("conversation" if at_end else "turn")
    settled = settled_conversations if at_end or per == "conversation" else settled_turns
    counted = whole if final else settled(whole)
    conversations, turns = counted.conversations, counted.turns
    to_learner, shares, lengths = conversations["to_learner"], conversations["share"], counted.totals()
    matched, ones = (shares > 0) & (shares < 1), np.ones(len(conversations))
    groups = Groups(to_learner, shares, history.share, counted.units())
    units = lengths if per == "turn" else ones

    end_rewards = np.nan_to_num(conversations["end_reward"])
    each = _standing_for_all(turns) if history.rates_some and not at_end else turns["reward"]
    rewards, costs = counted.totals(each) + end_rewards, counted.totals(turns["cost"])
    is_paid = (counted.totals(turns["reward"] != history.default_reward) > 0) | (end_rewards != 0)
    paid = int((is_paid & matched).sum())
    reward, net = groups.compare(rewards, units), groups.compare(rewards - costs, units)
    if paid < FEWEST_PAID:
        reward, net = _withheld(reward), _withheld(net)

    learners = counted.only(to_learner)
    drawn = drawn_turns(learners)
    no_read_rules = _PAID_AT_END if at_end else objection(learners, drawn)
    rules = {} if no_read_rules else {name: estimate_rule(drawn, each) for name, each in drawn.rule_reads.items()}

    # Replies come at once, so they need not wait for rewards to settle.
    of_all = Groups(whole.conversations["to_learner"], whole.conversations["share"], history.share, whole.units())
    all_units = whole.totals() if per == "turn" else np.ones(len(whole.conversations))

    reads, writes = FORCED[turns["arm"]].T
    rewarded = counted.totals(turns["rewarded"])
    sides = [Side(int(side.sum()), int(lengths @ side), int(rewarded @ side)) for side in (to_learner, ~to_learner)]
    return Findings(
        per=per,
        share=history.share,
        recall=history.recall,
        learner=sides[0],
        baseline=sides[1],
        paid_conversations=paid,
        waiting_turns=len(whole.turns) - len(turns),
        pruned_conversations=int((~history.conversations["whole"]).sum()),
        unmatched_conversations=int((~matched).sum()),
        reward=reward,
        cost=groups.compare(costs, units, lower_is_better=True),
        net=net,
        reads=groups.compare(counted.totals(reads), units, lower_is_better=True),
        writes=groups.compare(counted.totals(writes > 0), units, lower_is_better=True),
        length=groups.compare(lengths, ones, lower_is_better=True),
        notes_used=of_all.compare(whole.totals(whole.turns["tally"]["shown_used"]), all_units),
        tokens=of_all.compare(whole.totals(whole.turns["tally"]["shown_tokens"]), all_units, lower_is_better=True),
        split_by="user" if whole.conversations["user"].any() else "conversation",
        savings=checked_savings(history),
        shadow=shadow_savings(history),
        replied_turns=int(history.turns["replied"].sum()),
        drawn_turns=len(drawn.turns),
        read_rules=rules,
        no_read_rules=no_read_rules,
    )


def _standing_for_all(turns: Array) -> Array:
    """Rewards with the mean of the rated turns. Counting the rest as 0 would shrink gaps in reward, and not in cost."""
    rated, rewards = turns["rewarded"], turns["reward"]
    mean, share = (rewards[rated].mean(), rated.mean()) if rated.any() else (0.0, 1.0)
    filled: Array = np.where(rated, mean + (rewards - mean) / share, mean)
    return filled


def _withheld(comparison: Comparison) -> Comparison:
    return comparison._replace(difference=Estimate(comparison.difference.value), verdict="unclear", more_needed=None)
