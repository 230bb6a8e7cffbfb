"""Real models, through LiteLLM. This is the only place that retries."""

import os
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from json import dumps, loads
from threading import Lock
from time import sleep, time
from typing import Any, TypeVar

import numpy as np

from bearsword.agents.llm.keys import redact
from bearsword.agents.llm.messages import Message, ModelError, Reply, Request, rough_tokens
from bearsword.agents.llm.settings import ModelSettings
from bearsword.errors import SetupError, UserError, require_extra
from bearsword.memory.embedders import Vectors

FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0
MAX_ERROR_TEXT = 600

Result = TypeVar("Result")

_MALFORMED = re.compile("finished with MALFORMED_(FUNCTION_CALL|RESPONSE)")
_OLLAMA_OVERFLOW = "exceeds the context length"
_importing = Lock()


class Provider:
    """One model, as a `Model` and as an embedder."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._refused: set[str] = set()
        with _importing:
            self._litellm = _import_litellm()
        try:
            self._vendor = self._litellm.get_llm_provider(settings.model, api_base=settings.api_base)[1]
        except self._litellm.BadRequestError:
            raise SetupError(
                f"LiteLLM knows no provider for the model {settings.model!r}. Set `model` to provider/name, such as "
                "gemini/gemini-2.5-flash or ollama_chat/llama3.2, or to mock."
            ) from None

    def __call__(self, request: Request, number: int) -> Reply:
        return self._retried(lambda: self._attempt(request))

    def embed(self, texts: Sequence[str]) -> tuple[Vectors, Reply]:
        response = self._retried(lambda: self._litellm.embedding(input=list(texts), **self._connection()))
        if len(response.data) != len(texts):
            raise ModelError(f"{self._settings.model} gave {len(response.data)} embeddings for {len(texts)} texts.")
        vectors = [item["embedding"] for item in sorted(response.data, key=lambda item: item["index"])]
        tokens = getattr(response.usage, "prompt_tokens", 0) or rough_tokens(texts)
        return np.array(vectors, dtype=np.float32), Reply(None, tokens, 0, self.price(tokens, 0))

    def most(self, request: Request) -> Reply:
        prompt, completion = rough_tokens(request), self._settings.max_tokens
        return Reply(None, prompt, completion, self.price(prompt, completion))

    def price(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        if price := self._settings.price:
            return (prompt_tokens * price.input + completion_tokens * price.output) / 1e6
        # Looked up directly: LiteLLM's own functions ask an Ollama server, and give 0 for some unlisted models.
        model, prices = self._settings.model, self._litellm.model_cost
        listed = prices.get(model) or prices.get(model.removeprefix(f"{self._vendor}/")) or {}
        if "input_cost_per_token" not in listed:
            return None
        output = listed.get("output_cost_per_token", 0.0)
        return float(prompt_tokens * listed["input_cost_per_token"] + completion_tokens * output)

    def _attempt(self, request: Request) -> Reply:
        try:
            response = self._complete(request)
        except Exception as error:
            if self._is_overflow(error):
                return Reply(None)
            if not _MALFORMED.search(str(error)):
                raise
            response = None  # LiteLLM calls this a server error, but it is a reply that was paid for.
        choices = response.choices if response else ()
        message = self._cleaned(choices[0].message.model_dump(exclude_none=True) if choices else {})
        # A server that reports no usage must not slip under the limit on tokens.
        usage = getattr(response, "usage", None)
        prompt = getattr(usage, "prompt_tokens", 0) or rough_tokens(request)
        completion = getattr(usage, "completion_tokens", 0) or rough_tokens(message)
        cost = self.price(prompt, completion)
        if response and cost and not self._settings.price:
            cost = response._hidden_params.get("response_cost") or cost  # This one knows about cached tokens.
        return Reply(message, prompt, completion, cost)

    def _complete(self, request: Request) -> Any:
        settings = self._settings
        # LiteLLM edits the messages and schemas that it is given.
        arguments = loads(dumps({**settings.options, **_chat_arguments(request)}))
        arguments |= {"max_tokens": settings.max_tokens, "temperature": settings.temperature, **self._connection()}
        if (wish := _wish(request)) and not wish.keys() & self._refused:
            try:
                return self._litellm.completion(**loads(dumps(wish)), **arguments)
            except self._litellm.BadRequestError as error:
                if self._is_overflow(error):
                    raise
                self._refused |= wish.keys()
        return self._litellm.completion(**arguments)

    def _is_overflow(self, error: Exception) -> bool:
        return isinstance(error, self._litellm.ContextWindowExceededError) or _OLLAMA_OVERFLOW in str(error)

    def _connection(self) -> dict[str, Any]:
        settings = self._settings
        return {
            "model": settings.model,
            "api_base": settings.api_base,
            "api_key": self._key(),
            "timeout": settings.timeout,
            "max_retries": 0,
            "drop_params": True,
        }

    def _key(self) -> str | None:
        """The key to send. None leaves it to LiteLLM, which reads the provider's usual variable."""
        if name := self._settings.api_key_env:
            if not os.environ.get(name, "").strip():
                raise SetupError(f"The environment variable {name}, which `api_key_env` names, is not set.")
            return os.environ[name].strip()
        if self._vendor in ("openai", "anthropic", "gemini") and (missing := self._missing_keys()):
            if self._settings.api_base:
                return "none"  # A local server needs no key, but the client library insists on one.
            raise SetupError(f"{self._settings.model} needs a key. Set {' or '.join(missing)}.")
        return None

    def _missing_keys(self) -> list[str]:
        found = self._litellm.validate_environment(self._settings.model, api_base=self._settings.api_base)
        return [] if found["keys_in_environment"] else list(found["missing_keys"])

    def _retried(self, call: Callable[[], Result]) -> Result:
        import tenacity

        backoff = tenacity.wait_exponential(FIRST_WAIT, max=30) + tenacity.wait_random(0, FIRST_WAIT)

        def wait(state: tenacity.RetryCallState) -> float:
            asked = _retry_after(state.outcome.exception()) if state.outcome else None
            return backoff(state) if asked is None else asked

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_transient),
            stop=tenacity.stop_after_attempt(self._settings.retries + 1),
            wait=wait,
            sleep=sleep,
            reraise=True,
        )
        try:
            return retrying(call)
        except UserError:
            raise
        except Exception as error:
            failure = self._explain(error)
        raise failure  # Outside the handler, so that no traceback carries the unredacted error.

    def _explain(self, error: Exception) -> Exception:
        settings, status = self._settings, getattr(error, "status_code", None)
        said = self._redacted(str(error).partition("\nTraceback")[0])[:MAX_ERROR_TEXT].strip()
        if status in (401, 403) or isinstance(error, self._litellm.AuthenticationError):
            variable = settings.api_key_env or f"{self._vendor.upper()}_API_KEY"
            return SetupError(f"The key for {settings.model} was refused. Set {variable} to a valid key. ({said})")
        if status == 404:
            return SetupError(f"The model {settings.model!r} was not found. Check `model` and `api_base`. ({said})")
        if status == 402 or "insufficient_quota" in said:
            return SetupError(f"The account for {settings.model} is out of credit. ({said})")
        return ModelError(f"{settings.model} failed: {said}")

    def _cleaned(self, message: Message) -> Message:
        """The message as plain JSON that UTF-8 can hold. Thinking blocks and signatures stay, as providers demand."""
        text = dumps({"role": "assistant", "content": None, **message}, ensure_ascii=False, default=str)
        return dict(loads(self._redacted(text, shortest=16).encode(errors="replace")))

    def _redacted(self, text: str, shortest: int = 4) -> str:
        return redact(text, [self._settings.api_key_env or ""], shortest=shortest)


