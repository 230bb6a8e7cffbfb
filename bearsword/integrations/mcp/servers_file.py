"""The JSON file in which MCP clients list their servers."""

import json
import os
import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from bearsword.support.checked import CheckedKeys
from bearsword.support.errors import UserError
from bearsword.support.jsonfile import read_json
from bearsword.support.yamlfile import explaining

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)\}")


class ServerSettings(CheckedKeys):
    """An unknown key is refused: in another client's file, it may be what keeps a tool switched off."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str = ""
    args: list[str] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict)
    cwd: str | None = None
    url: str = Field("", pattern="^https?://")
    type: Literal["stdio", "http", "streamable-http", "streamable_http", "streamablehttp"] | None = None
    description: str = ""
    disabled: bool = False
    include_tools: list[str] | None = Field(None, alias="includeTools")
    seconds: float = Field(60, gt=0, le=3600)
    """The wait for each answer."""

    @classmethod
    def of(cls, source: str, keys: Any) -> Self:
        with explaining(keys, source, [field.alias or name for name, field in cls.model_fields.items()]):
            return cls.model_validate(keys)

    @field_validator("env", mode="before")
    @classmethod
    def _never_quote_a_key(cls, env: Any) -> Any:
        if not isinstance(env, dict) or not all(isinstance(value, str | int | float) for value in env.values()):
            raise ValueError('expected names with text, such as {"TOKEN": "${MY_TOKEN}"}.')
        return {name: value if isinstance(value, str) else json.dumps(value) for name, value in env.items()}

    @model_validator(mode="after")
    def _is_in_one_place(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("a server has either a `command` or a `url`.")
        return self


def read_servers(path: Path) -> dict[str, ServerSettings]:
    """Those that are not disabled, by name."""
    data = read_json(path)
    entries = data.get("mcpServers", data.get("servers")) if isinstance(data, dict) else None
    if not isinstance(entries, dict):
        raise UserError(f'{path} lists no servers. It begins: {{"mcpServers": {{"NAME": {{"command": ...')
    servers = {
        name: ServerSettings.of(f"{path}, server {name!r}", keys)
        for name, keys in entries.items()
        if not (isinstance(keys, dict) and keys.get("disabled") is True)  # Its other keys may be another client's.
    }
    return {name: server for name, server in servers.items() if not server.disabled}


def expanded(text: str) -> str:
    """With each ${NAME} taken from the environment, so that a file need hold no key."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise UserError(f"The environment variable {found[1]}, which an MCP server's settings name, is not set.")
        return os.environ[found[1]]

    return _VARIABLE.sub(value, text)
