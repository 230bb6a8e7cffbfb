"""Decides the forced steps of many conversations at once, and credits each reward to its decision whenever it comes."""

import hashlib
import os
import re
import time
from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from bearsword.bandits.arms import ARM_COUNT, DEPTHS, FORCED, Write
from bearsword.bandits.candidates import Offer, tokens_in
from bearsword.bandits.informed import MAX_RECALLED, Outcome, Safeguard, Turn
from bearsword.scheduling.explaining import explain
from bearsword.scheduling.live import cap, metrics, outages, picking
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
from bearsword.scheduling.live.file_store import FileStore
from bearsword.scheduling.live.found import candidates_of, parts_of
from bearsword.scheduling.live.learners import Learners, SharedLearners
from bearsword.scheduling.live.memory_store import MemoryStore
from bearsword.scheduling.live.observing import Observing
from bearsword.scheduling.live.policy import CERTAIN, UNKNOWN, LivePolicy
from bearsword.scheduling.live.records import (
    BASELINE,
    LEARNER,
    REWARDED,
    SIDES,
    TAG_BYTES,
    WAITING,
    ConversationState,
    Entry,
    Span,
    id_of,
)
from bearsword.scheduling.live.records import Decision as Decision
from bearsword.scheduling.live.settings import Named, SchedulerSetup, Settings, spec_of
from bearsword.scheduling.live.store import SchedulerStore
from bearsword.scheduling.text_features import letters_of
from bearsword.scheduling.use import uses
from bearsword.support.databases import is_unused
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array
from bearsword.support.postgres.address import Address, Location, located

if TYPE_CHECKING:
    from bearsword.scheduling.live.postgres.store import PostgresStore
    from bearsword.support.postgres.database import Database

