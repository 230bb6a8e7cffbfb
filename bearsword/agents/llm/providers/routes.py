"""Where LiteLLM sends a model's requests, and which key goes with them."""

import os
import re
from contextlib import suppress
from functools import cache
from ipaddress import ip_address
from threading import Lock
from typing import Any
from urllib.parse import urlsplit

from bearsword.agents.llm.providers.keys import NO_KEY
from bearsword.agents.llm.settings import EXAMPLE_MODEL, ModelSettings
from bearsword.support.errors import SetupError, require_extra

# For other providers, LiteLLM tells us the address.
_OWN_HOSTS = {
    "openai": r"(\w+\.)?api\.openai\.com",
    "anthropic": r"api\.anthropic\.com",
    "gemini": r"generativelanguage\.googleapis\.com",
    "vertex_ai": r"([\w-]+-)?aiplatform\.googleapis\.com",
    "bedrock": r"([\w-]+\.)?bedrock-runtime\.[\w.-]+\.amazonaws\.com",
}
_importing = Lock()


def load_litellm() -> Any:
    """The import takes seconds, so it waits until a call is really needed."""
    with _importing:
        return _import_litellm()


@cache
def _import_litellm() -> Any:
    require_extra("llm", "litellm")
    # Its bundled prices, headers and tokenizers are used in place of downloads.
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    import litellm

    litellm.suppress_debug_info = True
    # Its embeddings take `max_retries=0` to mean this default.
    litellm.DEFAULT_MAX_RETRIES = 0  # type: ignore[attr-defined]
    return litellm


class Route:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        litellm = load_litellm()
        named = settings.options.get("custom_llm_provider")
        try:
            self.name, self.vendor, self._found_key, self._usual_address = litellm.get_llm_provider(
                settings.model, named
            )
        except litellm.BadRequestError:
            raise SetupError(
                f"LiteLLM knows no provider for the model {settings.model!r}. Set `model` to provider/name, such as "
                f"{EXAMPLE_MODEL}, ollama_chat/NAME or, with `api_base`, openai/NAME; or to mock."
            ) from None
        self.family: str = re.sub("_(chat|beta)$", "", self.vendor)
        self._prefix = self.family.upper()

    @property
    def is_local(self) -> bool:
        """Whether the model runs on this machine. Ollama passes its cloud models on."""
        if self.family == "ollama" and re.search("[-:]cloud$", self.name):
            return False
        from_environment = os.environ.get(f"{self._prefix}_BASE_URL") or os.environ.get(f"{self._prefix}_API_BASE")
        default = "http://localhost" if self.family == "ollama" else self._usual_address
        host = _host(self._settings.api_base or from_environment or default)
        with suppress(ValueError):
            return ip_address(host).is_loopback or ip_address(host).is_unspecified
        return host == "localhost"

    def key(self) -> str | None:
        """The key to send. None leaves it to LiteLLM, for a provider that has other ways to sign in."""
        settings = self._settings
        if name := settings.api_key_env:
            if not (key := _checked(os.environ.get(name))):
                raise SetupError(f"The environment variable {name}, which `api_key_env` names, is not set.")
            return key
        if self._is_another_host:
            if self.family == "vertex_ai":  # It signs in with Google whatever key it is given.
                raise SetupError(f"Your Google credentials would be sent to {_host(settings.api_base)}.")
            return NO_KEY
        names = ["GOOGLE_API_KEY"] * (self.family == "gemini") + [f"{self._prefix}_API_KEY"]
        if key := next(filter(None, map(_checked, [self._found_key, *map(os.environ.get, names)])), ""):
            return key
        if self.family in ("openai", "anthropic", "gemini"):
            if self.is_local:
                return NO_KEY
            if not load_litellm().validate_environment(settings.model)["keys_in_environment"]:
                raise SetupError(f"{settings.model} needs a key. Set {names[-1]}.")
        # For these, LiteLLM would fall back on OpenAI's key.
        return NO_KEY if self.vendor in load_litellm().openai_compatible_providers else None

    @property
    def key_advice(self) -> str:
        """What to do when the server refuses the key."""
        if self._is_another_host and not self._settings.api_key_env:
            return "No key goes to `api_base` unless `api_key_env` names the variable that holds it."
        return f"Set {self._settings.api_key_env or f'{self._prefix}_API_KEY'} to a valid key."

    @property
    def _is_another_host(self) -> bool:
        if not (address := self._settings.api_base):
            return False
        own = _OWN_HOSTS.get(self.family) or re.escape(_host(self._usual_address))
        return not (address.startswith("https://") and re.fullmatch(own, _host(address)))


def _host(address: str | None) -> str:
    return urlsplit((address or "").strip()).hostname or ""


def _checked(key: str | None) -> str:
    """A key without the line ending that a file from Windows leaves on it."""
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SetupError("The key holds a line break or a character outside ASCII. Copy it again.")
    return key
