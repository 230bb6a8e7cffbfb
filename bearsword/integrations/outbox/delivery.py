"""Giving one user's due items to the store, once each and in order."""

import json
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from bearsword.integrations.background import LoopStoppedError, log, logged
from bearsword.integrations.notes import SUMMARY_SPEAKER, DatedNote, storable
from bearsword.integrations.outbox.database import Outbox
from bearsword.integrations.outbox.records import Item, Stage
from bearsword.integrations.stores import Store
from bearsword.integrations.telemetry import traced
from bearsword.scheduling.live.scheduler import Scheduler
from bearsword.support.errors import DatabaseError

Facts = str | Iterable[str]
Summarise = Callable[[list[dict[str, str]]], Facts | Awaitable[Facts]]

MAX_BATCH = 100
_PATIENT_ATTEMPTS = 3
_CHECKED_NOTES = 50
_BULLET = re.compile(r"^\s*[-*•]\s+")


def note_id(user: str, id: object) -> str:
    """As the Scheduler is told it. Two users' notes may have one id."""
    return json.dumps([user[:64], str(id)])


def as_items(origin: Item, notes: Iterable[DatedNote]) -> list[Item]:
    blank = replace(origin, stage=Stage.TO_ADD, question="", is_reply=False, appended=False)
    return [replace(blank, text=note.text, speaker=note.speaker) for note in notes]


@dataclass
class Delivery:
    outbox: Outbox
    store: Store
    scheduler: Scheduler
    summarise: Summarise | None
    call: Callable[..., Any]

    def step(self, user_key: bytes) -> bool:
        """Make one call's worth of progress, under the user's lock. False if nothing was due."""
        with self.outbox.transaction(writing=False):
            due = [item for item in self.outbox.items(user_key) if item.stage != Stage.WAITING]
        if not due:
            return False
        if due[0].stage == Stage.TO_FORGET:
            self._forget(due[0])
        elif messages := [item for item in due if item.stage == Stage.TO_SUMMARISE]:
            self._summarise([item for item in messages if item.conversation == messages[0].conversation])
        else:
            self._add(list(takewhile(lambda item: item.stage == Stage.TO_ADD, due))[:MAX_BATCH])
        return True

    def _forget(self, order: Item) -> None:
        if forget := getattr(self.store, "forget", None):
            traced("delete_memory", self.call)(forget, order.user)
        with self.outbox.transaction(order.user_key):
            self.outbox.delete_items([order])

    def _summarise(self, messages: list[Item]) -> None:
        facts = [DatedNote(fact, speaker=SUMMARY_SPEAKER) for fact in self._facts(messages)]
        notes = as_items(messages[-1], (piece for fact in facts for piece in fact.pieces()))
        with self.outbox.transaction(user_key := messages[0].user_key):
            # Unless the user was forgotten meanwhile.
            if {one.number for one in messages} <= {item.number for item in self.outbox.items(user_key)}:
                self.outbox.delete_items(messages)
                for note in notes or (note for one in messages for note in as_items(one, one.notes())):
                    self.outbox.add_item(note)

    def _facts(self, messages: list[Item]) -> list[str]:
        chat = [{"role": "assistant" if one.is_reply else "user", "content": one.text} for one in messages]
        try:
            facts = self.call(self.summarise, chat) if self.summarise else []
            return [storable(_BULLET.sub("", one)) for one in (facts.splitlines() if isinstance(facts, str) else facts)]
        except LoopStoppedError:
            raise
        except Exception:
            log.exception("The summary failed, so the user's messages are saved word for word.")
            return []

    def _add(self, notes: list[Item]) -> None:
        attempts = notes[0].attempts
        try:
            self._write(notes)
        except (LoopStoppedError, DatabaseError):
            raise
        except Exception:
            if notes[0].attempts == attempts:  # The search for an earlier attempt failed, and that counts too.
                self._begin(notes[:1])
            # The store may be refusing just one, which must not hold up the rest for ever.
            for note in notes if notes[0].attempts >= _PATIENT_ATTEMPTS and len(notes) > 1 else ():
                with suppress(Exception):  # The first error is logged, and the note stays.
                    self._write([note])
            raise

    def _write(self, notes: list[Item]) -> None:
        if found := [note for note in notes if note.attempts and self._is_stored(note)]:
            self._delete(found)
        notes, written = [note for note in notes if note not in found], defaultdict[int, list[object]](list)
        add_many = getattr(self.store, "add_many", None) if len(notes) > 1 else None
        try:
            for batch in [notes] if add_many else [[note] for note in notes]:
                if not self._begin(batch):
                    continue
                user, texts = batch[0].user, list(map(_text, batch))
                call = traced("create_memory", self.call, len(texts))
                made = call(add_many, user, texts) if add_many else call(self.store.add, user, texts[0])
                self._delete(batch)
                ids = made if isinstance(made, list) else [made]
                for note, id in zip(batch if len(ids) == len(batch) else batch[-1:] * len(ids), ids, strict=True):
                    written[note.turn] += [] if id is None else [note_id(user, id)]
        finally:
            self._report(written)

    def _begin(self, notes: Sequence[Item]) -> bool:
        """Record the attempt first, since the process may die before it knows the outcome."""
        with self.outbox.transaction(notes[0].user_key):
            return self.outbox.count_attempt(notes)

    def _delete(self, notes: Sequence[Item]) -> None:
        with self.outbox.transaction(notes[0].user_key, durable=False):  # Or the next attempt finds them in the store.
            self.outbox.delete_items(notes)

    def _is_stored(self, note: Item) -> bool:
        """A note's text holds its time to the millisecond, so no other has the same."""
        found = self.call(self.store.search, note.user, text := _text(note), _CHECKED_NOTES)
        return any(one[1] == text for one in found)

    def _report(self, written: dict[int, list[Any]]) -> None:
        with logged("The Scheduler was not told which notes were written."):
            with self.outbox.transaction(writing=False):
                turns = list(map(self.outbox.turn, written))
            for turn, ids in zip(turns, written.values(), strict=True):
                if turn and turn.decision:
                    with self.outbox.together():
                        self.scheduler.done(turn.decision, wrote=ids)


def _text(note: Item) -> str:
    return DatedNote(note.text, note.time, note.speaker).stored()
