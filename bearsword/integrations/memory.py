"""An agent's memory, read and written when a Scheduler says so. Every framework's integration goes through this."""

import asyncio
import json
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import lru_cache, partial
from os import PathLike
from threading import Lock
from typing import Any, NamedTuple, Self
from uuid import UUID

from bearsword.agents.llm import messages as chat
from bearsword.bandits.arms import DEPTHS, MAX_READS, Write
from bearsword.integrations.background import Background, Loop, logged, outcome
from bearsword.integrations.conversation import Arrival, Conversation, Due
from bearsword.integrations.notes import Summarise, UserNotes
from bearsword.integrations.prompt import Said, from_chat, is_notes_message, notes_message, place_for_notes
from bearsword.integrations.stores import Store
from bearsword.scheduling.live.scheduler import Decision, Scheduler
from bearsword.support.errors import UserError

Name = str | int | UUID
Features = Mapping[str, float] | None

FOLLOWED_CONVERSATIONS = 5000
_CHARACTERS_A_TOKEN = 4
_UNSCHEDULED = None, MAX_READS, Write.APPEND


class Format(NamedTuple):
    """How to read a framework's message, and how to make one that holds the notes."""

    read: Callable[[Any], Said]
    make: Callable[[str], Any]


CHAT = Format(from_chat, chat.user)


@dataclass(frozen=True)
class Turn:
    """A prompt that is ready to send."""

    messages: list[Any]
    """The prompt to send: a copy of yours, with any recalled notes."""
    id: str | None
    """The decision's, for `reward`. None if the Scheduler failed."""
    notes: tuple[str, ...]


