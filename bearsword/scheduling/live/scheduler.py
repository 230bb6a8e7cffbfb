"""Decides the forced steps of many conversations at once, and credits each reward to its decision whenever it comes."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from bearsword.bandits.arms import DEPTHS, FORCED
from bearsword.bandits.candidates import Offer
from bearsword.scheduling.explaining import explain
from bearsword.scheduling.live import metrics, opening, outages, picking, reports
from bearsword.scheduling.live.changes import Edit
from bearsword.scheduling.live.checks import (
    Name,
    checked_amount,
    checked_count,
    checked_features,
    checked_ids,
    checked_list,
    checked_name,
    checked_reward,
    checked_text,
)
from bearsword.scheduling.live.copies import Specs
from bearsword.scheduling.live.deciding import Decider
from bearsword.scheduling.live.found import candidates_of, parts_of
from bearsword.scheduling.live.learners import Learners
from bearsword.scheduling.live.memory_store import MemoryStore
from bearsword.scheduling.live.policy import LivePolicy
from bearsword.scheduling.live.records import SIDES, WAITING, Entry, Span, id_of, id_pattern
from bearsword.scheduling.live.records import Decision as Decision
from bearsword.scheduling.live.rewards import Rewards
from bearsword.scheduling.live.settings import Named, SchedulerSetup, Settings, spec_of
from bearsword.scheduling.live.store import SchedulerStore
from bearsword.scheduling.text_features import letters_of
from bearsword.scheduling.use import uses
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array
from bearsword.support.postgres.address import Address, Location, located

if TYPE_CHECKING:
    from bearsword.scheduling.live.postgres.store import PostgresStore
    from bearsword.support.postgres.database import Database

_SETTLED_AT_ONCE = 16  # So that no call is slow, however many decisions are overdue.
_PRUNED_AT_ONCE = 2000
_STEPS = FORCED.tolist()

Row = TypeVar("Row")
Defer = Callable[[Callable[[], None]], object]


class Scheduler:
    """Tells your agent when to read and write its memory, and learns from the rewards.

    Examples:
        >>> scheduler = Scheduler(learner="each-turn")
        >>> decision = scheduler.decide("conversation-7", text="Where do I live?")
        >>> decision.reads, decision.write, scheduler.reward(decision.id, 1.0)
        (3, 1, True)

    With a `path`, all is kept in an SQLite file or, if it is a `postgresql://` URL, in that database. A setting that is
    left out stays as it is stored. The settings are `share`, `context`, `op_cost`, `read_cost`, `append_cost`,
    `summary_cost`, `token_cost`, `one_search`, `features`, `max_ops`, `reward_wait`, `default_reward`, `lossy_writes`,
    `recall` and `seed`. docs/scheduler.md explains them.
    """

    def __init__(
        self,
        path: Location | None = None,
        learner: Named | None = None,
        *,
        baseline: Named | None = None,
        clock: Callable[[], float] = time.time,
        **settings: Any,
    ) -> None:
        given = {name: value for name, value in settings.items() if value is not None or name != "share"}
        specs = [
            None if named is None else spec_of(named, side)
            for side, named in zip(SIDES, (learner, baseline), strict=True)
        ]
        place = None if path is None or path == ":memory:" else located(path)
        self.path, self.clock = place.absolute() if isinstance(place, Path) else None, clock
        self.database: Database | None = None
        self._remote: PostgresStore | None = None
        self._store, self._learners = self._open(place, given, specs)
        self._transaction, self._token = self._learners.transaction, self._store.token
        self._match_id = id_pattern(self._token).fullmatch
        self._decider, self._rewards = Decider(self._store, self._learners), Rewards(self._store, self._learners)
        if self.database:
            outages.ride_out(self, self.database, id_of(self._token, "", 0))

    @property
    def settings(self) -> Settings:
        """The settings in force, with those that came from the file."""
        return self._learners.setup.settings

    @property
    def paused(self) -> bool:
        """Whether every turn goes to the baseline, as of this Scheduler's latest call."""
        return self._learners.setup.paused

    @property
    def shows_all_notes(self) -> bool:
        """Whether a decision's `depth` may be None, as that of `full-context` is."""
        return any(policy.offer == Offer.ALL for policy in self._learners.policies)

    def decide(
        self,
        conversation: Name,
        text: str | None = "",
        features: Mapping[str, float] | None = None,
        may_delay: bool = False,
        *,
        notes: int | None = None,
        user: Name | None = None,
    ) -> Decision:
        """The forced steps of a conversation's next turn. `notes` is how many its store holds, if you know.

        Every decision has a write, unless `may_delay` says that you keep each unwritten message and will save it later.
        All the conversations of one `user` go to the same side, as they share a store.
        """
        name, own = checked_name(conversation), None if features is None else checked_features(features)
        text = checked_text(text)
        notes = None if notes is None else checked_count(notes, "notes")
        (letters, asks), store, rewards = letters_of(text), self._store, self._rewards
        key, user = store.key_of(name), None if user is None else checked_name(user, "A user's name")
        with self._transaction:
            one, now = store.conversation(key), self._now()
            if own and not own.keys() <= self._decider.observing.places.keys():
                names = sorted(own.keys() - self._decider.observing.places.keys())
                self._learners.change(partial(SchedulerSetup.with_features, names=names), now)
                self._follow_setup()
            if not rewards.due - 2 * rewards.wait <= now < rewards.due and not self._remote:
                rewards.settle_overdue(now, _SETTLED_AT_ONCE)
            if one is None or one.ended or one.period < self._decider.period:
                one = self._decider.start(name, key, one, user, now)
            if notes is not None:
                one.notes = notes
            entry = self._decider.decide(one, text, letters, asks, own, may_delay, now)
        (reads, write), policies = _STEPS[entry.arm], self._learners.policies
        id = f"{self._token}{entry.tag}-{entry.number}"  # `id_of`, without the time of a call.
        depth = picking.depth_of(entry, policies)
        return metrics.decided(Decision(id, reads, write, entry.arm, SIDES[entry.side], depth), entry.check)

    def pick(self, id: str, found: Iterable[Row], text: str | None = "", *, defer: Defer | None = None) -> list[Row]:
        """Which of the notes that a decision's search found to show. `text` is the turn's, for a class of your own.

        Each is `(id, text)`, `(id, text, score)` or `(id, text, score, time)`, and the best match comes first. It may
        be called again for one decision, as on a retry, but only the first call is logged. `defer` is handed the
        logging to do later, so that this call need not wait for a database's server.
        """
        if not isinstance(found, Iterable):
            raise UserError(f"found must be a list of the notes that a search found, not a {type(found).__name__}.")
        rows, text = list(found), checked_text(text)
        with self._transaction:
            if (entry := self._entry(id, at_hand=defer is not None)) is None:
                return rows[: DEPTHS[-1]]
            policies = self._learners.policies
            policy, depth = policies[entry.side], picking.depth_of(entry, policies)
            candidates = candidates_of(rows := rows[:depth], entry.time)
            if not depth:
                return rows
            if is_quick := policy.offer != Offer.CANDIDATES or policy.is_built_in:
                records = picking.picked(entry, policies, candidates)
                if not defer:
                    picking.keep_pick(self._store, entry, candidates, records)
        if not is_quick:  # A user's class may ask a model, so nobody waits for it.
            records = picking.picked(entry, policies, candidates, (parts_of(row)[0] for row in rows), text)
        if defer:
            defer(partial(self._log_pick, id, candidates, records))
        elif not is_quick:
            self._log_pick(id, candidates, records)
        return [rows[rank] for rank in picking.shown_ranks(candidates, entry.number)]

    def replied(self, id: str, reply: str, notes: Iterable[Any], said: Iterable[str] = ()) -> bool:
        """Learn from a turn's reply which notes it used. No text is kept. False if it was not counted.

        `notes` is what `pick` returned. `said` is the texts of the conversation up to the reply, since a reply that
        repeats those has used no note.
        """
        texts = [parts_of(row)[0] for row in checked_list(notes, "notes")]
        earlier = map(checked_text, checked_list(said, "said"))
        return self.used(id, [use.flag for use in uses(checked_text(reply), texts, earlier)])

    def used(self, id: str, used: Iterable[bool | None]) -> bool:
        """`replied`, for a measure of your own, such as citations. None stands for a note that it cannot judge."""
        flags = checked_list(used, "used")
        with self._transaction:
            if (entry := self._entry(id)) is None or entry.candidates is None or entry.replied:
                return False
            picking.learn_use(self._store, entry, self._learners.policies, flags)
            return True

    def done(
        self,
        id: str,
        read: Iterable[Name] | None = None,
        wrote: Iterable[Name] | None = None,
        *,
        tokens: float | None = None,
        exchanges: int | None = None,
    ) -> None:
        """Say what a turn did, all at once or bit by bit. The first report of each argument counts.

        `read` and `wrote` are your own ids of notes, the best match first. `tokens` are those of the notes that were
        read. `exchanges` is how much of `context` the turn took up, if not 1.
        """
        read_ids = None if read is None else checked_ids(read, "read")
        written = None if wrote is None else checked_ids(wrote, "wrote")
        tokens = None if tokens is None else checked_amount(tokens, "tokens")
        exchanges = None if exchanges is None else checked_count(exchanges, "exchanges")
        with self._transaction:
            if entry := self._entry(id):
                reports.keep(self._store, entry, read_ids, written, tokens, exchanges, self.settings.token_cost)

    def charge(self, id: str, cost: float) -> None:
        """Add to what a turn cost, as for a delayed write that no decision asked for."""
        cost = checked_amount(cost, "cost")
        with self._transaction:
            if entry := self._entry(id):
                entry.cost += cost
                self._store.put_entry(entry)

    def reward(self, id: str, reward: float) -> bool:
        """Reward a decision, before prices. False if it was not counted, as it had a reward or its wait was over."""
        reward = checked_reward(reward)
        with self._transaction:
            entry, now = self._entry(id), self._now()
            if entry is None or entry.status != WAITING or not self._rewards.credit(entry, reward, now):
                return False
            if self._remote:
                self._remote.make_durable()
            return True

    def cleared(self, conversation: Name) -> None:
        """Say that the conversation's context was emptied or compacted."""
        key = self._store.key_of(checked_name(conversation))
        with self._transaction:
            if one := self._store.conversation(key):
                one.cleared = True
                self._store.put_conversation(one)

    def end(self, conversation: Name, reward: float | None = None) -> bool:
        """End a conversation, perhaps with a reward for the whole of it. False if that had been done already."""
        key = self._store.key_of(checked_name(conversation))
        reward = None if reward is None else checked_reward(reward)
        with self._transaction:
            if (one := self._store.conversation(key)) is None:
                if reward is None:
                    return False
                raise UserError(f"There is no conversation {conversation!r:.80} to reward: it has had no decision.")
            if one.ended and (reward is None or one.end_reward is not None):
                return False
            self._rewards.finish(one, reward, now := self._now())
            one.last, one.ended, one.end_reward = now, True, reward
            self._store.put_conversation(one)
            if self._remote and reward is not None:
                self._remote.make_durable()
            return True

    def pause(self) -> None:
        """Send every turn to the baseline, or to `each-turn` if there is none, in every process and until `resume`."""
        self._change(lambda setup: setup.switched(paused=True))

    def resume(self) -> None:
        """Give the learner its share of the turns again."""
        self._change(lambda setup: setup.switched(paused=False))

    def change(self, **settings: Any) -> None:
        """Change settings such as `recall` or a price, in every process. Later Schedulers' arguments leave them so."""
        self._change(lambda setup: setup.changed(settings))

    def prune(self, older_than: float | timedelta, *, idle: bool = False) -> int:
        """Delete the log of decisions older than so many seconds, and return how many went. What was learned stays.

        A conversation that never ended keeps its counters, unless `idle` is set and it has had no turn since then.
        """
        age = older_than.total_seconds() if isinstance(older_than, timedelta) else older_than
        now, total, deleted = self.clock(), 0, 1
        latest = now + self._rewards.wait  # Any later, and its clock was wrong.
        spared = Span(now - checked_amount(age, "older_than"), latest)
        after: int | None = 0
        # In many short transactions, so that decisions go on meanwhile.
        while deleted or self._rewards.due < spared.start:
            with self._transaction:
                self._rewards.settle_overdue(self._now(), _PRUNED_AT_ONCE)
                total += (deleted := self._store.prune_entries(spared, _PRUNED_AT_ONCE))
        while after is not None:
            with self._transaction:
                after = self._store.prune_conversations(spared, idle, after, _PRUNED_AT_ONCE)
        return total

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what the learner has learned, as a file for `warm_start` in a sweep or in another Scheduler."""
        self._learners.saved().model_copy(update={"progress": None}).write(Path(path))

    def explain(self, texts: Iterable[str] = ()) -> str:
        """What a `default` learner has learned, and why it saves nothing if it does not. See `bearsword.explain`."""
        return explain(LivePolicy.resumed(self._learners.saved(), self._learners.setup).bandit, texts)

    def close(self) -> None:
        """Let go of the file or the database, as the end of a `with` block does."""
        self._learners.close()

    def foresee(self, conversation: str) -> None:
        """For ScheduledMemory. Have what `decide` reads come with the next round trip of its transaction."""
        if self._remote:
            self._remote.foresee(self._remote.key_of(conversation))

    def foresee_pick(self, id: str) -> None:
        """Likewise, for a `pick` with `defer`."""
        if self._remote and (found := self._match_id(id)):
            self._remote.fetch_ahead(int(found[2]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(
        self, place: Path | Address | None, given: dict[str, Any], specs: Specs
    ) -> tuple[SchedulerStore, Learners]:
        if self.path:
            return opening.in_a_file(self.path, given, specs, self.clock)
        if not isinstance(place, Address):
            return MemoryStore(lambda entry: self._rewards.expire(entry)), Learners(given, specs)
        from bearsword.support.postgres.database import Database

        self.database = Database(place)
        self.clock = self.database.now if self.clock is time.time else self.clock
        self._remote, learners = opening.on_a_server(self.database, given, specs, self.clock)
        learners.settle = self._settle_some
        return self._remote, learners

    def _now(self) -> float:
        """Also takes up any change that another process has made to the setup."""
        if self._decider.setup is not self._learners.setup:
            self._follow_setup()
        return self.clock()

    def _follow_setup(self) -> None:
        self._decider = Decider(self._store, self._learners)
        self._rewards.follow_setup()

    def _change(self, edit: Edit) -> None:
        with self._transaction:
            self._learners.change(edit, self.clock())

    def _entry(self, id: str, at_hand: bool = False) -> Entry | None:
        """None for a decision that was made, but is not kept. One that is `at_hand` is only to be read."""
        if isinstance(id, str) and (found := self._match_id(id)):
            if not (number := int(found[2])):
                return None
            entry = self._remote.entry_at_hand(number) if at_hand and self._remote else None
            entry = entry or self._store.entry(number)
            if entry and entry.tag == found[1]:
                return entry
            if self._store.may_have_dropped(number, entry):
                return None
        raise UserError(f"{id!r:.80} is not the id of a decision that this Scheduler made. Give `decision.id`.")

    def _log_pick(self, id: str, candidates: Array, records: tuple[bytes, bytes | None]) -> None:
        with self._transaction:
            picking.keep_pick(self._store, self._entry(id), candidates, records)

    def _settle_some(self) -> bool:
        """With a server this is done in the background, as it takes round trips. Return whether there are more."""
        with self._transaction:
            self._rewards.settle_overdue(now := self._now(), _PRUNED_AT_ONCE)
            return self._rewards.due < now
