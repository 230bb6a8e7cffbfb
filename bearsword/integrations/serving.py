"""The course of a turn: keep the message, decide, search, and only then let the write go.

With a database's server, keeping the message and deciding are one transaction of two round trips. The turn waits for no
other: all that follows its search becomes an errand.
"""

import math
import os
from collections.abc import Callable, Mapping
from contextvars import copy_context
from functools import cache, partial
from typing import NamedTuple, TypeVar

from bearsword.bandits.arms import ARM_SHAPE, DEPTHS, MAX_READS, Write
from bearsword.bandits.candidates import CHARACTERS_A_TOKEN, MAX_CANDIDATES
from bearsword.integrations.background import blocking, call, log, logged, outcome
from bearsword.integrations.notes import DatedNote
from bearsword.integrations.outbox.courier import Courier
from bearsword.integrations.outbox.database import Outbox
from bearsword.integrations.outbox.delivery import note_id
from bearsword.integrations.outbox.records import Item, Party, SeenTurn, Stage
from bearsword.integrations.pending import PendingSearch
from bearsword.integrations.prompt import note_line
from bearsword.integrations.recall import Recall
from bearsword.integrations.stores import Store
from bearsword.integrations.telemetry import traced
from bearsword.integrations.turns import Arrival, Opening, Turns, Unmeasured
from bearsword.scheduling.live.checks import MAX_IDS
from bearsword.scheduling.live.records import FALLBACK, Decision
from bearsword.scheduling.live.scheduler import Scheduler
from bearsword.scheduling.use import unsaid_pairs, uses_of
from bearsword.support.bounded import Bounded
from bearsword.support.daemon_pool import DaemonPool
from bearsword.support.errors import UserError

T = TypeVar("T")
Features = Mapping[str, float] | None

CATCH_UP = 0.5
"""The seconds that a conversation's first turn waits for the store to take the user's earlier messages."""
CACHED_TURNS = 2000
_THREADS = 32
_LOST = "The store failed too, so a message may be lost."
_DECIDED = "decision", "reads", "write", "side", "depth"
_SAID_MESSAGES = 40  # The latest, which a reply might echo. Reading more would slow a long conversation.


Reports = list[tuple[Callable[[], object], str]]
"""Calls of the Scheduler that a turn has put off, each with what to log if it fails."""


class Served(NamedTuple):
    decision: Decision | None = None
    side: str | None = None
    notes: tuple[DatedNote, ...] = ()
    time: float = 0.0

    @classmethod
    def of(cls, turn: SeenTurn, notes: tuple[DatedNote, ...]) -> "Served":
        if turn.decision is None or turn.reads is None:
            return cls(None, FALLBACK, notes, turn.time)
        arm = ARM_SHAPE[1] * turn.reads + turn.write
        decision = Decision(turn.decision, turn.reads, turn.write, arm, turn.side or "", turn.depth)
        return cls(decision, turn.side, notes, turn.time)

    @property
    def id(self) -> str | None:
        return self.decision.id if self.decision else None


