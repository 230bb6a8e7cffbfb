"""Which part of a log is old enough to count.

A price is charged at once, and a reward comes later. Counting the newest turns would favour the cheaper side, and
counting only what has finished would favour the side that finishes sooner. So both sides are cut at one time.
"""

import numpy as np

from bearsword.experiments.evaluation.history import History

_MOSTLY = 0.9
# A few conversations that go on and on must not hold back all that began after them.
_OPEN_TOLERATED = 0.01
_LONGEST_HOLD = 7 * 24 * 3600


def paid_at_end(history: History) -> bool:
    """Whether rewards are for whole conversations: given to `end`, or to hardly any turn but the last."""
    if not np.isnan(history.conversations["end_reward"]).all():
        return True
    places, turns = history.turns["conversation"], history.turns
    lengths, last = history.totals(), np.zeros(len(history.conversations), np.int64)
    np.maximum.at(last, places, np.arange(len(turns)))
    paid = turns["rewarded"] & (turns["reward"] != history.default_reward) & (lengths > 1)[places]
    return bool(paid[last[lengths > 0]].sum() > _MOSTLY * paid.sum())


def settled_turns(history: History) -> History:
    """Those before the first that still awaits its reward."""
    return history.only(np.ones(len(history.conversations), bool), np.cumsum(history.turns["waiting"]) == 0)


def settled_conversations(history: History) -> History:
    """Those that began before the ones that are still open."""
    conversations, turns = history.conversations, history.turns
    paid = ~np.isnan(conversations["end_reward"])
    over = paid if paid.any() else conversations["ended"]  # The reward may come in a second call of `end`.
    is_open = ~over & (abs(conversations["last"] - history.now) < history.reward_wait)
    if turns["rewarded"].any():
        is_open |= history.totals(turns["waiting"]) > 0
    is_open &= conversations["started"] > history.now - _LONGEST_HOLD
    may_cut = ~is_open
    for side in conversations["to_learner"], ~conversations["to_learner"]:
        may_cut &= np.cumsum(is_open & side) <= _OPEN_TOLERATED * np.cumsum(side)
    return history.only(np.arange(len(conversations)) <= np.flatnonzero(may_cut).max(initial=-1))
