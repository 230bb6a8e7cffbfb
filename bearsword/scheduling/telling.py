"""Joins a learner to a play, for one that is told more than features and rewards."""

import math
from collections import deque
from typing import Any

from bearsword.bandits import Bandit
from bearsword.bandits.informed import RECALLABLE_TURNS, Outcome, Policy, Turn
from bearsword.scheduling.play import Play


def told(bandit: Any, play: Play) -> Bandit:
    """The learner, as the loop of a run on this play calls it."""
    if getattr(bandit, "is_informed", False):
        return _Informing(bandit, play)
    return _Hearing(bandit, play) if hasattr(bandit, "hear") else bandit


class _Informing:
    """The host of a `Policy` that plays one episode at a time, and has each outcome before the next turn."""

    def __init__(self, policy: Policy, play: Play) -> None:
        self._policy, self._play, self._episode, self.arms = policy, play, b"", len(policy.costs)
        self._costs, self._records = policy.costs, deque[bytes](maxlen=RECALLABLE_TURNS)

    def select(self, context: Any = None) -> int:
        arm, record = self._policy.decide(turn := Turn(context, *self._play.text_and_words(), self._episode))
        self._episode = turn.episode
        self._records.append(record)
        return arm

    def update(self, arm: int, reward: float) -> None:
        records, (surcharge, ages) = self._records, self._play.surcharge_and_ages()
        recalled = [records[-1 - age] if 0 < age < len(records) else None for age in ages]
        cost = self._costs[arm] + surcharge
        self._policy.learn(records[-1], Outcome(reward, reward + cost, cost, recalled))

    def end_episode(self) -> None:
        self._policy.finish(self._episode, 0.0)
        self._episode = b""

    @property
    def probability(self) -> float:
        return float(getattr(self._policy, "probability", math.nan))


class _Hearing:
    """A user's class with `hear` is given the `CLUES` at the start of each episode, and before each reward."""

    def __init__(self, bandit: Any, play: Play) -> None:
        self._bandit, self._play, self._begins, self.arms = bandit, play, True, bandit.arms

    def select(self, context: Any = None) -> int:
        if self._begins:
            self._begins = False
            self._bandit.hear(self._play.clues[0].copy())
        return int(self._bandit.select(context))

    def update(self, arm: int, reward: float) -> None:
        self._bandit.hear(self._play.clues[0].copy())
        self._bandit.update(arm, reward)

    def end_episode(self) -> None:
        self._begins = True
        self._bandit.end_episode()

    @property
    def probability(self) -> float:
        return float(self._bandit.probability)
