"""The course of a turn: keep the message, decide, search, and only then let the write go."""

import os
from collections import OrderedDict
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import NamedTuple, TypeVar

from bearsword.bandits.arms import DEPTHS, MAX_READS, Write
from bearsword.bandits.candidates import CHARACTERS_A_TOKEN, MAX_CANDIDATES
from bearsword.integrations.background import blocking, call, log, logged, outcome
from bearsword.integrations.notes import DatedNote
from bearsword.integrations.outbox.courier import Courier
from bearsword.integrations.outbox.database import Outbox
from bearsword.integrations.outbox.records import Item, Party, SeenTurn, Stage
from bearsword.integrations.prompt import note_line
from bearsword.integrations.recall import Recall
from bearsword.integrations.stores import Store
from bearsword.integrations.turns import Arrival, Opening, Turns, Unmeasured
from bearsword.scheduling.live.checks import MAX_IDS
from bearsword.scheduling.live.scheduler import Decision, Scheduler
from bearsword.scheduling.use import unsaid_pairs, uses_of
from bearsword.support.daemon_pool import DaemonPool
from bearsword.support.errors import UserError

T = TypeVar("T")
Features = Mapping[str, float] | None

CATCH_UP = 0.5
"""The seconds that a conversation's first turn waits for the store to take the user's earlier messages."""
CACHED_TURNS = 2000
_THREADS = 32
_SAID_MESSAGES = 40  # The latest, which a reply might echo. Reading more would slow a long conversation.


class Served(NamedTuple):
    id: str | None = None
    notes: tuple[DatedNote, ...] = ()
    time: float = 0.0


