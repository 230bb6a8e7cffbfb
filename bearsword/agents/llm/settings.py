"""The settings of a model agent: the keys of `agent:` in a config."""

import re
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, JsonValue, ValidationInfo, field_validator, model_validator

from bearsword.agents.llm.prompts import Language, checked_replacements
from bearsword.agents.llm.providers.keys import secret_in
from bearsword.memory import embedders
from bearsword.memory.search import By
from bearsword.memory.structured.schemas import RecordSchema
from bearsword.memory.structured.triples import MAX_COUNT
from bearsword.support.checked import CheckedKeys
from bearsword.support.errors import SetupError
from bearsword.support.jsonfile import read_json
from bearsword.support.yamlfile import explaining, read_yaml

MOCK = "mock"
POLICY = "policy"
"""The `model` of settings that name a `policy`."""
POLICY_KEYS = ("policy", "force", "language", "prompts")
"""The settings that matter to a policy."""
EXAMPLE_MODEL = "gemini/gemini-3.5-flash-lite"
BOARDS = ("core", "plan", "scratchpad")

# A tape's header has these only where they are set, so that a tape from before them has the same settings.
_OPT_IN = ("policy", "triples", "recall", "recall_by", "records", "snapshots", "images")
_NO_KEYS = "keys do not belong in settings, which are saved. Put it in an environment variable and set `api_key_env`"
_OWN_OPTIONS = {"model", "messages", "tools", "tool_choice", "response_format", "stream", "n", "max_retries"}
_OWN_OPTIONS |= {"num_retries", "api_base", "base_url", "timeout", "max_tokens", "max_completion_tokens"}
# With these LiteLLM sends requests of its own or to other hosts, or allows more output than was set aside.
_UNCOUNTED = re.compile(r"fallback|retry_|callback|model_list|deployments|api_base|base_url|endpoint$|^models$")
_MORE_OUTPUT = {"n", "best_of", "max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict", "n_predict"}


