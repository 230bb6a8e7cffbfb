"""The settings of a model agent: the keys of `agent:` in a config."""

import re
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, JsonValue, ValidationError, ValidationInfo, field_validator

from bearsword.agents.llm.keys import SECRET_NAME
from bearsword.agents.llm.prompts import checked_replacements
from bearsword.checked import CheckedKeys
from bearsword.maze.text import Language
from bearsword.yamlfile import Document, explain, read_yaml

MOCK = "mock"
BOARDS = ("core", "plan", "scratchpad")

_NO_KEYS = "keys do not belong in settings, which are saved. Put it in an environment variable and set `api_key_env`"
_OWN_OPTIONS = {"model", "messages", "tools", "tool_choice", "response_format", "stream", "n", "max_retries"}
_OWN_OPTIONS |= {"num_retries", "api_base", "base_url", "timeout", "max_tokens", "max_completion_tokens"}


class Price(CheckedKeys):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ModelSettings(CheckedKeys):
    model_config = ConfigDict(hide_input_in_errors=True)

    model: str = Field(min_length=1, max_length=200)
    """A LiteLLM model name, or `mock`."""
    force: Literal["prompt", "inject", "branch", "none"] = "prompt"
    """A forced memory step is asked for in the conversation, made by the host, taken on a side branch, or left out."""
    voluntary: bool = True
    """Whether the model may use notes outside the steps that force it to."""
    core: bool = True
    plan: bool = True
    scratchpad: bool = True
    overflow: Literal["trim", "summarise"] = "trim"
    """What becomes of exchanges that leave the context."""
    quiz: bool = False
    """Open each episode of the maze by showing the map and asking where things are."""
    language: Language = "en"
    prompts: dict[str, str] = Field(default_factory=dict)
    """Replacements for built-in prompts. A path is read as a YAML file of them."""
    embedder: str | None = None
    """`local`, `hashed` or a LiteLLM embedding model. The default is `local`, and `hashed` for the mock."""
    tool_calls: Literal["native", "json"] = "native"
    """`json` asks for each step's arguments as JSON at once, which suits a model that cannot call tools."""
    rounds: int = Field(6, ge=1, le=1000)
    """The replies that a model may spend on a step before it is made to end it."""
    max_tokens: int = Field(4096, ge=1, le=1_000_000)
    temperature: float | None = Field(None, ge=0, le=2)
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Further arguments of `litellm.completion`, such as `reasoning_effort`."""
    price: Price | None = None
    """For a model that LiteLLM has no price for."""
    api_base: str | None = None
    api_key_env: str | None = None
    """The environment variable that holds the key, where it is not the provider's usual one."""
    api_key: None = Field(None, exclude=True)
    timeout: float = Field(120, gt=0, le=3600)
    retries: int = Field(5, ge=0, le=20)

    @classmethod
    def of(cls, **settings: Any) -> "ModelSettings":
        """Check settings that come from code or from the command line."""
        try:
            return cls(**settings)
        except ValidationError as error:
            raise explain(error, Document(settings, "Model settings", {}), cls.model_fields) from None

    @property
    def is_mock(self) -> bool:
        return self.model == MOCK

    @property
    def embedder_name(self) -> str:
        return self.embedder or ("hashed" if self.is_mock else "local")

    @property
    def is_free(self) -> bool:
        return self.is_mock and self.embedder_name in ("hashed", "local")

    def essentials(self) -> dict[str, Any]:
        """The settings that can change a result. The rest may differ when a run is resumed."""
        return self.model_dump(mode="json", exclude={"api_key_env", "timeout", "retries"})

    @field_validator("model", mode="after")
    @classmethod
    def _accept_any_case_of_mock(cls, model: str) -> str:
        return MOCK if model.strip().casefold() == MOCK else model.strip()

    @field_validator("overflow", mode="before")
    @classmethod
    def _accept_either_spelling(cls, word: Any) -> Any:
        return word.casefold().replace("summarize", "summarise") if isinstance(word, str) else word

    @field_validator("prompts", mode="before")
    @classmethod
    def _read_prompts(cls, prompts: Any, info: ValidationInfo) -> dict[str, str]:
        if isinstance(prompts, str | Path):
            folder = (info.context or {}).get("folder", Path())
            prompts = read_yaml(folder / prompts).data
        return checked_replacements(prompts or {})

    @field_validator("api_key", mode="before")
    @classmethod
    def _refuse_a_key(cls, key: Any) -> None:
        if key is not None:
            raise ValueError(f"{_NO_KEYS}.")

    @field_validator("api_key_env", mode="after")
    @classmethod
    def _refuse_a_key_as_a_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", name):
            raise ValueError("expected the name of an environment variable in capitals, not the key itself.")
        return name

    @field_validator("api_base", mode="after")
    @classmethod
    def _refuse_a_key_in_the_address(cls, address: str | None) -> str | None:
        if address is not None:
            parts = urlsplit(address)
            if "@" in parts.netloc or parts.query:
                raise ValueError(f"the address has a password or a query, but {_NO_KEYS}.")
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("expected an address such as http://localhost:8080/v1.")
        return address

    @field_validator("options", mode="after")
    @classmethod
    def _refuse_keys_among_options(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if own := sorted(_OWN_OPTIONS & options.keys()):
            raise ValueError(f"{own[0]!r} is set by the agent and cannot be an option.")
        if secret := _secret_name(options):
            raise ValueError(f"{secret!r} may hold a key, and {_NO_KEYS}.")
        return options


def _secret_name(value: JsonValue) -> str | None:
    if not isinstance(value, dict):
        return None
    found = (name if SECRET_NAME.search(name) else _secret_name(inner) for name, inner in value.items())
    return next(filter(None, found), None)