class ScheduledMemory:
    """Searches and writes to a store when a Scheduler says so. A fault of either is logged, and never raised.

    `scheduler` is a Scheduler with `one_search=True`, or the path of its file. `summarise` turns messages into notes.
    `timeout` is the seconds that a turn waits for each call of the Scheduler or the store.
    """

    def __init__(
        self,
        store: Store,
        scheduler: Scheduler | str | PathLike[str] | None = None,
        *,
        summarise: Summarise | None = None,
        timeout: float = 5.0,
    ) -> None:
        if not all(callable(getattr(store, method, None)) for method in ("search", "add")):
            raise UserError(
                f"A store has search(user, query, count) and add(user, text), but a {type(store).__name__} has not."
                " Wrap it in an adapter from bearsword.integrations.stores."
            )
        if not (isinstance(timeout, int | float) and 0 < timeout <= 3600):
            raise UserError(f"timeout is in seconds, above 0 and at most 3,600, but got {timeout!r}.")
        self.scheduler = scheduler if isinstance(scheduler, Scheduler) else Scheduler(scheduler, one_search=True)
        if not self.scheduler.settings.one_search:
            raise UserError("Give the Scheduler one_search=True. A turn makes one search, however deep it reads.")
        self._owns_scheduler = self.scheduler is not scheduler
        self._store, self._summarise, self._timeout = store, summarise, timeout
        self._context = context = self.scheduler.settings.context
        self._conversations = lru_cache(FOLLOWED_CONVERSATIONS)(lambda key: Conversation(context))
        self._background, self._lock = Background(), Lock()

    def turn(
        self,
        messages: Iterable[Any],
        *,
        user: Name,
        conversation: Name | None = None,
        features: Features = None,
        format: Format = CHAT,
    ) -> Turn:
        """Call this before each call of the model, with the prompt that you were about to send."""
        for step in self._steps(messages, user, conversation, features, format, None):
            if isinstance(step, Future):
                wait([step], self._timeout)
        assert isinstance(step, Turn)
        return step

    async def aturn(
        self,
        messages: Iterable[Any],
        *,
        user: Name,
        conversation: Name | None = None,
        features: Features = None,
        format: Format = CHAT,
    ) -> Turn:
        """`turn`, without blocking the event loop."""
        for step in self._steps(messages, user, conversation, features, format, asyncio.get_running_loop()):
            if isinstance(step, Future):
                # `outcome` logs any error. Gathering it here keeps asyncio from logging it again.
                ended = asyncio.gather(asyncio.wrap_future(step), return_exceptions=True)
                await asyncio.wait([ended], timeout=self._timeout)
        assert isinstance(step, Turn)
        return step

    def latest(self, *, user: Name, conversation: Name | None = None) -> str | None:
        """The id of the conversation's latest turn in this process."""
        return self._conversations(_key(user, conversation)).id

    def reward(self, id: str | None, reward: float) -> bool:
        """Reward a turn, and say whether that counted."""
        with logged("The Scheduler took no reward."):
            return id is not None and self.scheduler.reward(id, reward)
        return False

    def end(
        self, *, user: Name, conversation: Name | None = None, reward: float | None = None, save: bool = False
    ) -> None:
        """End a conversation. `save` makes a last summary, which the Scheduler neither chose nor is charged for."""
        key = _key(user, conversation)
        with self._lock:
            followed = self._conversations(key)
            due = followed.take(Write.SUMMARY if save else Write.NONE)
            followed.restart()
        if save:
            self._queue(self._notes_of(user, None), followed, due, None)
        with logged("The Scheduler failed to end a conversation."):
            self.scheduler.end(key, reward)

    def flush(self, timeout: float | None = None) -> bool:
        """Wait for the writes that are under way. False if `timeout` seconds were not enough."""
        return self._background.flush(timeout)

    async def aflush(self, timeout: float | None = None) -> bool:
        """`flush`, without blocking the event loop."""
        return await asyncio.wrap_future(self._background.start("flush", partial(self.flush, timeout)))

    def close(self) -> None:
        """Finish the writes. The store stays open, and so does a Scheduler that you made."""
        self.flush()
        if self._owns_scheduler:
            self.scheduler.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aflush()
        self.close()

    def _steps(
        self,
        messages: Iterable[Any],
        user: Name,
        conversation: Name | None,
        features: Features,
        format: Format,
        loop: Loop,
    ) -> Generator[Future[Any] | Turn, None, None]:
        """Each call that `turn` and `aturn` are to wait for, each in its own way, and then the result."""
        key, (prompt, said) = _key(user, conversation), _read(messages, format)
        with self._lock:
            followed = self._conversations(key)
            arrival = followed.arrival(said)
            id, notes = followed.id, followed.notes
        if arrival:
            id, notes = yield from self._new_turn(key, followed, arrival, features, self._notes_of(user, loop))
        if notes and (place := place_for_notes(said)):
            prompt.insert(place, format.make(notes_message(notes)))
        yield Turn(prompt, id, notes)

    def _new_turn(
        self, key: str, followed: Conversation, arrival: Arrival, features: Features, notes: UserNotes
    ) -> Generator[Future[Any], None, tuple[str | None, tuple[str, ...]]]:
        # A compaction restarts the Scheduler's count of unsaved turns. We still hold their text, so we hand the count
        # back, and say nothing once it is full. Otherwise frequent compactions would put off a summary for ever.
        cleared = arrival.compacted and arrival.unsaved < self._context
        deciding = self._background.start("schedule", partial(self._decide, key, arrival.text, features, cleared))
        yield deciding
        decision = outcome(deciding, "The Scheduler failed, so this turn both reads and appends.")
        id, reads, write = (decision.id, decision.reads, decision.write) if decision else _UNSCHEDULED
        found: dict[str, str] = {}
        if reads:
            searching = self._background.start("search", partial(notes.search, arrival.text, DEPTHS[reads]))
            yield searching
            found = outcome(searching, "The store's search failed, so this turn has no notes.") or {}
        with self._lock:
            followed.id, followed.notes, due = id, tuple(found), followed.take(write)
        if write:  # After the search, which would otherwise find the very message that it was made for.
            self._queue(notes, followed, due, id)
        if id and (reads or cleared):
            tokens, exchanges = sum(map(len, found)) / _CHARACTERS_A_TOKEN, arrival.unsaved if cleared else None
            report = partial(self.scheduler.done, id, list(found.values()), tokens=tokens, exchanges=exchanges)
            yield (reporting := self._background.start("schedule", report))
            outcome(reporting, "The Scheduler was not told which notes were read.")
        return id, tuple(found)

    def _decide(self, key: str, text: str, features: Features, cleared: bool) -> Decision:
        if cleared:
            self.scheduler.cleared(key)
        return self.scheduler.decide(key, text, features)

    def _queue(self, notes: UserNotes, followed: Conversation, due: Due, id: str | None) -> None:
        def write() -> None:
            wrote = notes.write(due, followed.refused)
            if id:
                with logged("The Scheduler was not told which notes were written."):
                    self.scheduler.done(id, wrote=wrote)

        with logged("A write was dropped."):
            self._background.queue(notes.user, write)

    def _notes_of(self, user: Name, loop: Loop) -> UserNotes:
        return UserNotes(self._store, str(user), self._summarise, partial(self._background.call, loop))


def _read(messages: Iterable[Any], format: Format) -> tuple[list[Any], list[Said]]:
    """Notes that an earlier turn recalled are left out, should the caller have kept them in the history."""
    prompt = [messages] if isinstance(messages, str | Mapping) else list(messages)
    if any(isinstance(message, str | tuple) for message in prompt):
        raise UserError('Give the prompt as a list of messages, such as [{"role": "user", "content": "Hello"}].')
    kept = [(message, said) for message in prompt if not is_notes_message(said := format.read(message))]
    return [message for message, _ in kept], [said for _, said in kept]


def _key(user: object, conversation: object) -> str:
    """Two users may well both have a conversation 1."""
    if not isinstance(user, Name) or isinstance(user, bool) or not str(user).strip():
        raise UserError(f"user says whose notes these are, as a string, a number or a UUID, but got {user!r:.60}.")
    if not isinstance(conversation, Name | None):
        raise UserError(f"conversation is a string, a number or a UUID, but got {conversation!r:.60}.")
    return json.dumps([str(user), None if conversation is None else str(conversation)])