class Server:
    def __init__(
        self, store: Store, scheduler: Scheduler, outbox: Outbox, courier: Courier, turns: Turns, timeout: float
    ) -> None:
        self._store, self._scheduler, self._outbox, self._courier = store, scheduler, outbox, courier
        self._turns, self._timeout = turns, timeout
        # A pool for each job, so that a store that hangs cannot starve the Scheduler. A fork inherits no threads.
        self._pool = cache(lambda job, process: DaemonPool(_THREADS, f"bearsword {job}"))
        # Each turn's notes, for its later calls of the model. They are the store's text, so the outbox has no copy.
        self._notes = Bounded[object, tuple[DatedNote, ...]](CACHED_TURNS)
        self._pending = PendingSearch()
        # When each prompt's messages went straight to the store, so that a retry does not save them again.
        self._rescued = Bounded[tuple[bytes, bytes], float](CACHED_TURNS)

    def serve(self, party: Party, opening: Opening, features: Features, *, save: bool) -> Served:
        now, outbox, arrival, reports = self._scheduler.clock(), self._outbox, None, Reports()
        if self._rescued and now - self._rescued.get(self._prompt_key(party, opening), -math.inf) < self._turns.idle:
            save = False
        may_be_copy, in_thread = bool(opening.history), len(opening.unanswered) > 1 and bool(party.thread)
        try:
            with outbox.arrival(party, may_be_copy=may_be_copy, in_thread=in_thread, patience=self._timeout):
                self._scheduler.foresee(party.name)
                with outbox.transaction(party.user_key):
                    items = outbox.items(party.user_key)
                    arrival = self._turns.arrive(party, opening, now, save=save)
                turn, is_new = arrival.turn, arrival.turn.reads is None
                if arrival.answered:
                    self.measure(arrival.answered, opening.reply, reports)
                if is_new:
                    self._decide(party, turn, opening.text, features, arrival.compacted)
                elif turn.decision and turn.depth == MAX_CANDIDATES:
                    self._scheduler.foresee_pick(turn.decision)
        except UserError:
            if not outbox.is_down:
                log.exception("The outbox failed, so this turn reads, and appends straight to the store.")
            return self._without_outbox(party, opening, arrival, now, save=save)
        notes = None if is_new or arrival.is_stale else self._notes.get(_key(turn))
        if notes is None:
            notes = self._recalled(party, opening, arrival, items, is_new, reports)
        if not outbox.is_remote:
            self._let_write_go(party, arrival, is_new)
        if is_new and turn.decision and turn.reads:
            ids = [note_id(party.user, note.id) for note in notes if note.id is not None][:MAX_IDS]
            tokens = sum(map(len, map(note_line, notes)))
            report = partial(self._scheduler.done, turn.decision, ids, tokens=tokens / CHARACTERS_A_TOKEN)
            self._report(report, "The Scheduler was not told which notes were read.", reports)
        if outbox.is_remote:
            errand = partial(self._finish, party, opening.reply, arrival, is_new, items, reports)
            self._courier.errands.add(party.user_key, turn.decision, errand, self._timeout)
        return Served.of(turn, notes)

    def resume(self, party: Party) -> Served:
        """A prompt with no message of the user's goes on with the latest turn."""
        with logged("The outbox could not be read."), self._outbox.transaction(writing=False, urgent=True):
            for turn in self._outbox.recent_turns(party.conversation, 1):
                if not turn.ended:
                    return Served.of(turn, self._notes.get(_key(turn), ()))
        return Served()

    def measure(self, turn: Unmeasured, reply: str, reports: Reports | None = None) -> None:
        def report() -> None:
            self._scheduler.used(turn.decision, [use.flag for use in uses_of(reply, turn.pairs)])

        self._report(report, "The Scheduler was not told which notes a reply used.", reports)

    def drop_notes(self) -> None:
        self._notes.clear()
        self._pending.clear()

    def _decide(self, party: Party, turn: SeenTurn, text: str, features: Features, compacted: bool) -> None:
        def decided() -> Decision:
            if compacted:
                self._scheduler.cleared(party.name)
            return self._scheduler.decide(party.name, text, features, True, user=party.user)

        if decision := self._within_time("schedule", decided, "The Scheduler failed, so this turn reads and appends."):
            turn.decision, turn.reads, turn.write, _, turn.side, turn.depth = decision
        else:
            turn.decision, turn.reads, turn.write, turn.depth = None, MAX_READS, Write.APPEND, DEPTHS[MAX_READS]
        if self._outbox.is_remote:
            self._outbox.update_turn(turn, *_DECIDED)

    def _recalled(
        self, party: Party, opening: Opening, arrival: Arrival, items: list[Item], is_new: bool, reports: Reports
    ) -> tuple[DatedNote, ...]:
        turn = arrival.turn
        if arrival.is_first and not self._outbox.is_remote:
            with logged("The user's earlier messages could not be sent to the store."):
                items = self._caught_up(party, turn, items)
        if not turn.reads:
            return ()
        recall, found = Recall(opening, party.user, turn.depth or 0, self._turns.clean), None
        if not any(item.stage == Stage.TO_FORGET for item in items):
            own_time = None if is_new else turn.time
            found = self._list(recall, party.user) if turn.depth is None else self._search(recall, own_time)
        # These were read before the search, so a note that the store has taken since is in one list or the other.
        pending = [note for item in items if item.turn != turn.number for note in item.notes()]
        if turn.depth is None:
            notes = tuple(recall.everything(found or [], pending))
        else:
            notes = tuple(recall.with_pending(found or [], pending, self._pending))
        if turn.depth and turn.decision and (is_new or turn.depth == MAX_CANDIDATES):
            notes = self._picked(turn, notes, opening, recall.query, is_new, reports)
        if found is not None or opening.steps:
            self._notes[_key(turn)] = notes
        return notes

    def _caught_up(self, party: Party, turn: SeenTurn, items: list[Item]) -> list[Item]:
        """The store's own search is better than ours of what is pending, so it is given a moment to take that."""
        if not self._send_earlier(party, turn, items):
            return items
        if turn.reads:
            with blocking():
                self._courier.wait({party.user_key}, min(CATCH_UP, self._timeout), retry=False)
        with self._outbox.transaction(writing=False):
            return self._outbox.items(party.user_key)

    def _send_earlier(self, party: Party, turn: SeenTurn, items: list[Item]) -> bool:
        """Have the user's other conversations written. Return whether any message is pending from before this turn."""
        earlier = [item for item in items if item.turn != turn.number and item.notes()]
        for conversation in {item.conversation for item in earlier if item.stage == Stage.WAITING}:
            if conversation != party.conversation:
                self._courier.force(party.user_key, conversation)
        return bool(earlier)

    def _search(self, recall: Recall, own_time: float | None) -> list[DatedNote] | None:
        searching = partial(
            traced("search_memory", recall.from_store), partial(call, self._courier.loop, self._store.search), own_time
        )
        return self._within_time("search", searching, "The store's search failed, so this turn has none of its notes.")

    def _list(self, recall: Recall, user: str) -> list[DatedNote] | None:
        def listed() -> list[DatedNote]:
            return recall.parsed(call(self._courier.loop, self._store.notes, user))  # type: ignore[attr-defined]

        listing = traced("search_memory", listed)
        return self._within_time(
            "search", listing, "The store failed to list its notes, so this turn has none of them."
        )

    def _picked(
        self, turn: SeenTurn, notes: tuple[DatedNote, ...], opening: Opening, query: str, is_new: bool, reports: Reports
    ) -> tuple[DatedNote, ...]:
        rows = [(note, note.text, note.score, note.time) for note in notes]
        picking = partial(self._scheduler.pick, turn.decision or "", rows, query)
        if self._outbox.is_remote:
            picking = partial(picking, defer=lambda keep: reports.append((keep, "A turn's pick was not logged.")))
        picked = self._within_time("pick", picking, "The learner failed to pick, so this turn has the best matches.")
        if picked is None:
            return notes[: DEPTHS[MAX_READS]]
        if is_new:
            said = [*(one.text for one in opening.talk[-_SAID_MESSAGES:]), *opening.summaries]
            turn.pairs = unsaid_pairs([row[1] for row in picked], said)
        return tuple(row[0] for row in picked)

    def _report(self, report: Callable[[], object], fault: str, reports: Reports | None) -> None:
        if self._outbox.is_remote and reports is not None:
            reports.append((report, fault))
        else:
            self._within_time("schedule", report, fault)

    def _finish(
        self, party: Party, reply: str, arrival: Arrival, is_new: bool, items: list[Item], reports: Reports
    ) -> None:
        """The pick is logged before the turn has its pairs, since any worker may then measure its reply."""
        with logged("The Scheduler was not told what a turn did."), self._outbox.together():
            if arrival.awaited:
                with self._outbox.transaction(party.user_key, durable=False):
                    if answered := self._turns.take_pairs(self._outbox.turn(arrival.awaited)):
                        self.measure(answered, reply, reports)
            for report, fault in reports:
                with logged(fault):
                    report()
        if arrival.is_first:
            with logged("The user's earlier messages could not be sent to the store."):
                self._send_earlier(party, arrival.turn, items)
        self._let_write_go(party, arrival, is_new)

    def _let_write_go(self, party: Party, arrival: Arrival, is_new: bool) -> None:
        """After the search, which would otherwise find the very message that it was made for."""
        if is_new or arrival.admitted is not None:
            with logged("The outbox failed, so this turn's write is delayed."):
                self._write(party, arrival, is_new)

    def _write(self, party: Party, arrival: Arrival, is_new: bool) -> None:
        turn, outbox = arrival.turn, self._outbox
        with outbox.transaction(party.user_key, durable=False):
            if is_new:
                outbox.update_turn(turn, "pairs", *() if outbox.is_remote else _DECIDED)
            items = outbox.items(party.user_key) if turn.saved else []
            waiting = [one for one in items if one.stage == Stage.WAITING and one.conversation == party.conversation]
            for one in waiting if arrival.admitted else ():
                if one.attempts and one.turn == turn.number:
                    one.attempts = 0
                    outbox.update_item(one)
            # A later turn may have arrived meanwhile, and be about to search.
            is_due = bool(turn.write) and self._courier.release(
                (one for one in waiting if one.turn <= turn.number), turn.write
            )
        if is_due:
            self._courier.send(party.user_key)
        if arrival.compacted or sum(not one.is_reply for one in waiting) >= self._scheduler.settings.context:
            self._courier.force(party.user_key, party.conversation)

    def _without_outbox(
        self, party: Party, opening: Opening, arrival: Arrival | None, now: float, *, save: bool
    ) -> Served:
        """An `arrival` may have been committed. So the store is given the very notes that the outbox would give it."""
        found = self._search(Recall(opening, party.user, DEPTHS[MAX_READS], self._turns.clean), now)
        if arrival:
            notes = [note for item in arrival.admitted or () for note in item.notes()]
        else:
            notes = DatedNote(self._turns.clean(opening.text), now).pieces() if save and not opening.steps else []
        added = [self._within_time("search", partial(self._add, party, note), _LOST) for note in notes]
        if added and all(added):
            self._rescued[self._prompt_key(party, opening)] = now
        return Served(None, FALLBACK, tuple(found or ()), now)

    def _add(self, party: Party, note: DatedNote) -> bool:
        traced("create_memory", call, 1)(self._courier.loop, self._store.add, party.user, note.stored())
        return True

    def _prompt_key(self, party: Party, opening: Opening) -> tuple[bytes, bytes]:
        return party.conversation, self._turns.digest_of(opening)

    def _within_time(self, job: str, work: Callable[[], T], fault: str) -> T | None:
        with blocking():
            return outcome(self._pool(job, os.getpid()).submit(copy_context().run, work), self._timeout, fault)


def _key(turn: SeenTurn) -> object:
    """Forgetting changes it, so that no worker goes on showing the notes that it has cached."""
    return turn.number, turn.decision, turn.tainted
