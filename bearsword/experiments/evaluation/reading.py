"""From a Scheduler's log to arrays. The features, which are most of a log, pass through a batch at a time."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from bearsword.bandits.arms import MAX_READS
from bearsword.experiments.evaluation.history import CONVERSATION, TURN, History
from bearsword.experiments.evaluation.read_rules import ReadRule, reads_by
from bearsword.scheduling.live.log import Log, LoggedDecision, Period
from bearsword.scheduling.live.tallies import tallies_of
from bearsword.support.kernels import Array

UNKNOWN_CHANCES = (math.nan,) * (MAX_READS + 1)
_BATCH = 10_000


def batches(decisions: Iterator[LoggedDecision]) -> Iterator[tuple[list[LoggedDecision], Array]]:
    """Decisions, with their features as rows."""
    while batch := list(islice(decisions, _BATCH)):
        yield batch, np.array([decision.features for decision in batch])


def read_history(log: Log, rules: Mapping[str, ReadRule], period: Period) -> History:
    settings, places, conversations = period.settings, {}, []
    users: dict[str | None, int] = {None: 0}
    default_reward = log.settings.default_reward or 0.0
    for place, one in enumerate(one for one in log.conversations() if one.period == period.number):
        places[one.number], end_reward = place, math.nan if one.end_reward is None else one.end_reward
        user = users.setdefault(one.user, len(users))
        conversations.append(
            (one.side == "learner", one.share, one.started, one.last, one.ended, end_reward, one.whole, user)
        )
    turns, reads = [np.empty(0, TURN)], [reads_by(rules, log.features, np.empty((0, len(log.features))))]
    for batch, features in batches(one for one in log.decisions() if one.conversation in places):
        rows = [
            (
                places[decision.conversation],
                decision.arm,
                decision.read_chances or UNKNOWN_CHANCES,
                decision.status == "waiting",
                decision.status == "rewarded",
                default_reward if decision.reward is None else decision.reward,
                decision.cost,
                decision.replied,
                decision.shadowed,
                0,
            )
            for decision in batch
        ]
        turns.append(np.array(rows, TURN))
        turns[-1]["tally"] = tallies_of([one.candidates for one in batch], [one.check for one in batch])
        reads.append(reads_by(rules, log.features, features))
    return History(
        conversations=np.array(conversations, CONVERSATION),
        turns=np.concatenate(turns),
        rule_reads={name: np.concatenate([each[name] for each in reads]) for name in rules},
        arm_prices=np.array(settings.charges()),
        share=settings.share,
        reward_wait=log.settings.reward_wait,
        default_reward=default_reward,
        now=log.now,
        recall=settings.recall,
        rates_some=log.settings.default_reward is None,
    )
