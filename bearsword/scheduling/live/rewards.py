"""Crediting each reward to its decision, and settling the decisions whose reward never came."""

from array import array

from bearsword.bandits.informed import Outcome
from bearsword.scheduling.live.learners import Learners
from bearsword.scheduling.live.records import REWARDED, ConversationState, Entry
from bearsword.scheduling.live.store import SchedulerStore


class Rewards:
    """Each method is called within a transaction."""

    def __init__(self, store: SchedulerStore, learners: Learners) -> None:
        self._store, self._learners = store, learners
        self.follow_setup()

    def follow_setup(self) -> None:
        self.wait, self._has_had_one = self._learners.setup.settings.reward_wait, self._learners.setup.rewarded
        self.due = 0.0
        """When a decision may next be overdue."""

    def credit(self, entry: Entry, reward: float, now: float) -> bool:
        """For a decision that is still waiting. False if its wait is over."""
        if now >= entry.time + self.wait:
            self.expire(entry)
            return False
        if not self._has_had_one:
            self._note_first(now)
        if entry.teaches:
            self._teach(entry, reward)
        entry.status, entry.reward = REWARDED, reward
        self._store.put_entry(entry)
        return True

    def finish(self, one: ConversationState, reward: float | None, now: float) -> None:
        """Tell a conversation's learner that it is over, with any reward for the whole of it."""
        policy, setup = self._learners.policies[one.side], self._learners.setup
        if reward is not None and not setup.rewarded:
            self._note_first(now)
        if reward is not None and policy.learns:
            each = (setup.settings.default_reward or 0.0) if policy.takes_episode_reward else reward
            for entry in self._store.teaching(one):
                self._teach(entry, each)
                self._store.put_entry(entry)
        if policy.takes_episode_reward or not one.ended:
            policy.finish(one.episode, reward or 0.0)

    def settle_overdue(self, now: float, limit: int) -> None:
        """Settle the oldest decisions whose wait is over, and note when to look again."""
        entries, self.due = self._store.overdue(now, self.wait, limit)
        for entry in entries:
            self.expire(entry)

    def expire(self, entry: Entry) -> None:
        """No reward has come in time, which says nothing unless the user has said what it means."""
        setup, policy = self._learners.setup, self._learners.policies[entry.side]
        entry.status, entry.reward = setup.settings.status_after_wait, setup.settings.default_reward
        if entry.teaches and not policy.is_informed and entry.reward is None:
            policy.give_up(entry.record + entry.observation)
        # Defaults alone would teach that memory is worthless, before rewards are even wired up.
        elif entry.teaches and entry.reward is not None and (setup.rewarded or not policy.is_informed):
            self._teach(entry, entry.reward, imputed=True)
        entry.teaches = False
        self._store.put_entry(entry)

    def _note_first(self, now: float) -> None:
        self._learners.change(lambda setup: setup.model_copy(update={"rewarded": True}), now)

    def _teach(self, entry: Entry, reward: float, imputed: bool = False) -> None:
        entry.teaches, policy, record = False, self._learners.policies[entry.side], entry.record
        outcome = Outcome(reward - entry.cost, reward, entry.cost, (), imputed)
        if not policy.is_informed:
            record += entry.observation
        elif entry.recalled:
            writers = self._store.entries(array("q", entry.recalled))
            outcome.recalled = [writer.record if writer and writer.side == entry.side else None for writer in writers]
        policy.learn(record, outcome)
