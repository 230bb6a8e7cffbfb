"""An agent's memory, read and written when a Scheduler says so. Every framework's integration goes through this."""

import asyncio
import math
import os
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache, partial
from os import PathLike
from typing import Any, Self, TypeVar
from uuid import UUID
from weakref import finalize

from bearsword.integrations import telemetry
from bearsword.integrations.background import logged, running_loop
from bearsword.integrations.masking import mask_credentials
from bearsword.integrations.notes import storable
from bearsword.integrations.outbox.courier import PATIENCE, Courier
from bearsword.integrations.outbox.delivery import Summarise
from bearsword.integrations.outbox.opening import outbox_of
from bearsword.integrations.outbox.records import Item, Party, Stage
from bearsword.integrations.prompt import CHAT, USER, Format, Prompt, chunk_text, notes_text
from bearsword.integrations.serving import Features, Server
from bearsword.integrations.stores import Store
from bearsword.integrations.turns import Opening, Turns
from bearsword.scheduling.live.checks import MAX_NAME
from bearsword.scheduling.live.scheduler import Decision, Scheduler
from bearsword.support.daemon_pool import DaemonPool
from bearsword.support.errors import DatabaseError, UserError

Name = str | int | UUID
T = TypeVar("T")

_ASYNC_CALLS = 256


@dataclass(frozen=True)
class Turn:
    """A prompt that is ready to send."""

    messages: list[Any]
    """The prompt to send: a copy of yours, with any recalled notes."""
    id: str | None
    """The decision's, for `reward` and `replied`. None if the Scheduler failed."""
    notes: tuple[str, ...]
    """The notes' texts, the best match first. A check turn's two decoys may stand anywhere."""
    notes_text: str = ""
    """The notes as the model is shown them, with their times and speakers."""
    decision: Decision | None = None
    """The Scheduler's, with the turn's reads and its write. None if the Scheduler failed."""
    side: str | None = None
    """`learner` or `baseline`, or `fallback` if the Scheduler failed. None for a prompt that belongs to no turn."""


