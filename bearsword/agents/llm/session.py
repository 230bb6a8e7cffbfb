"""The one way to a model: every call is checked against the budget, put on the tape and counted."""

import base64
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from bearsword.agents.llm.budget import Budget
from bearsword.agents.llm.counts import Counts
from bearsword.agents.llm.messages import Message, Model, Reply, Request, rough_tokens
from bearsword.agents.llm.provider import Provider
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tape import Tape
from bearsword.agents.llm.tape_format import Event
from bearsword.errors import UserError
from bearsword.memory import embedders
from bearsword.memory.embedders import Vectors
from bearsword.memory.notes import Note
from bearsword.memory.store import NoteStore
from bearsword.memory.watcher import Watcher


class Session:
    def __init__(
        self,
        settings: ModelSettings,
        connect: Callable[[], Model],
        store: NoteStore,
        tape: Tape | None,
        budget: Budget | None,
    ) -> None:
        """`connect` is not called until the tape runs out, so a replay needs no model, key or LiteLLM."""
        self.tape = tape
        self.counts = Counts()
        self._settings = settings
        self._connect = connect
        self._store = store
        self._budget = budget
        self._requests = 0
        self._watcher = Watcher(store)
        if tape:
            self._start_tape(tape)

    def complete(self, request: Request) -> Message | None:
        """The model's message, or None where the request was too long for it."""
        self._requests += 1

        def call() -> Event:
            model = self._model
            return self._pay(lambda: model.most(request), lambda: model(request, self._requests))._asdict()

        reply = Reply(**self.once("call", request._asdict(), call, precious=not self._settings.is_mock))
        self.counts.add_call(reply)
        return reply.message

    def embed(self, texts: Sequence[str]) -> Vectors:
        name = self._settings.embedder_name
        if name == "hashed":  # The same everywhere, so a replay works it out again.
            return embedders.hashed(texts)
        answer = self.once("embedding", {"texts": texts}, lambda: self._embed(texts), precious=name != "local")
        if "cost" in answer:
            self.counts.add_call(Reply(None, answer["prompt_tokens"], 0, answer["cost"]))
        return np.frombuffer(base64.b64decode(answer["vectors"]), dtype="<f4").reshape(len(texts), -1)

    def once(self, kind: str, asked: Event, answer: Callable[[], Event], *, precious: bool = True) -> Event:
        """Do something whose result a replay must take from the tape."""
        if self.tape is None:
            return answer()
        self.log_notes()
        if not self.tape.replaying and not self.tape.replay_only and not self._store.catch_up():
            raise UserError(f"{self._store.path} has changed since {self.tape.path} was written. Start a new tape.")
        # A store's file must never be ahead of the tape.
        return self.tape.once(kind, asked, answer, precious=precious or self._store.path is not None)

    def log_notes(self) -> None:
        """Put the store's changes on the tape, for its viewers."""
        if self.tape and any(changes := self._watcher.changes()):
            before = {note.id: note.text for note in changes.removed}
            written = [_change_to(before.get(note.id, ""), note) for note in changes.written]
            deleted = [note.id for note in changes.removed if note.id not in self._watcher.notes]
            self.tape.log("notes", written=written, deleted=deleted)

    def close(self, *, finished: bool) -> None:
        if self.tape is None:
            return
        try:
            if finished:
                self.log_notes()
                if not self.tape.replaying and not self.tape.replay_only:
                    self._store.catch_up()
        finally:
            self.tape.close()

    def _start_tape(self, tape: Tape) -> None:
        resuming = tape.replaying
        start = tape.once("store", {}, self._store.snapshot, precious=self._store.path is not None)
        if resuming:
            self._store.rewind(start)
        self._watcher.changes()

    def _pay(self, most: Callable[[], Reply], call: Callable[[], Reply]) -> Reply:
        return self._budget.pay(most(), call) if self._budget else call()

    def _embed(self, texts: Sequence[str]) -> Event:
        if self._settings.embedder_name == "local":
            return _packed(embedders.local(texts))
        answer: Event = {}
        provider, tokens = self._embedding_model, rough_tokens(texts)

        def call() -> Reply:
            vectors, reply = provider.embed(texts)
            answer.update(_packed(vectors) | reply._asdict())
            return reply

        self._pay(lambda: Reply(None, tokens, 0, provider.price(tokens, 0)), call)
        return answer

    @cached_property
    def _model(self) -> Model:
        return self._connect()

    @cached_property
    def _embedding_model(self) -> Provider:
        """It shares the chat model's address and key only where both come from one provider."""
        chat, name = self._settings, self._settings.embedder_name
        same = chat.is_mock or name.partition("/")[0] == chat.model.partition("/")[0].removesuffix("_chat")
        connection = {"api_base": chat.api_base, "api_key_env": chat.api_key_env} if same else {}
        return Provider(ModelSettings.of(model=name, timeout=chat.timeout, retries=chat.retries, **connection))


def _change_to(old_text: str, note: Note) -> Event:
    kept = len(old_text) if note.text.startswith(old_text) else 0
    return {"id": note.id, "title": note.title, "kept": kept, "added": note.text[kept:]}


def _packed(vectors: Vectors) -> Event:
    return {"vectors": base64.b64encode(vectors.astype("<f4").tobytes()).decode()}