class Price(CheckedKeys):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ModelSettings(CheckedKeys):
    model_config = ConfigDict(hide_input_in_errors=True)

    model: str = Field(min_length=1, max_length=200)
    """A LiteLLM model name, or `mock`."""
    policy: str | None = Field(None, min_length=1)
    """In place of a model: a function from the prompt's text to an action, as `module:function`."""
    force: Literal["prompt", "inject", "branch", "none"] = "prompt"
    """A forced memory step is asked for in the conversation, made by the host, taken on a side branch, or left out."""
    voluntary: bool = True
    """Whether the model may use notes outside the steps that force it to."""
    core: bool = True
    plan: bool = True
    scratchpad: bool = True
    triples: bool = False
    """Offer the triple tools, and recall triples into each prompt."""
    recall: int = Field(10, ge=0, le=MAX_COUNT)
    """How many triples are recalled."""
    recall_by: By = "both"
    records: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    """The JSON schema of each kind of record. A path is read as a JSON or YAML file of one schema."""
    snapshots: bool = False
    """Show a note's pictures when it is read, and offer the snapshot tools where the task has a camera."""
    images: bool | None = None
    """Whether the model is sent pictures. By default it is, unless LiteLLM's list or the server says no."""
    overflow: Literal["trim", "summarise"] = "trim"
    """What becomes of exchanges that leave the context."""
    quiz: bool = False
    """Open each episode by showing the map, where the task has one, and asking where things are."""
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
    embedder_price: Price | None = None
    api_base: str | None = None
    api_key_env: str | None = None
    """The environment variable that holds the key, where it is not the provider's usual one."""
    api_key: None = Field(None, exclude=True)
    timeout: float = Field(120, gt=0, le=3600)
    retries: int = Field(5, ge=0, le=20)

    @classmethod
    def of(cls, **settings: Any) -> "ModelSettings":
        """Check settings that come from code or from the command line."""
        with explaining(settings, "Model settings", cls.model_fields):
            return cls(**settings)

    @property
    def is_mock(self) -> bool:
        return self.model == MOCK

    @property
    def is_scripted(self) -> bool:
        """Whether the mock or a policy answers, so that no reply is paid for."""
        return self.model in (MOCK, POLICY)

    @property
    def embedder_name(self) -> str:
        return self.embedder or ("hashed" if self.is_scripted else "local")

    @property
    def is_free(self) -> bool:
        return self.is_scripted and self.embedder_name in embedders.BUILT_IN

    @property
    def embedding(self) -> "ModelSettings | None":
        """A LiteLLM embedder's settings. It shares the address and the key only where one provider serves both."""
        name = self.embedder_name
        if name in embedders.BUILT_IN:
            return None
        same = self.is_mock or name.partition("/")[0] == self.model.partition("/")[0].removesuffix("_chat")
        shared = self.model_dump(include={"timeout", "retries", *(("api_base", "api_key_env") if same else ())})
        return ModelSettings.of(model=name, price=self.embedder_price, **shared)

    def refuse_uncounted_requests(self) -> None:
        """Checked before a call and not with the other settings, so that a tape with such options still replays."""
        body = self.options.get("extra_body")
        for name in [*self.options, *(body if isinstance(body, dict) else ())]:
            if _UNCOUNTED.search(name) or name in _MORE_OUTPUT:
                raise SetupError(
                    f"Remove {name!r} from `options`: with it, LiteLLM could spend what the limits do not count, or "
                    "send the key to another host."
                )

    def essentials(self) -> dict[str, Any]:
        """The settings that can change a result. The rest may differ when a run is resumed."""
        fields = type(self).model_fields
        unused = {key for key in _OPT_IN if getattr(self, key) == fields[key].get_default(call_default_factory=True)}
        return self.model_dump(mode="json", exclude={"api_key_env", "timeout", "retries", "embedder_price", *unused})

    @model_validator(mode="before")
    @classmethod
    def _stand_a_policy_in(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or (keys.get("policy") is None and keys.get("model") != POLICY):
            return keys
        if keys.get("model", POLICY) != POLICY or keys.get("policy") is None:
            raise ValueError("give either `model: NAME` or `policy: module:function`.")
        if (force := str(keys.get("force", "inject")).strip().casefold()) in ("prompt", "branch"):
            raise ValueError(f"a policy calls no tools, so its `force` is inject or none, not {force}.")
        return {"model": POLICY, "force": "inject"} | keys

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
            prompts = _read_file(prompts, info)
        return checked_replacements(prompts or {})

    @field_validator("records", mode="before")
    @classmethod
    def _read_schemas(cls, records: Any, info: ValidationInfo) -> dict[str, Any]:
        if not isinstance(records, dict):
            raise ValueError("expected each kind of record with its JSON schema, such as {person: person.json}.")
        schemas = {kind: _read_file(one, info) if isinstance(one, str | Path) else one for kind, one in records.items()}
        for kind, schema in schemas.items():
            RecordSchema(kind, schema)
        return schemas

    @field_validator("api_key", mode="before")
    @classmethod
    def _refuse_a_key(cls, key: Any) -> None:
        if key is not None:
            raise ValueError(f"{_NO_KEYS}.")

    @field_validator("api_key_env", mode="before")
    @classmethod
    def _refuse_a_key_as_a_name(cls, name: Any) -> Any:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", str(name)):
            raise ValueError("expected the name of an environment variable in capitals, not the key itself.")
        return name

    @field_validator("api_base", mode="before")
    @classmethod
    def _refuse_a_key_in_the_address(cls, address: Any) -> Any:
        if address is not None:
            parts = urlsplit(str(address))
            if "@" in parts.netloc or parts.query:
                raise ValueError(f"the address has a password or a query, but {_NO_KEYS}.")
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("expected an address such as http://localhost:8080/v1.")
        return address

    @field_validator("options", mode="before")
    @classmethod
    def _refuse_keys_among_options(cls, options: Any) -> dict[str, Any]:
        """Before the check of its type, whose error would quote the value."""
        if not isinstance(options, dict):
            raise ValueError("expected keys with values, such as {reasoning_effort: low}.")
        if own := sorted(_OWN_OPTIONS & options.keys()):
            raise ValueError(f"{own[0]!r} is set by the agent and cannot be an option.")
        if secret := secret_in(options):
            raise ValueError(f"{secret!r} may hold a key, and {_NO_KEYS}.")
        return options


def _read_file(name: str | Path, info: ValidationInfo) -> Any:
    """A relative path starts from the config's folder."""
    path = (info.context or {}).get("folder", Path()) / name
    return read_json(path) if path.suffix.casefold() == ".json" else read_yaml(path).data