class ScheduledMemory:
    """Searches and writes to a store when a Scheduler says so. A fault of either is logged, and loses no message.

    `scheduler` is a Scheduler with `one_search=True`, the path of its file, or the URL of its database. `summarise`
    turns messages into notes. `timeout` is the seconds that a turn waits for each call of the Scheduler or the store. A
    conversation's delayed writes are made after `idle` seconds of silence. `mask` is applied to each text before it is
    kept or searched for.
    """

    def __init__(
        self,
        store: Store,
        scheduler: Scheduler | str | PathLike[str] | None = None,
        *,
        summarise: Summarise | None = None,
        timeout: float = 5.0,
        idle: float = 300.0,
        mask: Callable[[str], str] | None = mask_credentials,
    ) -> None:
        if not all(callable(getattr(store, method, None)) for method in ("search", "add")):
            raise UserError(
                f"A store has search(user, query, count) and add(user, text), but a {type(store).__name__} has not."
                " Wrap it in an adapter from bearsword.integrations.stores."
            )
        for name, seconds, most in (("timeout", timeout, 3600), ("idle", idle, 86_400)):
            if not (isinstance(seconds, int | float) and 0 < seconds <= most):
                raise UserError(f"{name} is in seconds, above 0 and at most {most:,}, but got {seconds!r}.")
        for name, function in (("summarise", summarise), ("mask", mask)):
            if not (function is None or callable(function)):
                raise UserError(f"{name} is a function or None, but got {function!r:.60}.")
        self.scheduler = scheduler if isinstance(scheduler, Scheduler) else Scheduler(scheduler, one_search=True)
        if not self.scheduler.settings.one_search:
            raise UserError("Give the Scheduler one_search=True. A turn is charged for one search, however deep.")
        if self.scheduler.shows_all_notes and not callable(getattr(store, "notes", None)):
            if self.scheduler is not scheduler:
                self.scheduler.close()
            raise UserError(
                f"full-context lists all of a user's notes, but a {type(store).__name__} has no notes(user)."
            )
        self._owns_scheduler, self._store, self._timeout = self.scheduler is not scheduler, store, timeout
        self._outbox = outbox_of(self.scheduler)
        self._courier = Courier(self._outbox, store, self.scheduler, summarise, idle)
        clean = partial(_cleaned, mask)
        self._turns = Turns(self._outbox, clean, keeps_replies=summarise is not None, idle=idle)
        self._server = Server(store, self.scheduler, self._outbox, self._courier, self._turns, timeout)
        self._pool = cache(lambda process: DaemonPool(_ASYNC_CALLS, "bearsword async"))
        telemetry.watch(self._outbox, self.scheduler.clock)
        finalize(self, self._courier.retire).atexit = False

    def turn(
        self,
        messages: Iterable[Any],
        *,
        user: Name,
        conversation: Name | None = None,
        features: Features = None,
        save: bool = True,
        format: Format = CHAT,
    ) -> Turn:
        """Call this before each call of the model, with the prompt that you were about to send.

        With `save=False` the user's message is not kept, unless the same prompt is then given again without it.
        """
        return self._turn(self._party(user, conversation), Prompt(messages, format), features, save)

    async def aturn(
        self,
        messages: Iterable[Any],
        *,
        user: Name,
        conversation: Name | None = None,
        features: Features = None,
        save: bool = True,
        format: Format = CHAT,
    ) -> Turn:
        """`turn`, without blocking the event loop."""
        party, prompt = self._party(user, conversation), Prompt(messages, format)
        return await self._on_a_thread(partial(self._turn, party, prompt, features, save))

    def replied(self, id: str | None, text: str) -> None:
        """Give a turn's reply. The next turn's messages also supply it, but a conversation's last turn has no next."""
        if not isinstance(text, str):
            raise UserError(f"A reply is its text, as a string, but got a {type(text).__name__}.")
        if id is None:
            return
        self._courier.errands.wait(id, self._timeout)
        unmeasured = None
        with logged("The reply could not be kept."), self._outbox.transaction(durable=self._courier.summarises):
            if turn := self._outbox.turn_decided_as(id):
                self._turns.add_reply(turn, text, self.scheduler.clock())
                unmeasured = self._turns.take_pairs(turn) if text.strip() else None
        if unmeasured:
            self._server.measure(unmeasured, text)

    async def areplied(self, id: str | None, text: str) -> None:
        """`replied`, without blocking the event loop."""
        await self._on_a_thread(partial(self.replied, id, text))

    def streamed(self, id: str | None, chunks: Iterable[T]) -> Iterator[T]:
        """Pass on a streamed reply's chunks, and call `replied` once they have all come.

        A chunk is a string, or an event of OpenAI's or Anthropic's streams.
        """
        texts = []
        for chunk in chunks:
            texts.append(chunk_text(chunk))
            yield chunk
        if reply := "".join(texts):
            self.replied(id, reply)

    async def astreamed(self, id: str | None, chunks: AsyncIterable[T]) -> AsyncIterator[T]:
        """`streamed`, for an async stream."""
        texts = []
        async for chunk in chunks:
            texts.append(chunk_text(chunk))
            yield chunk
        if reply := "".join(texts):
            await self.areplied(id, reply)

    def signature(self, *texts: str) -> str:
        """A hash that every worker agrees on, and that nobody without the outbox can make."""
        return self._outbox.digest("signature", *texts).hex()

    def latest(self, *, user: Name, conversation: Name | None = None) -> str | None:
        """The id of the conversation's latest turn, on whichever worker. None once it has ended."""
        return self._server.resume(self._party(user, conversation)).id

    def reward(self, id: str | None, reward: float) -> bool:
        """Reward a turn, and say whether that counted."""
        with logged("The Scheduler took no reward."):
            if id is not None:
                self._courier.errands.wait(id, self._timeout)  # Its tokens and its notes count towards what is learned.
                return self.scheduler.reward(id, reward)
        return False

    def end(
        self, *, user: Name, conversation: Name | None = None, reward: float | None = None, save: bool = True
    ) -> None:
        """End a conversation, and begin to write what it has pending. With `save=False`, that waits for `idle`."""
        party = self._party(user, conversation)
        with logged("The outbox failed to end a conversation."):
            self._courier.errands.wait(party.user_key, self._timeout)
            with self._outbox.transaction(party.user_key):
                self._outbox.end_turns(party.conversation)
            if save:
                self._courier.force(party.user_key, party.conversation)
        with logged("The Scheduler failed to end a conversation."):
            self.scheduler.end(party.name, reward)

    def forget(self, *, user: Name) -> None:
        """Delete all that a user has said, from the outbox and the store. It raises an error unless that is done."""
        party = self._party(user, None)
        self._courier.errands.wait(party.user_key, self._timeout)
        with self._outbox.transaction(party.user_key):
            self._outbox.forget(party.user_key)
            # In the user's queue, it follows any write that another worker has under way.
            self._outbox.add_item(Item(party.user_key, b"", Stage.TO_FORGET, 0.0, 0, party.user))
        self._server.drop_notes()
        self._courier.start()
        if not self._courier.flush(math.inf, self._timeout, PATIENCE, party.user_key):
            with self._outbox.transaction(writing=False):
                if any(item.stage == Stage.TO_FORGET for item in self._outbox.items(party.user_key)):
                    raise UserError(
                        "The store has not forgotten this user yet: see the log. None of their notes will be recalled,"
                        " and the store will be asked again until it has."
                    )
        if not hasattr(self._store, "forget"):
            raise UserError(
                f"The outbox has forgotten this user, but a {type(self._store).__name__} has no forget(user)."
                " Delete their notes from it yourself, or give it that method."
            )

    async def aforget(self, *, user: Name) -> None:
        """`forget`, without blocking the event loop."""
        await self._on_a_thread(partial(self.forget, user=user))

    def flush(self, timeout: float | None = None) -> bool:
        """Wait for the writes that are due. False if one has failed, or `timeout` seconds were not enough."""
        self._courier.start()
        with suppress(DatabaseError):
            return self._courier.flush(math.inf if timeout is None else timeout, self._timeout)
        return False

    async def aflush(self, timeout: float | None = None) -> bool:
        """`flush`, without blocking the event loop."""
        return await self._on_a_thread(partial(self.flush, timeout))

    def close(self) -> None:
        """Write all that is pending. The store stays open, and so does a Scheduler that you made."""
        telemetry.outboxes.pop(self._outbox, None)
        self._courier.close(self._timeout)
        if self._owns_scheduler:
            self.scheduler.close()

    async def aclose(self) -> None:
        """`close`, without blocking the event loop."""
        await self._on_a_thread(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _turn(self, party: Party, prompt: Prompt, features: Features, save: bool) -> Turn:
        self._courier.start()
        if any(one.role == USER for one in prompt.said):
            serve = partial(self._server.serve, party, Opening(prompt.said, party.user), features, save=save)
        else:
            serve = partial(self._server.resume, party)
        served = telemetry.traced_turn(serve)
        text = notes_text(served.notes, served.time)
        return Turn(
            prompt.with_notes(text),
            served.id,
            tuple(note.text for note in served.notes),
            text,
            served.decision,
            served.side,
        )

    async def _on_a_thread(self, work: Callable[[], T]) -> T:
        self._courier.loop = running_loop()
        return await asyncio.wrap_future(self._pool(os.getpid()).submit(copy_context().run, work))

    def _party(self, user: object, conversation: object) -> Party:
        if not isinstance(user, Name) or isinstance(user, bool) or not str(user).strip():
            raise UserError(f"user says whose notes these are, as a string, a number or a UUID, but got {user!r:.60}.")
        if len(name := str(user)) > MAX_NAME or name.encode(errors="replace").decode() != name:
            raise UserError(f"A user's name is at most {MAX_NAME:,} whole characters, but got {user!r:.60}.")
        if not isinstance(conversation, Name | None):
            raise UserError(f"conversation is a string, a number or a UUID, but got {conversation!r:.60}.")
        return self._outbox.party(name, None if conversation is None else str(conversation))


def _cleaned(mask: Callable[[str], str] | None, text: str) -> str:
    return storable(mask(text) if mask else text)
