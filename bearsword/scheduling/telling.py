"""Joins a learner to a play, for one that is told more than features and rewards, or is told them late."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from bearsword.bandits import Bandit
from bearsword.bandits.arms import FORCED
from bearsword.bandits.candidates import Offer, as_records, tokens_in
from bearsword.bandits.informed import RECALLABLE_TURNS, Outcome, Policy, Turn
from bearsword.scheduling.play import Play


def told(bandit: Any, play: Play) -> Bandit:
    """The learner, as the loop of a run on this play calls it."""
    if getattr(bandit, "is_informed", False):
        return _Informing(bandit, play)
    waits = (play.reward_delay or play.withholds_rewards) and not getattr(bandit, "is_told", False)
    rewarded = _Waiting(bandit, play) if waits else bandit
    return _Hearing(rewarded, bandit.hear, play) if hasattr(bandit, "hear") else rewarded


def _is_rewarded(play: Play) -> bool:
    return not (play.withholds_rewards and play.clues[0]["unrewarded"])


class _Informing:
    """The host of a `Policy` that plays one episode at a time."""

    def __init__(self, policy: Policy, play: Play) -> None:
        self._policy, self._play, self._episode, self.arms = policy, play, b"", len(policy.costs)
        self._costs, self._records = policy.costs, deque[bytes](maxlen=RECALLABLE_TURNS)
        self._late = deque[tuple[bytes, Outcome] | None]([None] * play.reward_delay)
        self._observes, self._found = policy.observes and play.has_replies, as_records([])
        self._offer = policy.offer if play.searches else Offer.TOP

    def select(self, context: Any = None) -> int:
        text, words = self._play.text_and_words()
        turn = Turn(
            context, text, words, self._episode, int(self._play.clues["safeguard"][0]), tokens_in(text) if text else 0
        )
        arm, record = self._policy.decide(turn)
        self._episode = turn.episode
        if self._offer and FORCED[arm, 0]:
            self._found = as_records(candidates := self._play.candidates() if self._offer == Offer.CANDIDATES else [])
            if candidates:
                record = self._policy.pick(record, self._found, (one.text for one in candidates), text or "")
            self._play.show(self._offer, self._found["shown"].nonzero()[0].tolist())
        self._records.append(record)
        return arm

    def update(self, arm: int, reward: float) -> None:
        records, (surcharge, ages) = self._records, self._play.surcharge_and_ages()
        if self._observes and FORCED[arm, 0] and len(self._found):
            self._found["use"] = self._play.clues["candidates"]["use"][0, : len(self._found)]
            self._policy.observe(records[-1], self._found)
        recalled = [records[-1 - age] if 0 < age < len(records) else None for age in ages]
        cost = self._costs[arm] + surcharge
        outcome = Outcome(reward, reward + cost, cost, recalled)
        self._late.append((records[-1], outcome) if _is_rewarded(self._play) else None)
        if due := self._late.popleft():
            self._policy.learn(*due)

    def end_episode(self) -> None:
        self._policy.finish(self._episode, 0.0)
        self._episode = b""

    @property
    def probability(self) -> float:
        return float(getattr(self._policy, "probability", math.nan))


class _Waiting:
    """Gives `update` each reward when it is due. A select that gets none is given up when one would have come."""

    def __init__(self, bandit: Any, play: Play) -> None:
        self._bandit, self._play, self._context, self.arms = bandit, play, None, bandit.arms
        self._late = deque[tuple[int, float | None, Any]]()

    def select(self, context: Any = None) -> int:
        self._context = context.copy()
        return int(self._bandit.select(context))

    def update(self, arm: int, reward: float) -> None:
        self._late.append((arm, reward if _is_rewarded(self._play) else None, self._context))
        if len(self._late) > self._play.reward_delay:
            arm, due, context = self._late.popleft()
            if due is None:
                self._bandit.give_up(arm, context)
            else:
                self._bandit.update(arm, due, context)

    def end_episode(self) -> None:
        self._bandit.end_episode()

    @property
    def probability(self) -> float:
        return float(self._bandit.probability)


class _Hearing:
    """A user's class with `hear` is given the `CLUES` at the start of each episode, and after each turn."""

    def __init__(self, bandit: Any, hear: Callable[[Any], None], play: Play) -> None:
        self._bandit, self._hear, self._play, self._begins, self.arms = bandit, hear, play, True, bandit.arms

    def select(self, context: Any = None) -> int:
        if self._begins:
            self._begins = False
            self._hear(self._play.clues[0].copy())
        return int(self._bandit.select(context))

    def update(self, arm: int, reward: float) -> None:
        self._hear(self._play.clues[0].copy())
        self._bandit.update(arm, reward)

    def end_episode(self) -> None:
        self._begins = True
        self._bandit.end_episode()

    @property
    def probability(self) -> float:
        return float(self._bandit.probability)