_SETTLED_AT_ONCE = 16  # So that no call is slow, however many decisions are overdue.
_PRUNED_AT_ONCE = 2000
_STEPS = FORCED.tolist()
_WITH_A_WRITE = [arm if write else arm + Write.APPEND for arm, (_, write) in enumerate(_STEPS)]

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
        opened = self._connect(place, given, specs) if isinstance(place, Address) else self._open(given, specs)
        self._store, self._learners = opened
        self._transaction, self._token = self._learners.transaction, self._store.token
        self._match_id = re.compile(
            rf"{self._token}((?:[0-9a-f]{{{2 * TAG_BYTES}}})?)-(0|[1-9][0-9]{{0,17}})"
        ).fullmatch
        self._follow_setup()
        if self.database:
            outages.ride_out(self, self.database, id_of(self._token, "", 0))

    def _open(self, given: dict[str, Any], specs: Any) -> tuple[SchedulerStore, Learners]:
        if self.path is None:
            return MemoryStore(self._expire), Learners(given, specs)
        if is_unused(self.path):
            Learners(given, specs)  # A mistake in the arguments leaves no file behind.
        store = FileStore(self.path)
        try:
            return store, SharedLearners(store, given, specs, self.clock())
        except BaseException:
            store.close()
            raise

    def _connect(self, address: Address, given: dict[str, Any], specs: Any) -> tuple[SchedulerStore, Learners]:
        from bearsword.scheduling.live.postgres.learners import PostgresLearners
        from bearsword.scheduling.live.postgres.store import PostgresStore
        from bearsword.support.postgres.database import Database

        self.database = database = Database(address)
        self.clock = database.now if self.clock is time.time else self.clock
        try:
            self._remote = PostgresStore(database)
            learners = PostgresLearners(self._remote, given, specs, self.clock())
        except BaseException:
            database.close()
            raise
        learners.settle = self._settle_some
        return self._remote, learners

    def _follow_setup(self) -> None:
        self._setup = setup = self._learners.setup
        self._observing, self._due = Observing(setup), 0.0
        self._charges, self._operations = setup.settings.charges(), setup.settings.operations()
        self._max_ops, self._wait, self._period = setup.settings.max_ops, setup.settings.reward_wait, setup.period
        self._has_shadow = setup.paused or not setup.settings.share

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
        (letters, asks), store = letters_of(text), self._store
        key, user = store.key_of(name), None if user is None else checked_name(user, "A user's name")
        with self._transaction:
            one, now = store.conversation(key), self._now()
            if own and not own.keys() <= self._observing.places.keys():
                names = sorted(own.keys() - self._observing.places.keys())
                self._learners.change(partial(SchedulerSetup.with_features, names=names), now)
                self._follow_setup()
            if not self._due - 2 * self._wait <= now < self._due and not self._remote:
                self._settle_overdue(now)
            if one is None or one.ended or one.period < self._period:
                one = self._start(name, key, one, user, now)
            if notes is not None:
                one.notes = notes
            turn, policy = self._observing.next_turn(one, letters, asks, own), self._learners.policies[one.side]
            turn.text, turn.tokens = text, tokens_in(text)
            chosen, record = policy.decide(turn)
            one.episode, observation, probabilities = turn.episode, turn.features.tobytes(), policy.read_probabilities()
            check = policy.check()
            shadow = self._look_on(one, turn) if self._has_shadow and one.side == BASELINE else None
            turn.text, must_write = None, bool(turn.safeguard) and not may_delay
            arm = wanted = _WITH_A_WRITE[chosen] if must_write else chosen
            if self._max_ops is not None and one.side == LEARNER:
                arm, probabilities = self._capped(self._max_ops, one, wanted, probabilities, must_write)
            if arm != chosen:
                record = policy.overruled(record, arm)
            decided = arm, arm != wanted, observation, probabilities, record, self._charges[arm], policy.learns
            entry = Entry(0, one.number, key, one.latest, one.side, now, *decided)
            entry.check, entry.shadow = 0.0 if entry.capped else check, shadow
            store.add_entry(entry)
            reads, writes = self._operations[arm]
            one.last, one.latest, one.arm, one.exchanges, one.cleared = now, entry.number, arm, 1, False
            one.turns += 1
            one.reads += reads
            one.writes += writes
            one.notes += writes
            store.put_conversation(one)
        reads, write = _STEPS[arm]
        id = f"{self._token}{entry.tag}-{entry.number}"  # `id_of`, without the time of a call.
        depth = self._depth(entry) if shadow else picking.DEPTH[policy.offer][reads]
        return metrics.decided(Decision(id, reads, write, arm, SIDES[entry.side], depth), entry.check)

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
            policy, depth = policies[entry.side], self._depth(entry)
            candidates = candidates_of(rows := rows[:depth], entry.time)
            if not depth:
                return rows
            if is_quick := policy.offer != Offer.CANDIDATES or policy.is_built_in:
                records = picking.picked(entry, policies, candidates)
                if not defer:
                    self._keep_pick(entry, candidates, *records)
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
            candidates = picking.with_use(entry, flags)
            entry.candidates, entry.replied = candidates.tobytes(), True
            policy = self._learners.policies[LEARNER if entry.shadow else entry.side]
            if policy.observes and len(candidates):
                policy.observe(entry.shadow or entry.record, candidates)
            self._store.put_entry(entry)
            metrics.replied(entry)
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
        store = self._store
        with self._transaction:
            if (entry := self._entry(id)) is None:
                return
            if read_ids is not None and entry.recalled is None:
                entry.recalled = array("q", store.writers_of(read_ids[:MAX_RECALLED], entry.conversation)).tobytes()
            if tokens is not None and entry.tokens is None:
                entry.tokens, entry.cost = tokens, entry.cost + self.settings.token_cost * tokens / 1000
            if written is not None and entry.notes is None:
                entry.notes = len(written)
                store.put_notes(written, entry)
                self._recount(entry, notes=len(written) - self._operations[entry.arm][1])
            if exchanges is not None and entry.exchanges is None:
                entry.exchanges = exchanges
                self._recount(entry, exchanges=exchanges)
            store.put_entry(entry)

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
            if entry is None or entry.status != WAITING:
                return False
            if now >= entry.time + self._wait:
                self._expire(entry)
                return False
            if not self._setup.rewarded:
                self._note_first_reward()
            if entry.teaches:
                self._teach(entry, reward)
            entry.status, entry.reward = REWARDED, reward
            self._store.put_entry(entry)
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
            policy = self._learners.policies[one.side]
            if reward is not None and not self._learners.setup.rewarded:
                self._note_first_reward()
            if reward is not None and policy.learns:
                each = (self.settings.default_reward or 0.0) if policy.takes_episode_reward else reward
                self._teach_waiting(one, each)
            if policy.takes_episode_reward or not one.ended:
                policy.finish(one.episode, reward or 0.0)
            one.last, one.ended, one.end_reward = self._now(), True, reward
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
        spared = Span(now - checked_amount(age, "older_than"), now + self._wait)  # Any later, and its clock was wrong.
        after: int | None = 0
        # In many short transactions, so that decisions go on meanwhile.
        while deleted or self._due < spared.start:
            with self._transaction:
                self._settle_overdue(self._now(), _PRUNED_AT_ONCE)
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

    def _now(self) -> float:
        """Also takes up any change that another process has made to the setup."""
        if self._setup is not self._learners.setup:
            self._follow_setup()
        return self.clock()

    def _change(self, edit: Edit) -> None:
        with self._transaction:
            self._learners.change(edit, self.clock())

    def _start(
        self, name: str, key: str, before: ConversationState | None, user: str | None, now: float
    ) -> ConversationState:
        """`before` is the last of that name. If only its period has ended, the new one goes on from its memory."""
        generation = before.generation + bool(before.ended) if before else 0
        share, side = 0.0 if self._setup.paused else self._setup.settings.share, LEARNER
        if share < 1:
            unit = f"{generation} {name}" if user is None else f"user {user}"
            drawn = hashlib.blake2b(f"{self._setup.settings.seed} {unit}".encode(errors="surrogatepass"))
            side = LEARNER if int.from_bytes(drawn.digest()[:6]) < share * 2**48 else BASELINE
        one = ConversationState(0, key, generation, side, share, now, 0, now)
        one.user, one.period = user and self._store.key_of(user), self._period
        if before and not before.ended:
            one.memory, one.arm, one.notes = before.memory, before.arm, before.notes
            one.exchanges, one.cleared, before.ended = before.exchanges, before.cleared, True
            self._store.put_conversation(before)
        self._store.add_conversation(one)
        return one

    def _capped(
        self, max_ops: float, conversation: ConversationState, arm: int, probabilities: bytes, must_write: bool
    ) -> tuple[int, bytes]:
        allowed = cap.allowance(max_ops, conversation)
        if allowed >= sum(self._operations[ARM_COUNT - 1]):
            return arm, probabilities
        capped = cap.within(allowed, arm, conversation, one_search=self.settings.one_search, must_write=must_write)
        return capped, CERTAIN[capped] if allowed <= must_write else UNKNOWN

    def _entry(self, id: str, at_hand: bool = False) -> Entry | None:
        """None for a decision that was made, but is not kept. One that is `at_hand` is only to be read."""
        if isinstance(id, str) and (found := self._match_id(id)):
            if not (number := int(found[2])):
                return None
            entry = (self._remote.entry_at_hand(number) if at_hand and self._remote else None) or self._store.entry(
                number
            )
            if entry and entry.tag == found[1]:
                return entry
            if self._store.may_have_dropped(number, entry):
                return None
        raise UserError(f"{id!r:.80} is not the id of a decision that this Scheduler made. Give `decision.id`.")

    def _depth(self, entry: Entry) -> int | None:
        offer = Offer.CANDIDATES if entry.shadow else self._learners.policies[entry.side].offer
        return picking.DEPTH[offer][entry.arm // len(Write)]

    def _look_on(self, one: ConversationState, turn: Turn) -> bytes | None:
        """While the baseline has every turn, a learner that picks notes says what it would have done. Its record."""
        learner, baseline = self._learners.policies
        if learner.offer != Offer.CANDIDATES or not learner.is_built_in or baseline.offer == Offer.ALL:
            return None
        shadow = replace(turn, episode=one.shadow or b"", safeguard=Safeguard.SHADOW)
        record, one.shadow = learner.decide(shadow)[1], shadow.episode
        return record

    def _log_pick(self, id: str, candidates: Array, records: tuple[bytes, bytes | None]) -> None:
        with self._transaction:
            self._keep_pick(self._entry(id), candidates, *records)

    def _keep_pick(self, entry: Entry | None, candidates: Array, record: bytes, shadow: bytes | None) -> None:
        if entry and entry.candidates is None:
            entry.candidates, entry.record, entry.shadow = candidates.tobytes(), record, shadow
            self._store.put_entry(entry)
            metrics.picked(entry)

    def _recount(self, entry: Entry, notes: int = 0, exchanges: int | None = None) -> None:
        if (notes or exchanges is not None) and (one := self._store.conversation(entry.key)):
            if one.number == entry.conversation:
                one.notes = max(one.notes + notes, 0)
            if exchanges is not None and one.latest == entry.number:
                one.exchanges = exchanges
            self._store.put_conversation(one)

    def _note_first_reward(self) -> None:
        self._learners.change(lambda setup: setup.model_copy(update={"rewarded": True}), self.clock())

    def _expire(self, entry: Entry) -> None:
        """No reward has come in time, which says nothing unless the user has said what it means."""
        settings, policy = self.settings, self._learners.policies[entry.side]
        entry.status, entry.reward = settings.status_after_wait, settings.default_reward
        if entry.teaches and not policy.is_informed and entry.reward is None:
            policy.give_up(entry.record + entry.observation)
        # Defaults alone would teach that memory is worthless, before rewards are even wired up.
        elif entry.teaches and entry.reward is not None and (self._learners.setup.rewarded or not policy.is_informed):
            self._teach(entry, entry.reward, imputed=True)
        entry.teaches = False
        self._store.put_entry(entry)

    def _teach(self, entry: Entry, reward: float, imputed: bool = False) -> None:
        entry.teaches, policy, record = False, self._learners.policies[entry.side], entry.record
        outcome = Outcome(reward - entry.cost, reward, entry.cost, (), imputed)
        if not policy.is_informed:
            record += entry.observation
        elif entry.recalled:
            writers = self._store.entries(array("q", entry.recalled))
            outcome.recalled = [writer.record if writer and writer.side == entry.side else None for writer in writers]
        policy.learn(record, outcome)

    def _teach_waiting(self, conversation: ConversationState, reward: float) -> None:
        for entry in self._store.teaching(conversation):
            self._teach(entry, reward)
            self._store.put_entry(entry)

    def _settle_overdue(self, now: float, limit: int = _SETTLED_AT_ONCE) -> None:
        """Settle the oldest decisions whose wait is over, and note when to look again."""
        entries, self._due = self._store.overdue(now, self._wait, limit)
        for entry in entries:
            self._expire(entry)

    def _settle_some(self) -> bool:
        """With a server this is done in the background, as it takes round trips. Return whether there are more."""
        with self._transaction:
            self._settle_overdue(now := self._now(), _PRUNED_AT_ONCE)
            return self._due < now
