"""The one way to a model: every call is checked against the budget, put on the tape and counted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from bearsword.agents.llm.budget import Budget
from bearsword.agents.llm.counts import Counts
from bearsword.agents.llm.messages import Message, Model, NoToolsError, Reply, Request, RequestError
from bearsword.agents.llm.providers.malformed_calls import repaired
from bearsword.agents.llm.providers.prices import require_prices
from bearsword.agents.llm.providers.provider import Provider, retried
from bearsword.agents.llm.providers.voters import voter_settings
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tape_format import REQUEST, TURNED_AWAY, Event, packed, vectors_in
from bearsword.agents.llm.tapes.format_1 import notes_on
from bearsword.agents.llm.tapes.tape import Tape, answer_of, reply_in, result_of
from bearsword.memory import embedders
from bearsword.memory.embedders import Vectors
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.workflows.votes import Voter


class Session:
    def __init__(
        self,
        settings: ModelSettings,
        backend: Model | None,
        store: NoteStore,
        tape: Tape | None,
        budget: Budget | None,
    ) -> None:
        """`backend` answers in place of the named model. A replay connects to nothing: it needs no key or LiteLLM."""
        self.tape = tape
        self.counts = Counts()
        self._without_tools: set[str] = set()
        self._voter: Voter | None = None
        self._voters: dict[Voter, Provider] = {}
        self._settings = settings
        self._backend = backend
        self._budget = budget
        self._requests = 0
        self._notes = notes_on(tape, store) if tape else None
        self.store = self._notes.store if self._notes else store
        self.search = (
            self._notes.searcher(self.embed, settings.embedder_name, self.counts.add_call)
            if self._notes
            else Searcher(store, self.embed, settings.embedder_name)
        )

    @property
    def offers_tools(self) -> bool:
        """Until the server refuses them. That is on the tape, so a rerun remembers it."""
        return self._model_name not in self._without_tools

    @contextmanager
    def answered_by(self, voter: Voter) -> Iterator[None]:
        """Under the same limits, and on the same tape. A backend, such as the mock, answers for every voter."""
        self._voter = voter
        try:
            yield
        finally:
            self._voter = None

    def complete(self, request: Request) -> Message | None:
        """The model's message, or None where the request was too long for it."""
        self._requests += 1
        if self.tape:
            asked, is_paid = request._asdict(), not self._settings.is_scripted
            reply = Reply(**self.once("call", asked, lambda: self._repaired(request).as_answer(), precious=is_paid))
        else:
            reply = self._repaired(request)
        self.counts.add_call(reply)
        if reply.no_tools:
            self._without_tools.add(self._model_name)
            raise NoToolsError
        self.counts.overflows += reply.message is None
        return reply.message

    def words(self, request: Request) -> str | None:
        """The same, where plain text is asked for."""
        if (message := self.complete(request)) is None:
            return None
        said = (message.get("content") or "").strip()
        self.counts.empty_replies += not said
        return said

    def embed(self, texts: Sequence[str]) -> Vectors:
        name = self._settings.embedder_name
        if name == "hashed":  # The same everywhere, so a replay works it out again.
            return embedders.hashed(texts)
        answer = self.once("embedding", {"texts": texts}, lambda: self._embed(texts), precious=name != "local")
        if "cost" in answer:
            self.counts.add_call(Reply(None, answer["prompt_tokens"], 0, answer["cost"]))
        return vectors_in(answer, len(texts))

    def once(self, kind: str, asked: Event, answer: Callable[[], Event], *, precious: bool = True) -> Event:
        """Do something whose result a replay must take from the tape."""
        return self._notes.once(kind, asked, answer, precious=precious) if self._notes else answer()

    def tool_result(self, asked: Event, operation: Callable[[], Any], price: float | None) -> Any:
        """`once`, for an operation that gives JSON values or a `ToolError`. One with a price is a call to pay for."""
        bill, given = Reply(None, cost=price), Event()

        def attempt() -> Reply:
            given.update(answer_of(operation))
            return bill

        def buy() -> Event:
            retried(lambda: self._pay(bill, attempt) if self._budget else attempt(), self._settings.retries)
            return given | bill.as_answer()

        answer = self.once("tool", asked, (lambda: answer_of(operation)) if price is None else buy)
        if used := reply_in({"type": "tool", "answer": answer}):
            self.counts.add_call(used)
        return result_of(answer)

    def read(self, what: str, arguments: Sequence[object], fetch: Callable[[], Any]) -> Any:
        return self._notes.read(what, arguments, fetch) if self._notes else fetch()

    def log_notes(self) -> None:
        if self._notes:
            self._notes.log_changes()

    def close(self, *, finished: bool) -> None:
        if self._notes:
            self._notes.close(finished=finished)

    def _repaired(self, request: Request) -> Reply:
        reply = self._ask(request)
        if reply.message and not self._settings.policy:
            return reply._replace(message=repaired(reply.message, request, cut_off=reply.cut_off))
        return reply

    def _ask(self, request: Request) -> Reply:
        if (backend := self._backend) is None:
            return (self._voting_model(self._voter) if self._voter else self._chat_model).complete(request)
        if self._budget is None:
            return backend(request, self._requests)
        return self._budget.pay(backend.most(request), lambda: backend(request, self._requests))

    def _embed(self, texts: Sequence[str]) -> Event:
        if self._settings.embedder_name == "local":
            return packed(embedders.local(texts))
        vectors, reply = self._embedding_model.embed(texts)
        return packed(vectors) | reply.as_answer()

    def _pay(self, most: Reply, send: Callable[[], Reply]) -> Reply:
        """Make one HTTP request. It is on the tape before it is sent, so that a rerun counts it whatever befalls it."""
        tape = self.tape

        def taped() -> Reply:
            assert tape
            tape.aside(
                REQUEST, prompt_tokens=most.prompt_tokens, completion_tokens=most.completion_tokens, cost=most.cost
            )
            try:
                return send()
            except RequestError as error:
                if not error.may_be_billed:
                    tape.aside(TURNED_AWAY)
                raise

        assert self._budget, "only a free model has no budget"
        return self._budget.pay(most, taped if tape else send)

    @property
    def _model_name(self) -> str:
        return (self._voter and self._voter.model) or self._settings.model

    def _voting_model(self, voter: Voter) -> Provider:
        assert self._budget, "only a free model has no budget"
        if voter not in self._voters:
            self._voters[voter] = self._connect(voter_settings(self._settings, voter, self._budget.limits))
        return self._voters[voter]

    @cached_property
    def _chat_model(self) -> Provider:
        return self._connect(self._settings)

    @cached_property
    def _embedding_model(self) -> Provider:
        assert self._settings.embedding
        return self._connect(self._settings.embedding)

    def _connect(self, model: ModelSettings) -> Provider:
        if self._budget:
            require_prices(self._settings, self._budget.limits)
        return Provider(model, self._pay)