def _chat_arguments(request: Request) -> dict[str, Any]:
    arguments: dict[str, Any] = {"messages": request.messages}
    if request.tools:
        arguments["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
    return arguments


def _wish(request: Request) -> dict[str, Any]:
    """An argument that some servers refuse. The prompt says the same in words, so a call can do without it."""
    if request.schema:
        return {"response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}}
    if request.insist and len(request.tools) == 1:
        return {"tool_choice": {"type": "function", "function": {"name": request.tools[0]["name"]}}}
    return {"tool_choice": "required"} if request.insist else {}


def _is_transient(error: BaseException) -> bool:
    status = getattr(error, "status_code", None) or 0
    worth_waiting = (_retry_after(error) or 0) <= LONGEST_WAIT and "insufficient_quota" not in str(error)
    return (status in (408, 409, 429) or status >= 500) and worth_waiting


def _retry_after(error: BaseException | None) -> float | None:
    """The wait that the server asked for, in seconds or as a date."""
    headers = getattr(error, "litellm_response_headers", None) or {}
    asked = next((value for name, value in headers.items() if name.lower() == "retry-after"), "")
    with suppress(ValueError):
        return max(0.0, float(asked))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time())
    return None


@cache
def _import_litellm() -> Any:
    """The import takes seconds, so it waits until a call is really needed."""
    require_extra("llm", "litellm")
    # Its bundled prices are used in place of a download, so that costs depend on the installed version alone.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    warnings.filterwarnings("ignore", ".* `ReadOnly` qualifier")  # Pydantic's remark on LiteLLM's Gemini types.
    import litellm

    litellm.suppress_debug_info = True
    return litellm
