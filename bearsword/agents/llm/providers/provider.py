"""Real models, through LiteLLM. This is the only place that retries, and every attempt is paid for on its own."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from json import JSONDecoder, dumps, loads
from time import sleep
from typing import Any

import numpy as np

from bearsword.agents.llm.messages import Message, ModelError, Reply, Request, RequestError, rough_tokens
from bearsword.agents.llm.providers.dialect import Dialect
from bearsword.agents.llm.providers.keys import redact_reply
from bearsword.agents.llm.providers.prices import price
from bearsword.agents.llm.providers.refusals import RefusalError, Remedy
from bearsword.agents.llm.providers.routes import Route, load_litellm
from bearsword.agents.llm.settings import ModelSettings
from bearsword.memory.embedders import Vectors
from bearsword.support.errors import SetupError

FIRST_WAIT = 0.5

Pay = Callable[[Reply, Callable[[], Reply]], Reply]
"""Takes the most that an HTTP request could use, and the function that sends it."""


class _AdaptedError(RequestError):
    """The request was refused, and can now be sent in a way that the server may take."""


class Provider:
    """One model, for chat or for embeddings."""

    def __init__(self, settings: ModelSettings, pay: Pay) -> None:
        settings.refuse_uncounted_requests()
        self._settings = settings
        self._pay = pay
        self._litellm = load_litellm()
        self._route = Route(settings)
        self._dialect = Dialect(settings, self._route)
        self._underestimate = 0
        """The most by which a prompt has proved longer than its estimate."""

    def complete(self, request: Request) -> Reply:
        connection = self._connection()

        def attempt() -> Reply:
            while True:
                estimate = self._dialect.prompt_tokens(request) + self._underestimate
                most = self._used(estimate, self._dialect.max_tokens)
                with suppress(_AdaptedError):
                    return self._pay(most, partial(self._chat, request, connection, most))

        return self._retried(attempt)

    def embed(self, texts: Sequence[str]) -> tuple[Vectors, Reply]:
        connection, most = self._connection(), self._used(rough_tokens(texts), 0)
        items: list[Any] = []

        def send() -> Reply:
            try:
                response = self._litellm.embedding(input=list(texts), **connection)
            except Exception as error:
                raise RefusalError(error, connection["api_key"]) from None
            items.extend(sorted(response.data, key=lambda item: item["index"]))
            if len(items) != len(texts):
                raise ModelError(f"{self._settings.model} gave {len(items)} embeddings for {len(texts)} texts.")
            return self._used(getattr(response.usage, "prompt_tokens", 0) or most.prompt_tokens, 0)

        reply = self._retried(lambda: self._pay(most, send))
        return np.array([item["embedding"] for item in items], dtype=np.float32), reply

    def _used(self, prompt_tokens: int, completion_tokens: int) -> Reply:
        return Reply(None, prompt_tokens, completion_tokens, price(self._settings, prompt_tokens, completion_tokens))

    def _chat(self, request: Request, connection: dict[str, Any], most: Reply) -> Reply:
        key = connection["api_key"]
        try:
            response = self._litellm.completion(**self._dialect.arguments(request) | connection)
        except Exception as error:
            refusal = RefusalError(error, key)
        else:
            return self._read(response, request, key)
        if self._dialect.adapt(refusal, request):
            raise _AdaptedError(may_be_billed=refusal.may_be_billed)
        if refusal.remedy is Remedy.SHORTEN:
            return Reply(None)
        if refusal.remedy is Remedy.ASK_FOR_JSON and request.tools:
            return Reply(_cleaned({}, key), no_tools=True)
        if refusal.remedy is Remedy.ASK_AGAIN:
            return most._replace(message=_cleaned({"content": _failed_generation(refusal.words)}, key), estimated=True)
        raise refusal

    def _read(self, response: Any, request: Request, key: str | None) -> Reply:
        choice = response.choices[0] if response.choices else None
        written = choice.message.model_dump(exclude_none=True) if choice else {}
        usage = getattr(response, "usage", None)
        prompt, completion = getattr(usage, "prompt_tokens", 0), getattr(usage, "completion_tokens", 0)
        known = bool(prompt and (completion or not (written.get("content") or written.get("tool_calls"))))
        estimate = self._dialect.prompt_tokens(request)
        self._underestimate = max(self._underestimate, (prompt or 0) - estimate)
        reply = self._used(prompt or estimate, completion or (0 if known else rough_tokens(written)))
        if known and reply.cost and not self._settings.price:  # This cost knows about cached tokens.
            reply = reply._replace(cost=response._hidden_params.get("response_cost") or reply.cost)
        cut_off = choice is not None and choice.finish_reason == "length"
        return reply._replace(message=_cleaned(written, key), cut_off=cut_off, estimated=not known)

    def _connection(self) -> dict[str, Any]:
        settings = self._settings
        return {
            "model": settings.model,
            "api_base": settings.api_base,
            "api_key": self._route.key(),
            "timeout": settings.timeout,
            "max_retries": 0,
            "drop_params": True,
        }

    def _retried(self, attempt: Callable[[], Reply]) -> Reply:
        try:
            return retried(attempt, self._settings.retries)
        except RefusalError as refusal:
            failure = self._explain(refusal)
        raise failure  # Outside the handler, so that no traceback carries the unredacted error.

    def _explain(self, refusal: RefusalError) -> Exception:
        model = self._settings.model
        advice = {
            Remedy.FIX_KEY: f"The key for {model} was refused. {self._route.key_advice}",
            Remedy.FIX_MODEL: f"The model {model!r} was not found. Check `model` and `api_base`.",
            Remedy.ADD_CREDIT: f"The account for {model} is out of credit. Add some, and run again to go on.",
            Remedy.WAIT_A_DAY: f"The account's daily quota for {model} is used up. Run again tomorrow to go on.",
        }.get(refusal.remedy)
        return SetupError(f"{advice} ({refusal})") if advice else ModelError(f"{model} failed: {refusal}")


def retried(attempt: Callable[[], Reply], retries: int) -> Reply:
    """Try again after each refusal that passes with time."""
    import tenacity

    backoff = tenacity.wait_exponential(FIRST_WAIT, max=30) + tenacity.wait_random(0, FIRST_WAIT)

    def wait(state: tenacity.RetryCallState) -> float:
        asked: float | None = getattr(state.outcome and state.outcome.exception(), "delay", None)
        return backoff(state) if asked is None else asked

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, RefusalError) and error.is_transient),
        stop=tenacity.stop_after_attempt(retries + 1),
        wait=wait,
        sleep=sleep,
        reraise=True,
    )
    return retrying(attempt)


def _cleaned(message: Message, key: str | None) -> Message:
    """The message as plain JSON that UTF-8 can hold. Thinking blocks and signatures stay, as providers demand."""
    text = dumps({"role": "assistant", "content": None, **message}, ensure_ascii=False, default=str)
    return dict(loads(redact_reply(text, key).encode(errors="replace")))


def _failed_generation(words: str) -> str | None:
    """What the model wrote, where the server's error quotes it. It may hold a call that can be repaired."""
    with suppress(ValueError):
        if found := re.search(r'"failed_generation": ?(?=")', words):
            return str(JSONDecoder().raw_decode(words, found.end())[0])
    return None
