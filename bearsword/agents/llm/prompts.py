"""The prompts in each language, and a user's replacements for them."""

from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from string import Template
from typing import Any, Literal

from bearsword.support.errors import UserError, suggest
from bearsword.support.yamlfile import load_yaml
from bearsword.tools import Tool

Language = Literal["en", "ja"]

TOOL = "tool."
"""The key `tool.NAME` replaces the description of any tool."""


class Prompts:
    def __init__(self, language: Language, replacements: Mapping[str, str]) -> None:
        self._texts = {**built_in(language), **replacements}
        self.definition = lru_cache(maxsize=256)(self._define)
        """A tool as the model is told of it."""

    def __call__(self, key: str, **values: str | int) -> str:
        return _fill(self._texts[key], **values)

    def _define(self, tool: Tool) -> dict[str, Any]:
        description = self._texts.get(TOOL + tool.name, tool.description)
        return {"name": tool.name, "description": description, "parameters": tool.parameters}


@cache
def built_in(language: Language) -> dict[str, str]:
    """The agent's own, and those in each task's folder."""
    folders = [files("bearsword.agents.llm"), *sorted((files("bearsword") / "tasks").iterdir(), key=str)]
    found = [path for folder in folders if (path := folder / "wording" / f"{language}.yaml").is_file()]
    return {key: text for path in found for key, text in load_yaml(path.read_text("utf-8"), path.name).data.items()}


def checked_replacements(given: object) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise UserError("expected prompts by name, or the path of a YAML file of them.")
    known, checked = built_in("en"), {}
    for written, text in given.items():
        is_tool = str(written).casefold().startswith(TOOL)
        key = TOOL + written[len(TOOL) :] if is_tool else str(written).casefold()
        if not is_tool and key not in known:
            raise UserError(f"unknown prompt {written!r}. {suggest(written, known)}")
        if key in checked:
            raise UserError(f"the prompt {key!r} is given twice.")
        if not isinstance(text, str):
            raise UserError(f"the prompt {key!r} must be text. Put it in quotes.")
        if not is_tool:
            _check_placeholders(key, Template(text), Template(known[key]).get_identifiers())
        checked[key] = "\n".join(line.rstrip() for line in text.strip().splitlines())
    return checked


def _check_placeholders(key: str, template: Template, allowed: list[str]) -> None:
    if not template.is_valid() or set(template.get_identifiers()) - set(allowed):
        names = ", ".join(f"${name}" for name in allowed) or "no placeholder"
        raise UserError(f"the prompt {key!r} may use {names}. Write $$ for a dollar sign.")


@lru_cache(maxsize=1024)
def _fill(text: str, /, **values: str | int) -> str:
    return Template(text).substitute(values)