class Server:
    def __init__(
        self, store: Store, scheduler: Scheduler, outbox: Outbox, courier: Courier, turns: Turns, timeout: float
    ) -> None:
        self._store, self._scheduler, self._outbox, self._courier = store, scheduler, outbox, courier
        self._turns, self._timeout = turns, timeout
        # A pool for each job, so that a store that hangs cannot starve the Scheduler. A fork inherits no threads.
        self._pool = cache(lambda job, process: DaemonPool(_THREADS, f"bearsword {job}"))
        # Each turn's notes, for its later calls of the model. They are the store's text, so the outbox has no copy.
        self._notes = OrderedDict[object, tuple[DatedNote, ...]]()

    def serve(self, party: Party, opening: Opening, features: Features, *, save: bool) -> Served:
        now = self._scheduler.clock()
        try:
            with self._outbox.transaction():
                arrival = self._turns.arrive(party, opening, now, save=save)
                items = self._outbox.items(party.user_key)
        except UserError:
            log.exception("The outbox failed, so this turn reads, and appends straight to the store.")
            return self._without_outbox(party, opening, now, save=save)
        turn, is_new = arrival.turn, arrival.turn.reads is None
        if arrival.answered:
            self.measure(arrival.answered, opening.reply)
        if is_new:
            deciding = partial(self._decide, party, opening.text, features, arrival.compacted)
            decision = self._within_time("schedule", deciding, "The Scheduler failed, so this turn reads and appends.")
            turn.decision, turn.reads, turn.write = decision[:3] if decision else (None, MAX_READS, Write.APPEND)
            turn.depth = decision.depth if decision else DEPTHS[MAX_READS]
        notes = None if is_new or arrival.is_stale else self._notes.get(_key(turn))
        if notes is None:
            notes = self._recalled(party, opening, arrival, items, is_new)
        if is_new or arrival.admitted:
            with logged("The outbox failed, so this turn's write is delayed."):
                self._write(party, arrival, is_new)
        if is_new and turn.decision and turn.reads:
            ids, tokens = [note.id for note in notes if note.id][:MAX_IDS], sum(map(len, map(note_line, notes)))
            report = partial(self._scheduler.done, turn.decision, ids, tokens=tokens / CHARACTERS_A_TOKEN)
            self._within_time("schedule", report, "The Scheduler was not told which notes were read.")
        return Served(turn.decision, notes, turn.time)

    def resume(self, party: Party) -> Served:
        """A prompt with no message of the user's goes on with the latest turn."""
        with logged("The outbox could not be read."), self._outbox.transaction(writing=False):
            for turn in self._outbox.recent_turns(party.conversation, 1):
                if not turn.ended:
                    return Served(turn.decision, self._notes.get(_key(turn), ()), turn.time)
        return Served()

    def measure(self, turn: Unmeasured, reply: str) -> None:
        def report() -> None:
            self._scheduler.used(turn.decision, [use.flag for use in uses_of(reply, turn.pairs)])

        self._within_time("schedule", report, "The Scheduler was not told which notes a reply used.")

    def drop_notes(self) -> None:
        self._notes.clear()

    def _decide(self, party: Party, text: str, features: Features, compacted: bool) -> Decision:
        if compacted:
            self._scheduler.cleared(party.name)
        return self._scheduler.decide(party.name, text, features, True, user=party.user)

    def _recalled(
        self, party: Party, opening: Opening, arrival: Arrival, items: list[Item], is_new: bool
    ) -> tuple[DatedNote, ...]:
        turn = arrival.turn
        if arrival.is_first:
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
        notes = tuple((recall.everything if turn.depth is None else recall.with_pending)(found or [], pending))
        if turn.depth and turn.decision and (is_new or turn.depth == MAX_CANDIDATES):
            notes = self._picked(turn, notes, opening, recall.query, is_new)
        if found is not None or opening.steps:
            self._notes[_key(turn)] = notes
            while len(self._notes) > CACHED_TURNS:
                self._notes.popitem(last=False)
        return notes

    def _caught_up(self, party: Party, turn: SeenTurn, items: list[Item]) -> list[Item]:
        """The store's own search is better than ours of what is pending, so it is given a moment to take that."""
        if not (earlier := [item for item in items if item.turn != turn.number and item.notes()]):
            return items
        for conversation in {item.conversation for item in earlier if item.stage == Stage.WAITING}:
            if conversation != party.conversation:
                self._courier.force(party.user_key, conversation)
        if turn.reads:
            with blocking():
                self._courier.wait({party.user_key}, min(CATCH_UP, self._timeout), retry=False)
        with self._outbox.transaction(writing=False):
            return self._outbox.items(party.user_key)

    def _search(self, recall: Recall, own_time: float | None) -> list[DatedNote] | None:
        searching = partial(recall.from_store, partial(call, self._courier.loop, self._store.search), own_time)
        return self._within_time("search", searching, "The store's search failed, so this turn has none of its notes.")

    def _list(self, recall: Recall, user: str) -> list[DatedNote] | None:
        def listed() -> list[DatedNote]:
            return recall.parsed(call(self._courier.loop, self._store.notes, user))  # type: ignore[attr-defined]

        return self._within_time("search", listed, "The store failed to list its notes, so this turn has none of them.")

    def _picked(
        self, turn: SeenTurn, notes: tuple[DatedNote, ...], opening: Opening, query: str, is_new: bool
    ) -> tuple[DatedNote, ...]:
        rows = [(note, note.text, note.score, note.time) for note in notes]
        picking = partial(self._scheduler.pick, turn.decision or "", rows, query)
        picked = self._within_time("pick", picking, "The learner failed to pick, so this turn has the best matches.")
        if picked is None:
            return notes[: DEPTHS[MAX_READS]]
        if is_new:
            said = [*(one.text for one in opening.talk[-_SAID_MESSAGES:]), *opening.summaries]
            turn.pairs = unsaid_pairs([row[1] for row in picked], said)
        return tuple(row[0] for row in picked)

    def _write(self, party: Party, arrival: Arrival, is_new: bool) -> None:
        """After the search, which would otherwise find the very message that it was made for."""
        turn = arrival.turn
        with self._outbox.transaction():
            self._outbox.update_turn(turn, "decision", "reads", "write", "depth", *["pairs"] * is_new)
            items = self._outbox.items(party.user_key) if turn.saved else []
            waiting = [one for one in items if one.stage == Stage.WAITING and one.conversation == party.conversation]
            is_due = bool(turn.write) and self._courier.release(waiting, turn.write)
        if is_due:
            self._courier.send(party.user_key)
        if arrival.compacted or sum(not one.is_reply for one in waiting) >= self._scheduler.settings.context:
            self._courier.force(party.user_key, party.conversation)

    def _without_outbox(self, party: Party, opening: Opening, now: float, *, save: bool) -> Served:
        found = self._search(Recall(opening, party.user, DEPTHS[MAX_READS], self._turns.clean), now)
        for note in DatedNote(self._turns.clean(opening.text), now).pieces() if save and not opening.steps else ():
            adding = partial(call, self._courier.loop, self._store.add, party.user, note.stored())
            self._within_time("search", adding, "The store failed too, so a message may be lost.")
        return Served(None, tuple(found or ()), now)

    def _within_time(self, job: str, work: Callable[[], T], fault: str) -> T | None:
        with blocking():
            return outcome(self._pool(job, os.getpid()).submit(work), self._timeout, fault)


def _key(turn: SeenTurn) -> object:
    """Forgetting changes it, so that no worker goes on showing the notes that it has cached."""
    return turn.number, turn.decision, turn.tainted
